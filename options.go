package ember

import (
	"fmt"
	"log/slog"
	"math/rand/v2"

	"github.com/ember/ember/internal/clock"
	"github.com/ember/ember/internal/datadir"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/vfs"
	"github.com/ember/ember/internal/wal"
)

// An Option configures a store, a fork or a replica. The last two start from their parent's
// options, but for the memory limit: see [Store.Fork] and [Replica.Promote].
type Option func(*options) error

type options struct {
	clock   Clock
	logger  *slog.Logger
	seed    uint64
	seeded  bool
	backlog int64
	limit   engine.Limit
	limited bool // an option set the limit
	disk    datadir.Options
}

func defaultOptions() options {
	return options{
		clock: clock.System{}, logger: slog.New(slog.DiscardHandler), backlog: defaultBacklog,
		disk: datadir.Options{FS: vfs.OS{}, Slack: datadir.DefaultSlack, BusyCalls: wal.DefaultBusyCalls},
	}
}

// inherited returns what a fork or a replica starts from: all but the memory limit.
func (o options) inherited() options {
	o.limit, o.limited = engine.Limit{}, false
	return o
}

func (o options) with(opts []Option) (options, error) {
	for _, opt := range opts {
		if opt == nil {
			return o, badOption("an option is nil")
		}
		if err := opt(&o); err != nil {
			return o, err
		}
	}
	return o, nil
}

func badOption(text string) error { return fmt.Errorf("%w: %s", ErrInvalid, text) }

func (o options) engineConfig() engine.Config {
	c := engine.Config{Clock: o.clock, HashSeed: keyspace.Seed(o.seed), RandSeed: o.seed, Limit: o.limit}
	if !o.seeded {
		c.HashSeed, c.RandSeed = keyspace.Seed(rand.Uint64()), rand.Uint64()
	}
	return c
}

// WithClock sets the source of time and timers. The default is the system's. See [ManualClock].
func WithClock(c Clock) Option {
	return func(o *options) error {
		if c == nil {
			return badOption("the clock is nil")
		}
		o.clock = c
		return nil
	}
}

// WithSeed makes random choices, and the order of scans and of large sets and
// hashes, the same in every run of the same calls. It is for tests: someone who
// knows the seed can choose keys that make the store slow.
func WithSeed(seed uint64) Option {
	return func(o *options) error {
		o.seed, o.seeded = seed, true
		return nil
	}
}

// WithLogger reports what happens in the background: recovery, snapshots, a
// failed disk, a replica that fell behind. By default nothing is logged.
func WithLogger(l *slog.Logger) Option {
	return func(o *options) error {
		if l == nil {
			return badOption("the logger is nil")
		}
		o.logger = l
		return nil
	}
}

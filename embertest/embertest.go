// Package embertest is a Redis for tests, in the test's own process.
//
//	fake := embertest.New(t)
//	client := redis.NewClient(&redis.Options{Addr: fake.Addr()})
//
// A [Fake] embeds its [ember.Store], so the typed API is there for seeding data and for
// assertions. Fakes share nothing, and are safe in parallel tests. Inside a testing/synctest
// bubble, give the client [Fake.Dial] and do not call [Fake.Addr]: a goroutine that waits
// on a real socket keeps the bubble's time from moving.
package embertest

import (
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/clock"
	"github.com/ember/ember/internal/serveropt"
	"github.com/ember/ember/server"
)

const seedVariable = "EMBERTEST_SEED"

// A Fake is a store and a server for it, which last as long as a test. Its methods may be
// called from any goroutine; those that fail the test, like t.Fatal, only from the test's own.
type Fake struct {
	*ember.Store

	tb       testing.TB
	clock    *clock.Virtual
	endpoint endpoint
	faults   faults
	record   record
	close    func() error
}

// An Option changes how [New] sets up a fake.
type Option func(*config)

type config struct {
	fixture *ember.Store
	seed    uint64
	clock   clock.Virtual
	store   []ember.Option
	server  []server.Option
}

// WithFixture starts the fake as a fork of a store, such as one from [LoadFixture]. No data
// is copied, and what the test writes is seen by no other. Random replies repeat only if
// the fixture was itself made with a fixed seed, as LoadFixture's is.
func WithFixture(fixture *ember.Store) Option { return func(c *config) { c.fixture = fixture } }

// WithSeed fixes the seed behind random replies and the order of unordered ones. By default
// it is taken from the environment variable EMBERTEST_SEED, or else at random, and is
// printed if the test fails.
func WithSeed(seed uint64) Option { return func(c *config) { c.seed = seed } }

// WithFrozenTime starts the fake's clock at t, frozen.
func WithFrozenTime(t time.Time) Option {
	return func(c *config) { c.clock = clock.Frozen(t) }
}

// WithStoreOptions passes options, such as a memory limit, to the store. The clock and the seed remain the fake's.
func WithStoreOptions(opts ...ember.Option) Option {
	return func(c *config) { c.store = append(c.store, opts...) }
}

// WithCluster makes the fake a cluster of one node, for cluster clients and for code that must
// keep its keys in one slot. See [server.WithCluster].
func WithCluster() Option { return WithServerOptions(server.WithCluster()) }

// WithServerOptions passes options, such as a password, to the server.
func WithServerOptions(opts ...server.Option) Option {
	return func(c *config) { c.server = append(c.server, opts...) }
}

// New starts a fake, which is closed when the test ends.
func New(tb testing.TB, opts ...Option) *Fake {
	tb.Helper()
	c := config{seed: rand.Uint64(), clock: clock.Flowing()}
	if text := os.Getenv(seedVariable); text != "" {
		var err error
		if c.seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			tb.Fatalf("embertest: %s: %v", seedVariable, err)
		}
	}
	for _, opt := range opts {
		opt(&c)
	}

	f := &Fake{tb: tb, clock: &c.clock}
	c.store = append(c.store, ember.WithClock(f.clock), ember.WithSeed(c.seed))
	if c.fixture == nil {
		f.Store = ember.New(c.store...)
	} else {
		var err error
		if f.Store, err = c.fixture.Fork(c.store...); err != nil {
			tb.Fatalf("embertest: forking the fixture: %v", err)
		}
	}
	c.server = append(c.server, withHook(func(command serveropt.Command) serveropt.Verdict {
		f.record.add(command)
		return f.faults.verdict(command)
	}), func(o *serveropt.Options) {
		o.OnPanic = func(bug any, stack []byte) { tb.Errorf("embertest: the server panicked: %v\n%s", bug, stack) }
	})
	f.endpoint.newServer = func() *server.Server { return server.New(f.Store, c.server...) }
	f.endpoint.restart()
	f.close = sync.OnceValue(func() error {
		f.endpoint.close()
		return f.Store.Close()
	})

	tb.Cleanup(func() {
		if err := f.Close(); err != nil {
			tb.Errorf("embertest: %v", err)
		}
		if tb.Failed() {
			tb.Logf("embertest: to repeat the random replies, set %s=%d", seedVariable, c.seed)
		}
	})
	return f
}

// Close closes the server and the store before the test ends. To have clients meet an
// outage, use [Fake.Stop].
func (f *Fake) Close() error { return f.close() }

func withHook(hook func(serveropt.Command) serveropt.Verdict) server.Option {
	return func(o *serveropt.Options) { o.Hook = hook }
}

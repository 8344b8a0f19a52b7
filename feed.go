package ember

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/keyspace"
)

// An Op is what happened to a key, by the name of Redis's keyspace event: "set", "lpush", "zadd" and so on.
type Op string

// The Ops that concern keys of every type, and "set".
const (
	// OpSet means that the key was made a string.
	OpSet Op = "set"
	// OpDel means that a command deleted the key, or took its last element.
	OpDel Op = "del"
	// OpExpire means that the key was given a deadline.
	OpExpire Op = "expire"
	// OpExpired means that the key was deleted at its deadline.
	OpExpired Op = "expired"
	// OpEvicted means that the key was deleted to stay under the memory limit.
	OpEvicted Op = "evicted"
	// OpRestore means that the key arrived whole: by RESTORE, an import, or a feed's initial state.
	OpRestore Op = "restore"
	// OpFlushDB means that the database was emptied. Its event has no key.
	OpFlushDB Op = "flushdb"
	// OpSwapDB means that the database was exchanged with another. Each has an event, with no key.
	OpSwapDB Op = "swapdb"
	// OpTouched is a change for which Redis has no event, such as PFCount's caching of its count.
	OpTouched Op = "touched"
)

// An Event is one thing that happened to a key.
type Event struct {
	DB  int
	Key string
	Op  Op
}

// A Commit is what one command or transaction changed.
type Commit struct {
	// Seq is greater than that of the commit before. The pieces of a feed's initial state share one.
	Seq uint64
	// Events are the changes, in order.
	Events []Event
	// Initial marks a piece of the state that the feed started with. A large key may span several.
	Initial bool

	payload []byte
}

// A Command is a Redis command, and the database to run it in.
type Command struct {
	DB   int
	Args []string
}

// Commands spells the commit as Redis commands, which bring a server that had the
// contents before it to the contents after it. They state results: a deadline and
// not a TTL, the member that SPop chose.
func (c Commit) Commands() []Command {
	spelled, _ := engine.Spell(c.payload) // the engine wrote the payload, so it is well formed
	commands := make([]Command, len(spelled))
	for i, command := range spelled {
		commands[i] = Command(command)
	}
	return commands
}

// FeedOptions configures a [Feed].
type FeedOptions struct {
	// MaxBytes is how much may wait for the reader before it gets [ErrLagged]. If 0, it is 64 MB.
	MaxBytes int64
	// Initial starts the feed with the present contents, in commits marked Initial.
	// They come from a fork, and do not count against MaxBytes.
	Initial bool
}

const defaultBacklog = 64 << 20

// A Feed delivers a store's commits, in order. Writers never wait for it.
type Feed struct {
	feed *engine.Feed

	mu     sync.Mutex
	image  *engine.Image // the initial state, until it has all been delivered
	shard  int           // the next shard of it
	pieces [][]byte      // the rest of the shard before that
}

// Changes returns a feed of every commit after this call. Close it when done.
func (s *Store) Changes(o FeedOptions) (*Feed, error) { return changes(s.session.Engine, o) }

func changes(g *engine.Engine, o FeedOptions) (*Feed, error) {
	if o.MaxBytes < 0 {
		return nil, badOption("MaxBytes is negative")
	}
	feed, err := g.Subscribe(engine.FeedOptions{MaxBytes: cmp.Or(o.MaxBytes, defaultBacklog), Image: o.Initial})
	if err != nil {
		return nil, err
	}
	return &Feed{feed: feed}, nil
}

// Next waits for the next commit, which on a durable store is as safe as its sync
// policy makes it. After [ErrLagged] the feed is dead: start another, with Initial
// set. Once the store has closed and every commit has been read, it gives [ErrClosed].
func (f *Feed) Next(ctx context.Context) (Commit, error) {
	if ctx == nil {
		return Commit{}, errNilContext
	}
	for {
		if err := ctx.Err(); err != nil {
			return Commit{}, err
		}
		if commit, ok := f.nextInitial(); ok {
			return commit, nil
		}
		record, err := f.feed.Next(ctx)
		if err != nil {
			return Commit{}, err
		}
		if record.Image == nil {
			return Commit{Seq: record.Seq, Events: eventsIn(record.Payload, false), payload: record.Payload}, nil
		}
		f.mu.Lock()
		f.image = record.Image
		f.mu.Unlock()
	}
}

var errNilContext = invalid("the context is nil", "ERR the context is nil")

func (f *Feed) nextInitial() (Commit, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for ; len(f.pieces) == 0; f.shard++ {
		if f.image == nil || f.shard == keyspace.Shards {
			f.image = nil
			return Commit{}, false
		}
		_ = f.image.Dump(f.shard, func(payload []byte) error { // fails only if this does
			f.pieces = append(f.pieces, slices.Clone(payload))
			return nil
		})
	}
	piece := f.pieces[0]
	f.pieces[0], f.pieces = nil, f.pieces[1:]
	return Commit{Seq: f.image.Seq, Events: eventsIn(piece, true), Initial: true, payload: piece}, true
}

func eventsIn(payload []byte, initial bool) []Event {
	found := engine.Events
	if initial {
		found = engine.Restored
	}
	var events []Event
	for ev := range found(payload) {
		events = append(events, Event{int(ev.DB), ev.Key, Op(ev.Op.String())})
	}
	return events
}

// Close ends the feed and drops what was waiting. A Next that is waiting gets [ErrClosed].
func (f *Feed) Close() error {
	f.feed.Close()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.image, f.pieces, f.shard = nil, nil, keyspace.Shards
	return nil
}

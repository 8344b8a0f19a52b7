package ember

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/ember/ember/internal/engine"
)

// A Replica is a live, read-only copy of a store, in the same process and with
// locks of its own, so that long reads on it hold up no writer of its primary.
//
// It applies whole commits, in order. It hides what has expired, but only its
// primary deletes or evicts. If the primary closes, the replica keeps all its writes.
type Replica struct {
	Commands
	session  engine.Session
	options  options
	primary  *engine.Engine
	upstream *Replica // the primary, if that is a replica too
	feed     *engine.Feed
	stopped  chan struct{} // closed when follow has returned
	promoted atomic.Bool

	mu       sync.Mutex
	applied  uint64        // the primary's newest commit that is here
	advanced chan struct{} // closed when applied next changes; nil if nobody waits
	err      error         // why follow returned
	ended    bool          // by Close or Promote
}

// WithReplicaBacklog sets how many bytes of commits may wait for a replica. One
// that falls further behind drops them and syncs afresh. The default is 64 MB.
func WithReplicaBacklog(bytes int64) Option {
	return func(o *options) error {
		if bytes <= 0 {
			return badOption("the replica backlog must be positive")
		}
		o.backlog = bytes
		return nil
	}
}

// Replicate returns a replica that already has the store's contents, and follows
// it from there. Like [Store.Fork] it copies no data to start. Close it when done.
func (s *Store) Replicate(opts ...Option) (*Replica, error) {
	return replicate(s.session.Engine, nil, s.options, opts)
}

func replicate(primary *engine.Engine, upstream *Replica, parent options, opts []Option) (*Replica, error) {
	o, err := parent.inherited().with(opts)
	if err != nil {
		return nil, err
	}
	feed, err := primary.Subscribe(engine.FeedOptions{MaxBytes: o.backlog, Image: true, Resync: true})
	if err != nil {
		return nil, err
	}
	first, err := feed.Next(context.Background())
	if err != nil {
		feed.Close()
		return nil, err
	}
	r := &Replica{options: o, primary: primary, upstream: upstream, feed: feed, stopped: make(chan struct{}), applied: first.Seq}
	r.session.Engine, r.session.ReadOnly = first.Image.Thaw(o.engineConfig()), true
	r.Commands = commandsIn(r.session.In(0))
	go r.follow()
	return r, nil
}

func (r *Replica) follow() {
	defer close(r.stopped)
	defer r.feed.Close()
	for {
		record, err := r.feed.Next(context.Background())
		if err == nil {
			if record.Image != nil {
				r.options.logger.Warn("ember: a replica fell behind and synced afresh", "seq", record.Seq)
			}
			err = r.session.Engine.ApplyRecord(record)
		}
		r.advance(record.Seq, err)
		if err != nil {
			if !errors.Is(err, ErrClosed) {
				r.options.logger.Error("ember: a replica stopped following", "error", err)
			}
			return
		}
	}
}

func (r *Replica) advance(seq uint64, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err = err; err == nil {
		r.applied = seq
	}
	if r.advanced != nil {
		close(r.advanced)
		r.advanced = nil
	}
}

// Wait returns once the replica has every write that returned before the call. For
// a replica of a replica, those are the writes at the head of the chain.
func (r *Replica) Wait(ctx context.Context) error {
	if ctx == nil {
		return errNilContext
	}
	if up := r.upstream; up != nil {
		// Once that is promoted or closed, it is the head of the chain.
		if err := up.Wait(ctx); err != nil && !errors.Is(err, ErrClosed) {
			return err
		}
	}
	for target := r.primary.Seq(); ; {
		advanced, err := r.await(target)
		if advanced == nil {
			return err
		}
		select {
		case <-advanced:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// await returns a channel to wait on, unless the replica has reached target or never will.
func (r *Replica) await(target uint64) (<-chan struct{}, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.ended:
		return nil, ErrClosed
	case r.applied >= target:
		return nil, nil
	case r.err != nil:
		return nil, r.err
	case r.advanced == nil:
		r.advanced = make(chan struct{})
	}
	return r.advanced, nil
}

// Lag returns how many of its primary's commits the replica has yet to apply.
func (r *Replica) Lag() uint64 {
	r.mu.Lock()
	applied := r.applied
	r.mu.Unlock()
	return r.primary.Seq() - applied
}

// DB returns database n, which is read-only.
func (r *Replica) DB(n int) *Database { return &Database{r.in(n)} }

// View is [Database.View]. The replica applies nothing while it runs, and catches up afterwards.
func (r *Replica) View(fn func(*Tx) error) error { return r.DB(0).View(fn) }

// Fork is [Store.Fork]: the fork may be written, and follows nothing.
func (r *Replica) Fork(opts ...Option) (*Store, error) {
	return fork(r.session.Engine, r.options, opts)
}

// Replicate is [Store.Replicate]. The new replica goes on following this one if it is promoted.
func (r *Replica) Replicate(opts ...Option) (*Replica, error) {
	return replicate(r.session.Engine, r, r.options, opts)
}

// Changes is [Store.Changes]. The feed gets [ErrLagged] if the replica has to sync afresh.
func (r *Replica) Changes(o FeedOptions) (*Feed, error) { return changes(r.session.Engine, o) }

// Promote applies every write that returned before the call, stops following,
// and returns the replica's contents as a store in memory. The primary is not
// affected. Close the store when done: the replica's own Close now does nothing.
//
// Unless the replica was given a memory limit, the store gets the one that the primary has now.
func (r *Replica) Promote() (*Store, error) {
	if err := r.detach(); err != nil {
		return nil, err
	}
	if err := r.takeLimit(r.options); err != nil {
		return nil, err
	}
	return lead(r.session.Engine, r.options)
}

// takeLimit gives the engine the limit that it is to lead with.
func (r *Replica) takeLimit(o options) error {
	if err := r.scope().SetLimit(r.limit(o)); err != nil {
		return err
	}
	r.promoted.Store(true)
	return nil
}

// limit returns the memory limit in o, or else the nearest one up the chain.
func (r *Replica) limit(o options) engine.Limit {
	switch up := r.upstream; {
	case o.limited:
		return o.limit
	case up != nil && !up.promoted.Load():
		return up.limit(up.options)
	}
	return r.primary.Limit()
}

// detach catches up and stops following. The engine is then the caller's.
func (r *Replica) detach() error {
	if up := r.upstream; up != nil {
		_ = up.Wait(context.Background()) // if it cannot catch up, promote what there is
	}
	if !r.end() {
		return ErrClosed
	}
	r.feed.Finish()
	<-r.stopped
	return nil
}

// end reports whether this is the first Close or Promote.
func (r *Replica) end() (first bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	first, r.ended = !r.ended, true
	return first
}

// Close stops the replica and releases its memory. Later calls get [ErrClosed]. Closing again does nothing.
func (r *Replica) Close() error {
	if !r.end() {
		return nil
	}
	r.feed.Close()
	<-r.stopped
	return r.session.Engine.Close()
}

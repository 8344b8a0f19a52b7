package engine

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"math/bits"
	"slices"
	"strings"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
)

// A Wait says what a blocking command waits for.
type Wait struct {
	// Keys are the keys whose changes make it try again. They are among those claimed.
	Keys []string
	// Kind is the type that a changed key must hold for that.
	Kind keyspace.Kind
	// AnyChange makes it try again whatever the key now holds, or if it is gone.
	AnyChange bool
}

// A waiter is a blocked caller. It is queued at each of its keys, and is served
// by whoever commits a change to one, who for that holds all the waiter's shards.
type waiter struct {
	Wait
	db       int
	shards   uint64
	readOnly bool
	try      func(*Edit) error
	places   []*list.Element // beside Keys; nil once it has left the queues

	gaveUp <-chan struct{} // its context's
	onWake func()
	done   chan struct{}
	err    error
	ticket uint64
}

type place struct {
	db  int
	key string
}

// A waitlist holds the callers blocked on the keys of one shard.
type waitlist struct {
	queues map[place]*queue
	needs  [keyspace.Shards]int32 // how many of them need each shard
}

type queue struct {
	waiters   list.List
	anyChange int // how many of them set AnyChange
}

// Block runs try as a write, and while that returns errs.NotFound, runs it again
// inside each commit that changes one of w's keys, after the tries of earlier
// callers. It gives up when ctx ends. In a transaction it tries only once.
func (c Claim) Block(ctx context.Context, w Wait, try func(*Edit) error) error {
	if c.scope.InTransaction() {
		return c.Write(try)
	}
	return c.block(ctx, w, false, try)
}

// BlockToRead is Block for a command that changes nothing, and so works on a follower.
func (c Claim) BlockToRead(ctx context.Context, w Wait, try func(View) error) error {
	if c.scope.InTransaction() {
		return c.Read(try)
	}
	return c.block(ctx, w, true, func(e *Edit) error { return try(e.View) })
}

func (c Claim) block(ctx context.Context, wait Wait, readOnly bool, try func(*Edit) error) error {
	if err := c.err(); err != nil {
		return err
	}
	if ctx == nil || len(wait.Keys) == 0 {
		return errs.Invalid
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	gaveUp := ctx.Done()
	e, err := c.scope.begin(c.shards, readOnly)
	if err != nil {
		return err
	}
	var w *waiter
	s := c.scope.session
	err = s.run(e, func(e *Edit) error {
		err := try(e)
		if errors.Is(err, errs.NotFound) {
			w = &waiter{Wait: wait, db: c.scope.db, shards: c.shards, readOnly: readOnly, try: try, done: make(chan struct{})}
			w.gaveUp, w.onWake = gaveUp, s.OnWake
			e.g.enqueue(w)
		}
		return err
	})
	if w == nil {
		return err
	}
	if !errors.Is(err, errs.NotFound) { // the log failed
		s.Engine.abandon(w, err)
	} else if s.OnBlock != nil {
		s.OnBlock()
	}
	select {
	case <-w.done:
	case <-gaveUp:
		s.Engine.abandon(w, ctx.Err())
	}
	if w.ticket != 0 {
		return cmp.Or(s.settle(w.ticket), w.err)
	}
	return w.err
}

// abandon ends a wait with err, unless it was served first.
func (g *Engine) abandon(w *waiter, err error) {
	held, _ := g.lock(w.shards)
	defer g.unlock(held)
	if w.places != nil {
		g.dequeue(w)
		w.finish(0, err)
	}
}

func (w *waiter) finish(ticket uint64, failure error) {
	w.ticket, w.err = ticket, cmp.Or(failure, w.err)
	if w.onWake != nil {
		w.onWake()
	}
	close(w.done)
}

func (g *Engine) enqueue(w *waiter) {
	w.Keys = slices.Compact(slices.Sorted(slices.Values(w.Keys)))
	for _, key := range w.Keys {
		s := g.shardFor(key)
		if s.waiting == nil {
			s.waiting = &waitlist{queues: map[place]*queue{}}
		}
		q := s.waiting.queues[place{w.db, key}]
		if q == nil {
			q = new(queue)
			s.waiting.queues[place{w.db, strings.Clone(key)}] = q
		}
		w.places = append(w.places, q.waiters.PushBack(w))
		s.count(q, w, +1)
	}
}

func (g *Engine) dequeue(w *waiter) {
	for i, key := range w.Keys {
		s := g.shardFor(key)
		q := s.waiting.queues[place{w.db, key}]
		if q.waiters.Remove(w.places[i]); q.waiters.Len() == 0 {
			delete(s.waiting.queues, place{w.db, key})
		}
		s.count(q, w, -1)
	}
	w.places = nil
}

// count notes that w has joined a queue of the shard, or with a sign of -1 left it.
func (s *shard) count(q *queue, w *waiter, sign int32) {
	if w.AnyChange {
		q.anyChange += int(sign)
	}
	for set := w.shards; set != 0; set &= set - 1 {
		i := bits.TrailingZeros64(set)
		if s.waiting.needs[i] += sign; s.waiting.needs[i] > 0 {
			s.reach |= 1 << i
		} else {
			s.reach &^= 1 << i
		}
	}
}

// serve lets blocked callers try again at each key that the edit changed, from one of its events on. What they change is served in turn.
func (e *Edit) serve(from int) {
	for i := from; i < len(e.events); i++ { // serving adds events
		switch ev := e.events[i]; {
		case ev.Op == event.FlushDB || ev.Op == event.SwapDB:
			for _, at := range e.g.awaited() {
				if at.db == int(ev.DB) {
					e.serveKey(at)
				}
			}
		case !ev.Op.Incidental():
			e.serveKey(place{int(ev.DB), ev.Key})
		}
	}
}

func (e *Edit) serveKey(at place) {
	s := e.g.shardFor(at.key)
	if s.reach == 0 || s.waiting.queues[at] == nil {
		return
	}
	q := s.waiting.queues[at]
	e.db = at.db
	for next := q.waiters.Front(); next != nil; {
		w := next.Value.(*waiter)
		next = next.Next()
		select {
		case <-w.gaveUp:
			continue // it is on its way out, and a write after its timeout is not for it
		default:
		}
		entry := e.Quiet().Entry(at.key)
		if entry == nil && q.anyChange == 0 {
			return
		}
		if !w.AnyChange && (entry == nil || entry.Kind() != w.Kind) {
			continue
		}
		if err := w.try(e); !errors.Is(err, errs.NotFound) {
			w.err = err
			e.g.dequeue(w)
			e.served = append(e.served, w)
		}
	}
}

// awaited returns every key that someone is blocked on, in a fixed order. All shards are held.
func (g *Engine) awaited() (places []place) {
	for s := range g.each(allShards) {
		if s.reach != 0 {
			for at := range s.waiting.queues {
				places = append(places, at)
			}
		}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(a.db-b.db, strings.Compare(a.key, b.key)) })
	return places
}

// failWaiters ends the chosen waits with err. All shards are held.
func (g *Engine) failWaiters(err error, chosen func(*waiter) bool) {
	for _, at := range g.awaited() {
		q := g.shardFor(at.key).waiting.queues[at]
		if q == nil {
			continue
		}
		for next := q.waiters.Front(); next != nil; {
			w := next.Value.(*waiter)
			if next = next.Next(); chosen(w) {
				g.dequeue(w)
				w.finish(0, err)
			}
		}
	}
}

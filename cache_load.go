package ember

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
)

// A PanicError is a panic in a cache's Load, as its callers get it.
type PanicError struct {
	// Value is what was passed to panic. It is nil if Load called runtime.Goexit.
	Value any
	// Stack is the loader's stack trace.
	Stack string
}

// Error returns the panic's value and stack.
func (p *PanicError) Error() string {
	return fmt.Sprintf("ember: the cache's loader panicked: %v\n\n%s", p.Value, p.Stack)
}

// Unwrap returns the panic's value, if that is an error.
func (p *PanicError) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// A flight is one load, and the callers that wait for it.
type flight struct {
	key    string
	lease  *engine.Lease
	ctx    context.Context
	cancel func()
	// waiting counts the callers, and a refresh as one that never leaves. The cache's lock guards it.
	waiting int

	done  chan struct{}
	found finding
	err   error
}

// await returns the result of a load of key.
func (c *Cache[V]) await(ctx context.Context, key string) (finding, error) {
	if err := ctx.Err(); err != nil {
		return finding{}, err
	}
	found, f, err := c.join(ctx, key, false)
	if f == nil {
		return found, err
	}
	stopping := c.store.loads.stopping()
	select {
	case <-f.done:
		select {
		case <-stopping: // an error may be only the loader's cancellation
			return finding{}, ErrClosed
		default:
			return f.found, f.err
		}
	case <-stopping:
		return finding{}, ErrClosed
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.waiting--; f.waiting == 0 {
		c.forget(f)
		f.cancel()
	}
	return finding{}, ctx.Err()
}

// refresh starts a load of key, unless one is under way.
func (c *Cache[V]) refresh(ctx context.Context, key string) {
	c.mu.Lock()
	_, underWay := c.flights[key]
	c.mu.Unlock()
	if !underWay {
		_, _, _ = c.join(ctx, key, true) // the caller has a value, whatever becomes of this
	}
}

// join returns the flight for key, which it starts if there is none, or what is cached
// if that has arrived meanwhile. A load stores its value under the same lock of the key.
func (c *Cache[V]) join(ctx context.Context, key string, refresh bool) (found finding, f *flight, err error) {
	stored := c.options.Prefix + key
	err = c.db.scope().Hold(stored, func(e *engine.Edit) (err error) {
		if found, err = c.findIn(e.Quiet(), stored); err != nil || found.cached && (!refresh || !found.aging) {
			return err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if f = c.flights[key]; f == nil || f.lease.Broken() {
			f = &flight{key: strings.Clone(key), lease: e.Lease(stored), done: make(chan struct{})}
			f.ctx, f.cancel = context.WithCancel(context.WithoutCancel(ctx))
			c.flights[f.key] = f
			c.store.loads.start(f.cancel, func() { c.fly(f, refresh) })
		}
		f.waiting++
		return nil
	})
	return found, f, err
}

// forget keeps later callers from joining f. The cache is locked.
func (c *Cache[V]) forget(f *flight) {
	if c.flights[f.key] == f {
		delete(c.flights, f.key)
	}
}

func (c *Cache[V]) fly(f *flight, refresh bool) {
	returned := false
	defer func() {
		if !returned {
			f.err = &PanicError{recover(), string(debug.Stack())}
		}
		if refresh && f.err != nil && !errors.Is(f.err, ErrNotFound) && f.ctx.Err() == nil {
			c.store.options.logger.Warn("ember: a cache could not refresh a key", "key", c.options.Prefix+f.key, "error", f.err)
		}
		c.mu.Lock()
		c.forget(f)
		c.mu.Unlock()
		c.store.session.Engine.EndLease(f.lease)
		f.cancel()
		close(f.done)
	}()
	var value V
	if value, f.err = c.options.Load(f.ctx, f.key); f.err == nil {
		f.found.text, f.err = c.encode(f.key, value)
		f.found.exists = f.err == nil
	}
	if f.err == nil || errors.Is(f.err, ErrNotFound) {
		c.keep(f)
	}
	returned = true
}

// keep stores what a flight found, unless a write has overtaken it. If the store
// refuses, as a full one may, the callers get the value all the same.
func (c *Cache[V]) keep(f *flight) {
	stored := c.options.Prefix + f.key
	// A loaded value can be loaded again, so nobody waits for the disk.
	session := engine.Session{Engine: c.store.session.Engine}
	session.Defer(true)
	_ = session.In(c.options.DB).Write(stored, func(e *engine.Edit) error {
		switch {
		case f.lease.Broken():
			return nil
		case f.found.exists:
			return putString(e, stored, f.found.text, In(c.ttl()))
		}
		if e.Delete(stored); c.options.AbsentTTL == 0 {
			return nil
		}
		return markAbsent(e, stored, c.options.AbsentTTL)
	})
}

func markAbsent(e *engine.Edit, key string, ttl time.Duration) error {
	set, err := e.OpenSet(key)
	if err = cmp.Or(err, e.Admit(key, absentMarker)); err != nil {
		return err
	}
	set.Add(absentMarker)
	set.Notify(event.SAdd)
	In(ttl).apply(e, key)
	return nil
}

// loads are the goroutines of a store's caches, which end with the store.
type loads struct {
	mu      sync.Mutex
	running map[*func()]struct{} // their cancel functions
	stopped chan struct{}        // closed by stop
	drained chan struct{}        // if not nil, closed when none is running
}

// loaderGrace is how long Close waits for loaders that it has cancelled. One that ignores its context does not hold it longer.
const loaderGrace = time.Second

func (l *loads) stopping() chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped == nil {
		l.stopped = make(chan struct{})
	}
	return l.stopped
}

// start is called with a shard locked, and so never after stop.
func (l *loads) start(cancel, run func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running == nil {
		l.running = map[*func()]struct{}{}
	}
	l.running[&cancel] = struct{}{}
	go func() {
		defer l.end(&cancel)
		run()
	}()
}

func (l *loads) end(cancel *func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if delete(l.running, cancel); len(l.running) == 0 && l.drained != nil {
		close(l.drained)
	}
}

func (l *loads) stop() {
	close(l.stopping())
	l.mu.Lock()
	if len(l.running) == 0 {
		l.mu.Unlock()
		return
	}
	for cancel := range l.running {
		(*cancel)()
	}
	l.drained = make(chan struct{})
	l.mu.Unlock()

	grace := time.NewTimer(loaderGrace)
	defer grace.Stop()
	select {
	case <-l.drained:
	case <-grace.C:
	}
}

package server

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
)

// A place is a key in a database.
type place struct {
	db  int
	key string
}

// A watchList is the keys that one client watches.
type watchList struct {
	existed map[place]bool // when WATCH ran; written by the client with watches.mu held
	changed atomic.Bool
}

// watches is who watches each key. It observes the store only while somebody does.
type watches struct {
	mu            sync.RWMutex
	lists         map[place]map[*watchList]struct{}
	stopObserving func()
}

func cmdWatch(c *call) error {
	client := c.client
	if client.state.inMulti {
		return refusal("ERR WATCH inside MULTI is not allowed")
	}
	keys := c.args.rest()
	// With the keys locked, no write can fall between the look and the start of the watch.
	return c.reply.ok(c.scope().Keys(keys...).Read(func(v engine.View) error {
		for _, key := range keys {
			client.watch(place{v.DB(), strings.Clone(key)}, v.Quiet().Entry(key) != nil)
		}
		return nil
	}))
}

func cmdUnwatch(c *call) error {
	c.client.unwatch()
	return c.reply.ok(nil)
}

func (c *client) watch(at place, exists bool) {
	w, list := &c.server.watches, &c.watched
	if _, again := list.existed[at]; again {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lists == nil {
		w.lists = make(map[place]map[*watchList]struct{})
		w.stopObserving = c.server.engine.Observe(w.observe)
	}
	if w.lists[at] == nil {
		w.lists[at] = make(map[*watchList]struct{})
	}
	if list.existed == nil {
		list.existed = make(map[place]bool)
	}
	w.lists[at][list] = struct{}{}
	list.existed[at] = exists
	c.state.watching++
}

func (c *client) unwatch() {
	w, list := &c.server.watches, &c.watched
	if list.existed == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for at := range list.existed {
		if delete(w.lists[at], list); len(w.lists[at]) == 0 {
			delete(w.lists, at)
		}
	}
	if len(w.lists) == 0 {
		w.stopObserving()
		w.lists = nil
	}
	list.existed, c.state.watching = nil, 0
	list.changed.Store(false)
}

// observe is called inside each commit.
func (w *watches) observe(_ uint64, events []event.Event) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	for _, e := range events {
		switch at := (place{int(e.DB), e.Key}); {
		case e.Op == event.FlushDB || e.Op == event.SwapDB:
			for other := range w.lists {
				if other.db == at.db {
					w.mark(other, true)
				}
			}
		case !e.Op.Incidental() && !e.Op.Bookkeeping():
			w.mark(at, e.Op == event.Expired)
		}
	}
}

// mark tells the watchers of a key that it has changed. A removal is no change for those who saw no key.
func (w *watches) mark(at place, removal bool) {
	for list := range w.lists[at] {
		if !removal || list.existed[at] {
			list.changed.Store(true)
		}
	}
}

// spoiled reports whether a watched key has changed. The scope is that of EXEC.
func (list *watchList) spoiled(scope engine.Scope) (spoiled bool, err error) {
	if spoiled = list.changed.Load(); spoiled || list.existed == nil {
		return spoiled, nil
	}
	// Two changes have no event of their own: a deadline that has just passed, and a key that SWAPDB brought in.
	err = scope.All().Read(func(v engine.View) error {
		for at, existed := range list.existed {
			spoiled = spoiled || existed != (v.In(at.db).Quiet().Entry(at.key) != nil)
		}
		return nil
	})
	return spoiled, err
}

package engine

import (
	"sync"
	"sync/atomic"

	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/pubsub"
)

// A notifier turns events into keyspace notifications. It observes only while some are asked for.
type notifier struct {
	hub     pubsub.Hub
	classes atomic.Uint32

	mu                        sync.Mutex
	stopObserving, stopMisses func()
}

// Hub returns the engine's channels.
func (g *Engine) Hub() *pubsub.Hub { return &g.notifier.hub }

// Notifications returns which events are published.
func (g *Engine) Notifications() pubsub.Classes { return pubsub.Classes(g.notifier.classes.Load()) }

// SetNotifications chooses which events are published.
func (g *Engine) SetNotifications(classes pubsub.Classes) {
	n := &g.notifier
	n.mu.Lock()
	defer n.mu.Unlock()
	n.classes.Store(uint32(classes))
	toggle(&n.stopMisses, classes.Has(event.KeyMiss), g.AnnounceMisses)
	toggle(&n.stopObserving, classes != 0, func() func() {
		return g.Observe(func(_ uint64, events []event.Event) {
			for _, e := range events {
				n.hub.Announce(g.Notifications(), e)
			}
		})
	})
}

// toggle starts or stops something, which is running if *stop is set.
func toggle(stop *func(), on bool, start func() (stop func())) {
	if on && *stop == nil {
		*stop = start()
	} else if !on && *stop != nil {
		(*stop)()
		*stop = nil
	}
}

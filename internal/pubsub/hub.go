// Package pubsub routes a store's messages from publishers to subscribers, whether they use the typed API or a server.
package pubsub

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ember/ember/internal/glob"
)

// A Kind is one of the three name spaces that can be subscribed to.
type Kind uint8

// The kinds. Patterns match the names of channels, never those of shard channels.
const (
	Channel Kind = iota
	Pattern
	Shard
	Kinds // how many there are
)

// A Message is one delivery. Its strings are valid only during the call that is given it.
type Message struct {
	Kind                      Kind
	Pattern, Channel, Payload string
}

// A Subscriber is one receiver. It belongs to one Hub, and is used by one goroutine at a time.
type Subscriber struct {
	// Deliver is called with the hub locked, perhaps inside a commit. It must not block, or call the hub or the store.
	Deliver func(Message)

	names [Kinds]map[string]struct{}
}

// Count returns the number of s's subscriptions of a kind.
func (s *Subscriber) Count(kind Kind) int { return len(s.names[kind]) }

// Names returns what s subscribes to, in order.
func (s *Subscriber) Names(kind Kind) []string { return slices.Sorted(maps.Keys(s.names[kind])) }

// A Hub holds the subscriptions. All subscribers get messages in the same order. The zero value is ready to use.
type Hub struct {
	mu     sync.Mutex
	topics [Kinds]map[string]map[*Subscriber]struct{}
	done   chan struct{} // made on first use
	closed atomic.Bool
}

// Close closes the channel that Done returns.
func (h *Hub) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed.Swap(true) && h.done != nil {
		close(h.done)
	}
}

// Closed reports whether Close has been called.
func (h *Hub) Closed() bool { return h.closed.Load() }

// Done returns a channel that is closed when the hub is.
func (h *Hub) Done() <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.done == nil {
		if h.done = make(chan struct{}); h.Closed() {
			close(h.done)
		}
	}
	return h.done
}

// Subscribe adds a subscription, unless s has it already.
func (h *Hub) Subscribe(s *Subscriber, kind Kind, name string) {
	name = strings.Clone(name)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.topics[kind] == nil {
		h.topics[kind] = make(map[string]map[*Subscriber]struct{})
	}
	h.topics[kind][name] = add(h.topics[kind][name], s)
	s.names[kind] = add(s.names[kind], name)
}

func add[T comparable](set map[T]struct{}, member T) map[T]struct{} {
	if set == nil {
		set = make(map[T]struct{})
	}
	set[member] = struct{}{}
	return set
}

// Unsubscribe ends a subscription, if s has it.
func (h *Hub) Unsubscribe(s *Subscriber, kind Kind, name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(s.names[kind], name)
	delete(h.topics[kind][name], s)
	if len(h.topics[kind][name]) == 0 {
		delete(h.topics[kind], name)
	}
}

// Subscriptions is [Subscriber.Names] for a goroutine other than the subscriber's.
func (h *Hub) Subscriptions(s *Subscriber, kind Kind) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return s.Names(kind)
}

// Remove ends all of s's subscriptions.
func (h *Hub) Remove(s *Subscriber) {
	for kind := range Kinds {
		for name := range s.names[kind] {
			h.Unsubscribe(s, kind, name)
		}
	}
}

// Publish sends payload to a Channel or a Shard channel, and returns the number of deliveries.
func (h *Hub) Publish(kind Kind, channel, payload string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	n := h.deliver(channel, Message{Kind: kind, Channel: channel, Payload: payload})
	if kind == Shard {
		return n
	}
	matches := make([]string, 0, 4)
	for pattern := range h.topics[Pattern] {
		if match(pattern, channel) {
			matches = append(matches, pattern)
		}
	}
	slices.Sort(matches)
	for _, pattern := range matches {
		n += h.deliver(pattern, Message{Kind: Pattern, Pattern: pattern, Channel: channel, Payload: payload})
	}
	return n
}

func (h *Hub) deliver(topic string, m Message) int {
	subscribers := h.topics[m.Kind][topic]
	for s := range subscribers {
		s.Deliver(m)
	}
	return len(subscribers)
}

// match is glob.Match, except that as in Redis not even "*" matches the channel with no name.
func match(pattern, channel string) bool {
	return (channel != "" || pattern == "") && glob.Match(pattern, channel)
}

// Names returns, in order, the names of a kind that have subscribers. With patterns, it returns those that match all.
func (h *Hub) Names(kind Kind, patterns ...string) []string {
	h.mu.Lock()
	names := slices.Collect(maps.Keys(h.topics[kind]))
	h.mu.Unlock()
	for _, pattern := range patterns {
		names = slices.DeleteFunc(names, func(name string) bool { return !match(pattern, name) })
	}
	slices.Sort(names)
	return names
}

// Count returns the number of names of a kind that have subscribers.
func (h *Hub) Count(kind Kind) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.topics[kind])
}

// Subscribers returns the number of subscribers to one name.
func (h *Hub) Subscribers(kind Kind, name string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.topics[kind][name])
}

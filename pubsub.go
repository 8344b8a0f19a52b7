package ember

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/glob"
	"github.com/ember/ember/internal/pubsub"
)

// A Message is something that was published.
type Message struct {
	Channel, Payload string
	// Pattern is the pattern that the channel matched, for a subscription made by [Store.PSubscribe].
	Pattern string
}

func (s *Store) hub() *pubsub.Hub { return s.session.Engine.Hub() }

// Publish sends payload to the subscribers of a channel, a server's clients among them, and returns how many got it.
// It never waits for one. Messages are not stored, and channels belong to the store, not to a database.
func (s *Store) Publish(channel, payload string) (receivers int, err error) {
	return s.publish(pubsub.Channel, channel, payload)
}

// SPublish is [Store.Publish] for a shard channel. Those have names of their own, which no pattern matches.
func (s *Store) SPublish(channel, payload string) (receivers int, err error) {
	return s.publish(pubsub.Shard, channel, payload)
}

func (s *Store) publish(kind pubsub.Kind, channel, payload string) (int, error) {
	if s.hub().Closed() {
		return 0, ErrClosed
	}
	return s.hub().Publish(kind, channel, payload), nil
}

// Subscribe returns a subscription to all that is published to the channels after this call. Close it when done.
func (s *Store) Subscribe(channels ...string) (*Subscription[Message], error) {
	return s.subscribe(pubsub.Channel, channels)
}

// PSubscribe is [Store.Subscribe] for every channel that matches a glob pattern. A message comes once for each match.
func (s *Store) PSubscribe(patterns ...string) (*Subscription[Message], error) {
	return s.subscribe(pubsub.Pattern, patterns)
}

// SSubscribe is [Store.Subscribe] for shard channels.
func (s *Store) SSubscribe(channels ...string) (*Subscription[Message], error) {
	return s.subscribe(pubsub.Shard, channels)
}

var errNoChannels = invalid("nothing to subscribe to", "ERR nothing to subscribe to")

func (s *Store) subscribe(kind pubsub.Kind, names []string) (*Subscription[Message], error) {
	if len(names) == 0 {
		return nil, errNoChannels
	}
	return newSubscription(s.hub(), func(deliver func(Message, int)) (stop func()) {
		subscriber := &pubsub.Subscriber{Deliver: func(m pubsub.Message) {
			deliver(Message{strings.Clone(m.Channel), strings.Clone(m.Payload), m.Pattern}, len(m.Channel)+len(m.Payload))
		}}
		for _, name := range names {
			s.hub().Subscribe(subscriber, kind, name)
		}
		return func() { s.hub().Remove(subscriber) }
	})
}

// PubSubChannels returns, in order, the channels that match a glob pattern and have subscribers.
func (s *Store) PubSubChannels(pattern string) []string {
	return s.hub().Names(pubsub.Channel, pattern)
}

// PubSubShardChannels is [Store.PubSubChannels] for shard channels.
func (s *Store) PubSubShardChannels(pattern string) []string {
	return s.hub().Names(pubsub.Shard, pattern)
}

// PubSubNumSub returns the number of subscribers to a channel, not counting those by pattern.
func (s *Store) PubSubNumSub(channel string) int { return s.hub().Subscribers(pubsub.Channel, channel) }

// PubSubShardNumSub is [Store.PubSubNumSub] for a shard channel.
func (s *Store) PubSubShardNumSub(channel string) int {
	return s.hub().Subscribers(pubsub.Shard, channel)
}

// PubSubNumPat returns the number of different patterns that have subscribers.
func (s *Store) PubSubNumPat() int { return s.hub().Count(pubsub.Pattern) }

// KeyEvents returns a subscription to what happens to the keys that match a glob pattern, in any database and by
// whatever means. With ops, it has only those events. Events with no key, such as [OpFlushDB], match every pattern.
//
// An event is delivered as its write commits, which on a durable store may be just before the write is safe. For
// whole commits, and only durable ones, use [Store.Changes].
func (s *Store) KeyEvents(pattern string, ops ...Op) (*Subscription[Event], error) {
	var wanted [event.Count]bool
	unknown := slices.Clone(ops)
	for op := range event.Count {
		if !op.Incidental() {
			wanted[op] = len(ops) == 0 || slices.Contains(ops, Op(op.String()))
			unknown = slices.DeleteFunc(unknown, func(name Op) bool { return name == Op(op.String()) })
		}
	}
	if len(unknown) > 0 {
		return nil, invalid("no event is named "+string(unknown[0]), "ERR no such event")
	}
	return newSubscription(s.hub(), func(deliver func(Event, int)) (stop func()) {
		return s.session.Engine.Observe(func(_ uint64, events []event.Event) {
			for _, e := range events {
				if wanted[e.Op] && (e.Op == event.FlushDB || e.Op == event.SwapDB || glob.Match(pattern, e.Key)) {
					deliver(Event{DB: int(e.DB), Key: strings.Clone(e.Key), Op: Op(e.Op.String())}, len(e.Key))
				}
			}
		})
	})
}

// NotifyKeyspaceEvents makes the store publish Redis's keyspace notifications, for a server's clients to subscribe to.
// It takes the letters of the setting notify-keyspace-events, such as "Ex"; none turns them off, as they are at first.
// [Store.KeyEvents] does not need it.
func (s *Store) NotifyKeyspaceEvents(classes string) error {
	c, err := pubsub.ParseClasses(classes)
	if err != nil {
		return invalid(err.Error(), "ERR "+err.Error())
	}
	if s.hub().Closed() {
		return ErrClosed
	}
	s.session.Engine.SetNotifications(c)
	return nil
}

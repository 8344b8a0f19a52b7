package server

import (
	"github.com/ember/ember/internal/pubsub"
	"github.com/ember/ember/internal/resp"
)

const (
	unsubscribing = anyTime | flagPubSub | flagNoScript | flagSubscriber | flagPushes
	subscribing   = unsubscribing | flagDenyOOM
	publishing    = anyTime | flagPubSub | flagFast | flagMayReplicate
)

var pubsubCommands = []command{
	{name: "publish", arity: 3, flags: publishing,
		run: cmdPublish, syntax: "channel message", summary: "Sends a message to a channel's subscribers."},
	{name: "spublish", arity: 3, flags: publishing, keys: keyAt(1, keyNotKey),
		run: cmdSPublish, syntax: "shardchannel message", summary: "Sends a message to a shard channel's subscribers."},
	{name: "subscribe", arity: -2, flags: subscribing,
		run: subscribeTo(pubsub.Channel), syntax: "channel...", summary: "Starts receiving the messages of channels."},
	{name: "psubscribe", arity: -2, flags: subscribing,
		run: subscribeTo(pubsub.Pattern), syntax: "pattern...", summary: "Starts receiving the messages of all channels that match."},
	{name: "ssubscribe", arity: -2, flags: subscribing, keys: keyRange(1, -1, 1, keyNotKey),
		run: subscribeTo(pubsub.Shard), syntax: "shardchannel...", summary: "Starts receiving the messages of shard channels."},
	{name: "unsubscribe", arity: -1, flags: unsubscribing,
		run: unsubscribeFrom(pubsub.Channel), syntax: "[channel...]", summary: "Leaves the given channels, or all."},
	{name: "punsubscribe", arity: -1, flags: unsubscribing,
		run: unsubscribeFrom(pubsub.Pattern), syntax: "[pattern...]", summary: "Leaves the given patterns, or all."},
	{name: "sunsubscribe", arity: -1, flags: unsubscribing, keys: keyRange(1, -1, 1, keyNotKey),
		run: unsubscribeFrom(pubsub.Shard), syntax: "[shardchannel...]", summary: "Leaves the given shard channels, or all."},
	{name: "pubsub", arity: -2, summary: "Inspects subscriptions.", subcommands: []command{
		{name: "channels", arity: -2, flags: anyTime | flagPubSub,
			run: listChannels(pubsub.Channel), syntax: "[pattern]", summary: "Lists the channels that have subscribers."},
		{name: "numpat", arity: 2, flags: anyTime | flagPubSub,
			run: cmdPubSubNumPat, summary: "Counts the patterns that have subscribers."},
		{name: "numsub", arity: -2, flags: anyTime | flagPubSub,
			run: countSubscribers(pubsub.Channel), syntax: "[channel...]", summary: "Counts each channel's subscribers."},
		{name: "shardchannels", arity: -2, flags: anyTime | flagPubSub,
			run: listChannels(pubsub.Shard), syntax: "[pattern]", summary: "Lists the shard channels that have subscribers."},
		{name: "shardnumsub", arity: -2, flags: anyTime | flagPubSub,
			run: countSubscribers(pubsub.Shard), syntax: "[shardchannel...]", summary: "Counts each shard channel's subscribers."},
		helpCommand,
	}},
}

func cmdPublish(c *call) error {
	c.relay()
	return c.reply.int(c.server.store.Publish(c.args.next(), c.args.next()))
}

func cmdSPublish(c *call) error {
	c.relay()
	return c.reply.int(c.server.store.SPublish(c.args.next(), c.args.next()))
}

func subscribeTo(kind pubsub.Kind) func(*call) error {
	return func(c *call) error {
		if kind == pubsub.Shard && c.inTransaction() {
			return refusal("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client")
		}
		s := &c.client.subscriber
		if s.Deliver == nil {
			s.Deliver = c.client.deliver
		}
		for _, name := range c.args.rest() {
			c.server.engine.Hub().Subscribe(s, kind, name)
			c.confirm(kind, &name)
			if c.client.restricted() && !c.client.state.user.rules.Load().Hears(name, kind == pubsub.Pattern) {
				c.client.kill() // the rules changed after the check, and before the subscription could be seen
			}
		}
		return nil
	}
}

func unsubscribeFrom(kind pubsub.Kind) func(*call) error {
	return func(c *call) error {
		s := &c.client.subscriber
		names := c.args.rest()
		if len(names) == 0 {
			names = s.Names(kind)
		}
		if len(names) == 0 {
			c.confirm(kind, nil)
		}
		for _, name := range names {
			c.server.engine.Hub().Unsubscribe(s, kind, name)
			if !c.inTransaction() {
				c.client.out.takeHeld(&c.reply.Writer) // no message may follow the confirmation
			}
			c.confirm(kind, &name)
		}
		return nil
	}
}

// confirm tells the client of a change to one subscription, or with a nil name that it had none to end.
func (c *call) confirm(kind pubsub.Kind, name *string) {
	c.client.countSubscriptions()
	counts := c.client.state.subscriptions
	c.reply.Push(3)
	c.reply.Bulk(c.cmd.name)
	if name != nil {
		c.reply.Bulk(*name)
	} else {
		c.reply.Null()
	}
	if kind == pubsub.Shard {
		c.reply.Int(int64(counts[pubsub.Shard]))
	} else {
		c.reply.Int(int64(counts[pubsub.Channel] + counts[pubsub.Pattern]))
	}
}

func (c *client) countSubscriptions() {
	for kind := range pubsub.Kinds {
		c.state.subscriptions[kind] = c.subscriber.Count(kind)
	}
	c.describe()
}

// deliver is called on the publisher's goroutine.
func (c *client) deliver(m pubsub.Message) {
	c.out.push(func(w *resp.Writer) {
		switch m.Kind {
		case pubsub.Pattern:
			w.Push(4)
			w.Bulk("pmessage")
			w.Bulk(m.Pattern)
		case pubsub.Shard:
			w.Push(3)
			w.Bulk("smessage")
		default:
			w.Push(3)
			w.Bulk("message")
		}
		w.Bulk(m.Channel)
		w.Bulk(m.Payload)
	})
}

func listChannels(kind pubsub.Kind) func(*call) error {
	return func(c *call) error {
		if c.args.left() > 1 {
			return c.subcommandSyntax()
		}
		return c.reply.strings(c.server.engine.Hub().Names(kind, c.args.rest()...), nil)
	}
}

func countSubscribers(kind pubsub.Kind) func(*call) error {
	return func(c *call) error {
		c.reply.Array(2 * c.args.left())
		for _, name := range c.args.rest() {
			c.reply.intField(name, int64(c.server.engine.Hub().Subscribers(kind, name)))
		}
		return nil
	}
}

func cmdPubSubNumPat(c *call) error {
	return c.reply.int(c.server.engine.Hub().Count(pubsub.Pattern), nil)
}

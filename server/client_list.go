package server

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ember/ember/internal/pubsub"
)

// A clientView is a client as another sees it.
type clientView struct {
	client *client
	clientState
}

// viewClients returns the connected clients, oldest first.
func (c *call) viewClients() []clientView {
	c.client.settle()
	c.server.mu.Lock()
	views := make([]clientView, 0, len(c.server.clients))
	for _, other := range c.server.clients {
		if !other.killed.Load() {
			views = append(views, other.view())
		}
	}
	c.server.mu.Unlock()
	slices.SortFunc(views, func(a, b clientView) int { return cmp.Compare(a.client.id, b.client.id) })
	return views
}

func (v clientView) age() time.Duration { return v.client.server.uptime() - v.client.created }

func (v clientView) userName() string {
	if v.user == nil {
		return defaultUser
	}
	return v.user.name
}

func (v clientView) flags() string {
	var letters []byte
	for _, f := range []struct {
		letter byte
		set    bool
	}{
		{'S', v.isFollower}, {'M', v.isPrimary},
		{'O', v.monitoring}, {'P', v.subscribed()}, {'x', v.inMulti}, {'b', v.blocked},
		{'t', v.tracking.on}, {'R', v.client.lostTarget.Load()}, {'B', v.tracking.broadcast},
		{'d', v.client.watched.changed.Load()}, {'U', v.client.isUnix()}, {'r', v.readsReplicas},
		{'e', v.noEvict}, {'T', v.noTouch},
	} {
		if f.set {
			letters = append(letters, f.letter)
		}
	}
	return cmp.Or(string(letters), "N")
}

func (c *client) isUnix() bool {
	local := c.conn.LocalAddr()
	return local != nil && local.Network() == "unix"
}

// addresses returns the two ends of the connection. The peer of a Unix socket has no name, so both are its path.
func (c *client) addresses() (peer, local string) {
	local = addressText(c.conn.LocalAddr())
	if c.isUnix() {
		return local + ":0", local + ":0"
	}
	return addressText(c.conn.RemoteAddr()), local
}

// appendLine appends the client's line of CLIENT LIST.
func (v clientView) appendLine(b []byte) []byte {
	c := v.client
	peer, local := c.addresses()
	queued, last, backlog := -1, "NULL", c.out.backlog()
	if v.inMulti {
		queued = v.queued
	}
	if v.lastCommand != nil {
		last = v.lastCommand.name
	}
	b = fmt.Appendf(b, "id=%d addr=%s laddr=%s fd=-1 name=%s age=%d idle=%d flags=%s db=%d ",
		c.id, peer, local, v.name, v.age()/time.Second, (c.server.uptime()-v.lastActive)/time.Second, v.flags(), v.db)
	b = fmt.Appendf(b, "sub=%d psub=%d ssub=%d multi=%d watch=%d ",
		v.subscriptions[pubsub.Channel], v.subscriptions[pubsub.Pattern], v.subscriptions[pubsub.Shard], queued, v.watching)
	b = fmt.Appendf(b, "qbuf=%d qbuf-free=%d multi-mem=%d rbs=%d omem=%d tot-mem=%d ",
		v.unparsed, v.parserSize-v.unparsed, v.queuedBytes, v.replySize, backlog,
		int64(v.parserSize)+int64(v.replySize)+v.queuedBytes+backlog)
	return fmt.Appendf(b, "cmd=%s user=%s redir=%d resp=%d lib-name=%s lib-ver=%s tot-net-in=%d tot-net-out=%d tot-cmds=%d\n",
		last, v.userName(), v.tracking.redirection(), v.protocol(), v.libName, v.libVersion, v.received, v.sent, v.served)
}

func cmdClientInfo(c *call) error {
	c.client.settle()
	c.reply.Verbatim(string(clientView{c.client, c.client.state}.appendLine(nil)))
	return nil
}

// A clientFilter is one condition of CLIENT LIST or CLIENT KILL.
type clientFilter func(clientView) bool

// clientType reads the value of a TYPE option.
func (a *arguments) clientType() clientFilter {
	switch word := a.next(); strings.ToLower(word) {
	case "normal":
		return func(v clientView) bool { return !v.subscribed() && !v.isPrimary && !v.isFollower }
	case "pubsub":
		return func(v clientView) bool { return v.subscribed() }
	case "master":
		return func(v clientView) bool { return v.isPrimary }
	case "replica", "slave":
		return func(v clientView) bool { return v.isFollower }
	default:
		a.fail(refusal("ERR Unknown client type '" + echo(word, maxEcho) + "'"))
	}
	return func(clientView) bool { return false }
}

func cmdClientList(c *call) error {
	views := c.viewClients()
	switch {
	case c.args.left() == 2 && c.args.accept("TYPE"):
		matches := c.args.clientType()
		views = slices.DeleteFunc(views, func(v clientView) bool { return !matches(v) })
	case c.args.left() > 1 && c.args.accept("ID"):
		var chosen []clientView
		for c.args.more() {
			id := c.args.int64Or(refusal("ERR Invalid client ID"))
			if i, ok := slices.BinarySearchFunc(views, id, func(v clientView, id int64) int { return cmp.Compare(v.client.id, id) }); ok {
				chosen = append(chosen, views[i])
			}
		}
		views = chosen
	}
	if err := c.args.end(); err != nil {
		return err
	}
	var text []byte
	for _, v := range views {
		// An ID can be repeated, and a name can be long.
		if text = v.appendLine(text); c.reply.Limit > 0 && int64(len(text)) > c.reply.Limit {
			return errReplyTooLarge
		}
	}
	c.reply.Verbatim(string(text))
	return nil
}

func hasPeer(addr string) clientFilter {
	return func(v clientView) bool {
		peer, _ := v.client.addresses()
		return peer == addr
	}
}

func cmdClientKill(c *call) error {
	if c.args.left() == 1 {
		if c.killClients(hasPeer(c.args.next())) == 0 {
			return refusal("ERR No such client")
		}
		return c.reply.ok(nil)
	}

	others := func(v clientView) bool { return v.client != c.client }
	filters := map[string]clientFilter{"SKIPME": others} // by option, since the last of each counts
	for c.args.left() > 1 {
		switch option := strings.Clone(c.args.option()); option {
		case "ID":
			id := c.args.int64In(1, math.MaxInt64, refusal("ERR client-id should be greater than 0"))
			filters[option] = func(v clientView) bool { return v.client.id == id }
		case "MAXAGE":
			age := c.args.int64Or(refusal("ERR maxage is not an integer or out of range"))
			if age <= 0 {
				c.args.fail(refusal("ERR maxage should be greater than 0"))
			}
			filters[option] = func(v clientView) bool { return int64(v.age()/time.Second) >= age }
		case "TYPE":
			filters[option] = c.args.clientType()
		case "ADDR":
			filters[option] = hasPeer(c.args.next())
		case "LADDR":
			addr := c.args.next()
			filters[option] = func(v clientView) bool {
				_, local := v.client.addresses()
				return local == addr
			}
		case "USER":
			name := c.args.next()
			if c.server.users.named(name) == nil {
				return refusal("ERR No such user '" + echo(name, maxEcho) + "'")
			}
			filters[option] = func(v clientView) bool { return v.userName() == name }
		case "SKIPME":
			if filters[option] = others; !c.args.either("YES", "NO") {
				delete(filters, option)
			}
		default:
			return errSyntax
		}
	}
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.int(c.killClients(slices.Collect(maps.Values(filters))...), nil)
}

// killClients closes the clients that pass every filter, and returns how many there were.
func (c *call) killClients(filters ...clientFilter) int {
	views := c.viewClients()
	for _, matches := range filters {
		views = slices.DeleteFunc(views, func(v clientView) bool { return !matches(v) })
	}
	for _, v := range views {
		c.disconnect(v.client)
	}
	return len(views)
}

// disconnect closes a connection: the caller's own after its reply, and any other at once.
func (c *call) disconnect(target *client) {
	if target == c.client {
		target.closing = true
	} else {
		target.kill()
	}
}

package server

import (
	"strings"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
)

// redisVersion is the version of Redis whose behaviour the server has.
const redisVersion = "8.8.0"

// handshake are the flags of a command that needs neither data nor a password.
const handshake = anyTime | flagNoScript | flagFast | flagNoAuth | flagAllowBusy

var connectionCommands = []command{
	{name: "auth", arity: -2, flags: handshake, acl: aclConnection, secret: authSecret,
		run: cmdAuth, syntax: "[username] password", summary: "Logs the connection in."},
	{name: "echo", arity: 2, flags: anyTime | flagFast, acl: aclConnection,
		run: cmdEcho, syntax: "message", summary: "Replies with its argument."},
	{name: "hello", arity: -1, flags: handshake, acl: aclConnection, secret: helloSecret,
		run: cmdHello, syntax: "[protover [AUTH username password] [SETNAME clientname]]",
		summary: "Chooses the protocol, and describes the server."},
	{name: "ping", arity: -1, flags: flagFast | flagSubscriber, acl: aclConnection,
		tips: onAllShards,
		run:  cmdPing, syntax: "[message]", summary: "Shows that the server is there."},
	{name: "quit", arity: -1, flags: handshake | flagUnqueued | flagSubscriber, acl: aclConnection,
		run: cmdQuit, summary: "Has the server hang up."},
	{name: "reset", arity: 1, flags: handshake | flagUnqueued | flagSubscriber, acl: aclConnection,
		run: cmdReset, summary: "Makes the connection as it was when new."},
	{name: "select", arity: 2, flags: anyTime | flagFast, acl: aclConnection,
		run: cmdSelect, syntax: "index", summary: "Switches the connection to another database."},
}

func cmdEcho(c *call) error { return c.reply.bulk(c.args.next(), nil) }

func cmdPing(c *call) error {
	switch words := c.args.rest(); {
	case len(words) > 1:
		return c.cmd.wrongArity()
	case !c.reply.RESP3 && c.client.state.subscribed():
		c.reply.Strings([]string{"pong", strings.Join(words, "")})
	case len(words) == 1:
		c.reply.Bulk(words[0])
	default:
		c.reply.Status("PONG")
	}
	return nil
}

func cmdQuit(c *call) error {
	c.client.closing = true
	return c.reply.ok(nil)
}

func cmdSelect(c *call) error {
	n := c.args.int32()
	if err := c.args.end(); err != nil {
		return err
	}
	if err := c.refuseInCluster(); err != nil && n != 0 {
		return err
	}
	if !engine.ValidDB(n) {
		return errs.BadDB
	}
	c.selectDB(n)
	return c.reply.ok(nil)
}

func cmdReset(c *call) error {
	client := c.client
	client.leave()
	client.out.takeHeld(&c.reply.Writer)
	s := &client.state
	s.name, s.muted, s.noEvict, client.skipping = "", false, false, 0
	s.readsReplicas = false
	client.logOut()
	c.setNoTouch(false)
	c.setProtocol(false)
	c.selectDB(0)
	c.reply.Status("RESET")
	return nil
}

func (c *call) setProtocol(resp3 bool) {
	c.client.state.resp3, c.reply.RESP3 = resp3, resp3
	c.client.describe()
}

func cmdHello(c *call) error {
	client := c.client
	version := client.state.protocol()
	if c.args.more() {
		version = c.args.int64Or(refusal("ERR Protocol version is not an integer or out of range"))
		if version != 2 && version != 3 {
			c.args.fail(refusal("NOPROTO unsupported protocol version"))
		}
	}
	var login []string
	name := client.state.name
	for c.args.more() {
		switch {
		case c.args.left() > 2 && c.args.accept("AUTH"):
			login = c.args.take(2)
		case c.args.left() > 1 && c.args.accept("SETNAME"):
			name = c.args.label("Client names")
		default:
			return refusal("ERR Syntax error in HELLO option '" + echo(c.args.next(), maxEcho) + "'")
		}
	}
	if err := c.args.end(); err != nil {
		return err
	}
	if login != nil {
		if err := client.logIn(login[0], login[1]); err != nil {
			return err
		}
	}
	if client.state.user == nil {
		return refusal("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> " +
			"AUTH <user> <pass> option can be used to authenticate the client and select the RESP protocol version at the same time")
	}
	client.state.name = name
	c.setProtocol(version == 3)

	c.reply.Map(7)
	c.reply.field("server", "redis")
	c.reply.field("version", redisVersion)
	c.reply.intField("proto", version)
	c.reply.intField("id", client.id)
	c.reply.field("mode", c.server.mode())
	c.reply.field("role", c.server.role())
	c.reply.Bulk("modules")
	c.reply.Array(0)
	return nil
}

func (s *clientState) protocol() int64 {
	if s.resp3 {
		return 3
	}
	return 2
}

// label reads a word that CLIENT LIST will show, and returns a copy. It must not be able to break that reply's format.
func (a *arguments) label(what string) string {
	word := a.next()
	if strings.ContainsFunc(word, func(r rune) bool { return r < '!' || r > '~' }) {
		a.fail(refusal("ERR " + what + " cannot contain spaces, newlines or special characters."))
	}
	return strings.Clone(word)
}

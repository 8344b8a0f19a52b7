package server

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/acl"
	"github.com/ember/ember/internal/pubsub"
)

// foreignCommands are commands of Redis that the table may lack. Rules can name them, so that those written for Redis work.
const foreignCommands = "debug failover hotkeys latency lolwut migrate module pfdebug pfselftest restore-asking trimslots " +
	"acl|load acl|save memory|doctor memory|malloc-stats memory|purge memory|stats script|debug " +
	"module|list module|load module|loadex module|unload"

// makeCatalog numbers the commands, and lists them for rules to name.
func (t *table) makeCatalog() {
	var commands []acl.Command
	for cmd := range t.all() {
		cmd.id = len(commands)
		commands = append(commands, acl.Command{Name: cmd.name, Categories: cmd.acl.names()})
	}
	for name := range strings.FieldsSeq(foreignCommands) {
		if t.named(name) == nil {
			commands = append(commands, acl.Command{Name: name})
		}
	}
	t.catalog = acl.NewCatalog(commands, allCategories())
}

// restricted reports whether the client has a user with something to check.
func (c *client) restricted() bool {
	return c.state.user != nil && !c.state.user.rules.Load().Unrestricted
}

// needs returns what a request needs permission for.
func (cmd *command) needs(args []string) acl.Request {
	r := acl.Request{Command: cmd.id, Args: args}
	switch cmd.name {
	case "publish", "spublish":
		r.Channels = args[1:2]
	case "subscribe", "ssubscribe", "psubscribe":
		r.Channels, r.Patterns = args[1:], cmd.name == "psubscribe"
	}
	for _, ref := range cmd.keyRefs(args) {
		key := acl.Key{Index: ref.index}
		if ref.use&keyAccess != 0 {
			key.Access |= acl.Read
		}
		if ref.use&(keyUpdate|keyInsert|keyDelete) != 0 {
			key.Access |= acl.Write
		}
		if ref.use&keyNotKey == 0 {
			r.Keys = append(r.Keys, key)
		}
	}
	return r
}

func (u *user) check(cmd *command, args []string) acl.Verdict {
	if cmd.flags&flagNoAuth != 0 {
		return acl.Verdict{}
	}
	return u.rules.Load().Check(cmd.needs(args))
}

// excuse words a denial without naming the key or channel, which the user may not be allowed to know of.
func (u *user) excuse(cmd *command, v acl.Verdict) string {
	if v.Reason == acl.DeniedCommand {
		return "User " + u.name + " has no permissions to run the '" + cmd.name + "' command"
	}
	return "No permissions to access a " + denialReasons[v.Reason]
}

// judge checks a request of the client, and logs a denial.
func (c *client) judge(cmd *command, args []string, context string) acl.Verdict {
	if !c.restricted() {
		return acl.Verdict{}
	}
	v := c.state.user.check(cmd, args)
	if v.Reason != acl.Allowed {
		object := args[v.Index]
		if v.Reason == acl.DeniedCommand {
			object = cmd.name
		}
		c.logDenial(denial{v.Reason, context, object, c.state.user.name})
	}
	return v
}

// context is the word that ACL LOG has for where a request of the client itself was made.
func (c *client) context() string {
	if c.state.inMulti {
		return "multi"
	}
	return "toplevel"
}

// screen returns the reason why the client may not send a request, for its user's rules or in cluster mode for its slots.
func (c *client) screen(cmd *command, args []string) error {
	if v := c.judge(cmd, args, c.context()); v.Reason != acl.Allowed {
		return refusal("NOPERM " + c.state.user.excuse(cmd, v))
	}
	if c.server.node != nil {
		return c.call.route(cmd, args)
	}
	return nil
}

// screenInScript is screen for a command of a script.
func (c *client) screenInScript(cmd *command, args []string, mayCrossSlots bool) error {
	if v := c.judge(cmd, args, "lua"); v.Reason != acl.Allowed {
		return refusal("ERR ACL failure in script: " + c.state.user.excuse(cmd, v))
	}
	if c.server.node != nil {
		return c.call.routeInScript(cmd, args, mayCrossSlots)
	}
	return nil
}

// runQueued runs a command of a transaction, unless the rules have changed since it was queued.
func (c *call) runQueued(q queuedCommand) {
	v := c.client.judge(q.cmd, q.args, "multi")
	if v.Reason == acl.Allowed {
		c.run(q.cmd, q.args)
		return
	}
	c.fail(refusal("NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. " +
		"This command is no longer allowed for the following reason: no permission to " + [...]string{
		acl.DeniedCommand: "execute the command or subcommand",
		acl.DeniedKey:     "touch the specified keys",
		acl.DeniedChannel: "access one of the channels used as arguments",
	}[v.Reason]))
}

// screenPattern returns the reason why the SORT that is running may not read the keys of its BY or GET pattern.
func (c *call) screenPattern(option, pattern string) error {
	args := c.args.all
	switch {
	case c.server.node != nil && pattern != "#" && !sharesSlot(pattern, args[1]):
		return refusal("ERR " + option + " option of SORT denied in Cluster mode when keys formed by the pattern may be in different slots.")
	case c.client.restricted() && !c.client.state.user.rules.Load().ReadsAnyKey(c.cmd.needs(args)):
		return refusal("ERR " + option + " option of SORT denied due to insufficient ACL permissions.")
	}
	return nil
}

// mayStaySubscribed reports whether u's rules allow all of the client's subscriptions. Any goroutine may call it.
func (c *client) mayStaySubscribed(u *user) bool {
	rules := u.rules.Load()
	for kind := range pubsub.Kinds {
		deaf := func(name string) bool { return !rules.Hears(name, kind == pubsub.Pattern) }
		if slices.ContainsFunc(c.server.engine.Hub().Subscriptions(&c.subscriber, kind), deaf) {
			return false
		}
	}
	return true
}

// reviewBlock ends the client's wait if u's rules do not allow the command that it waits in. Any goroutine may call it.
func (c *client) reviewBlock(u *user) {
	c.server.mu.Lock() // which keeps the arguments in place
	defer c.server.mu.Unlock()
	if b := c.view().block; b.ctx != nil {
		if v := u.check(b.cmd, b.args); v.Reason != acl.Allowed {
			b.cancel(refusal("NOPERM " + u.excuse(b.cmd, v)))
		}
	}
}

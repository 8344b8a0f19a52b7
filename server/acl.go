package server

import (
	"slices"

	"github.com/ember/ember/internal/acl"
)

var aclCommands = []command{
	{name: "acl", arity: -2, summary: "Inspects and changes users.", subcommands: []command{
		{name: "cat", arity: -2, flags: ownClient,
			run: cmdACLCat, syntax: "[category]", summary: "Lists the categories, or the commands of one."},
		{name: "deluser", arity: -3, flags: configuring, tips: onAllNodes,
			run: cmdACLDelUser, syntax: "username...", summary: "Deletes users, and closes their connections."},
		{name: "dryrun", arity: -4, flags: configuring, secret: dryRunSecret,
			run: cmdACLDryRun, syntax: "username command [arg...]", summary: "Tells whether a user may run a command."},
		{name: "genpass", arity: -2, flags: ownClient,
			run: cmdACLGenPass, syntax: "[bits]", summary: "Makes up a random password."},
		{name: "getuser", arity: 3, flags: configuring,
			run: cmdACLGetUser, syntax: "username", summary: "Describes a user."},
		{name: "list", arity: 2, flags: configuring, run: cmdACLList, summary: "Gives the rules of every user."},
		{name: "log", arity: -2, flags: configuring,
			run: cmdACLLog, syntax: "[count|RESET]", summary: "Lists or forgets what was denied lately."},
		{name: "setuser", arity: -3, flags: configuring, tips: onAllNodes, secret: authSecret,
			run: cmdACLSetUser, syntax: "username [rule...]", summary: "Creates or changes a user."},
		{name: "users", arity: 2, flags: configuring, run: cmdACLUsers, summary: "Lists the names of users."},
		{name: "whoami", arity: 2, flags: ownClient, run: cmdACLWhoAmI, summary: "Gives this connection's user."},
		helpCommand,
	}},
}

func cmdACLWhoAmI(c *call) error { return c.reply.bulk(c.client.state.user.name, nil) }

func cmdACLSetUser(c *call) error {
	u, err := c.server.users.set(c.args.next(), c.args.rest()...)
	if err != nil {
		return err
	}
	for _, v := range c.viewClients() {
		if v.client.actsAs.Load() != u {
			continue
		}
		if !v.client.mayStaySubscribed(u) {
			c.disconnect(v.client)
		}
		v.client.reviewBlock(u)
	}
	return c.reply.ok(nil)
}

func cmdACLDelUser(c *call) error {
	names := c.args.rest()
	if slices.Contains(names, defaultUser) {
		return refusal("ERR The 'default' user cannot be removed")
	}
	removed := make(map[*user]bool)
	for _, name := range names {
		if u := c.server.users.remove(name); u != nil {
			removed[u] = true
		}
	}
	c.killClients(func(v clientView) bool { return removed[v.client.actsAs.Load()] })
	return c.reply.int(len(removed), nil)
}

func cmdACLUsers(c *call) error {
	var names []string
	for _, u := range c.server.users.sorted() {
		names = append(names, u.name)
	}
	return c.reply.strings(names, nil)
}

func cmdACLList(c *call) error {
	var lines []string
	for _, u := range c.server.users.sorted() {
		lines = append(lines, "user "+u.name+" "+u.rules.Load().String())
	}
	return c.reply.strings(lines, nil)
}

func cmdACLGetUser(c *call) error {
	r, u := &c.reply, c.server.users.named(c.args.next())
	if u == nil {
		r.Null()
		return nil
	}
	rules := u.rules.Load()
	r.Map(6)
	r.Bulk("flags")
	_ = r.members(rules.Flags(), nil)
	r.Bulk("passwords")
	r.Strings(rules.Digests)
	r.selectorFields(&rules.Selectors[0])
	r.Bulk("selectors")
	r.Array(len(rules.Selectors) - 1)
	for _, s := range rules.Selectors[1:] {
		r.Map(3)
		r.selectorFields(&s)
	}
	return nil
}

func (r *reply) selectorFields(s *acl.Selector) {
	r.field("commands", s.Commands())
	r.field("keys", s.Keys())
	r.field("channels", s.Channels())
}

func cmdACLCat(c *call) error {
	switch {
	case c.args.left() > 1:
		return c.subcommandSyntax()
	case !c.args.more():
		return c.reply.strings(allCategories(), nil)
	}
	category := c.args.next()
	named := func(name string) bool { return isWord(category, name) }
	if !slices.ContainsFunc(allCategories(), named) {
		return refusal("ERR Unknown category '" + echo(category, maxEcho) + "'")
	}
	var names []string
	for cmd := range c.server.table.all() {
		if slices.ContainsFunc(cmd.acl.names(), named) {
			names = append(names, cmd.name)
		}
	}
	return c.reply.strings(names, nil)
}

func cmdACLGenPass(c *call) error {
	bits := int64(256)
	switch {
	case c.args.left() > 1:
		return c.subcommandSyntax()
	case c.args.more():
		bits = c.args.int64()
	}
	if bits < 1 || bits > 4096 {
		c.args.fail(refusal("ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to 4096"))
	}
	if c.args.err != nil {
		return c.args.err
	}
	return c.reply.bulk(randomHex(int(bits+3)/4), nil)
}

func cmdACLDryRun(c *call) error {
	name, request := c.args.next(), c.args.rest()
	u := c.server.users.named(name)
	cmd, err := c.server.table.find(request, &c.args.scratch)
	switch {
	case u == nil:
		return refusal("ERR User '" + echo(name, maxEcho) + "' not found")
	case cmd == nil:
		return refusal("ERR Command '" + echo(request[0], maxEcho) + "' not found")
	case err != nil:
		return err
	}
	switch v := u.check(cmd, request); v.Reason {
	case acl.Allowed:
		return c.reply.ok(nil)
	case acl.DeniedCommand:
		return c.reply.bulk(u.excuse(cmd, v), nil)
	default:
		return c.reply.bulk("User "+u.name+" has no permissions to access the '"+request[v.Index]+"' "+denialReasons[v.Reason], nil)
	}
}

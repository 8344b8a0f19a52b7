package server

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/glob"
)

var commandCommands = []command{
	{name: "command", arity: -1, flags: anyTime, acl: aclConnection, tips: anyOrder,
		run: cmdCommandInfo, summary: "Describes the commands.", subcommands: []command{
			{name: "count", arity: 2, flags: anyTime, acl: aclConnection,
				run: cmdCommandCount, summary: "Counts the commands."},
			{name: "docs", arity: -2, flags: anyTime, acl: aclConnection, tips: anyOrder,
				run: cmdCommandDocs, syntax: "[command-name...]", summary: "Gives the summary and syntax of commands."},
			{name: "getkeys", arity: -3, flags: anyTime, acl: aclConnection,
				run: cmdCommandGetKeys, syntax: "command [arg...]", summary: "Picks the keys out of a request."},
			{name: "getkeysandflags", arity: -3, flags: anyTime, acl: aclConnection,
				run: cmdCommandGetKeysAndFlags, syntax: "command [arg...]", summary: "Picks the keys out of a request, with their use."},
			{name: "info", arity: -2, flags: anyTime, acl: aclConnection, tips: anyOrder,
				run: cmdCommandInfo, syntax: "[command-name...]", summary: "Gives the arity, flags and key positions of commands."},
			{name: "list", arity: -2, flags: anyTime, acl: aclConnection, tips: anyOrder,
				run: cmdCommandList, syntax: "[FILTERBY <MODULE module-name|ACLCAT category|PATTERN pattern>]",
				summary: "Lists the names of commands."},
			helpCommand.in(aclConnection),
		}},
}

// helpCommand is the HELP of any command that has subcommands.
var helpCommand = command{name: "help", arity: 2, flags: anyTime, run: cmdHelp, summary: "Lists the subcommands."}

// in returns the row with more categories.
func (cmd command) in(acl category) command {
	cmd.acl |= acl
	return cmd
}

func cmdHelp(c *call) error {
	parent := c.server.table.named(c.args.all[0])
	c.reply.Array(1 + 2*len(parent.subcommands))
	c.reply.Status(parent.word() + " <subcommand> [<argument> ...], where the subcommand is one of:")
	for _, sub := range parent.subcommands {
		c.reply.Status(strings.TrimSpace(sub.word() + " " + sub.syntax))
		c.reply.Status("    " + sub.summary)
	}
	return nil
}

func cmdCommandCount(c *call) error { return c.reply.int(len(c.server.table.commands), nil) }

func cmdCommandList(c *call) error {
	matches := func(*command) bool { return true }
	if c.args.left() == 3 && c.args.accept("FILTERBY") {
		switch filter, value := c.args.option(), c.args.next(); filter {
		case "MODULE":
			matches = func(*command) bool { return false }
		case "ACLCAT":
			matches = func(cmd *command) bool {
				return slices.Contains(cmd.acl.names(), strings.ToLower(value))
			}
		case "PATTERN":
			matches = func(cmd *command) bool { return glob.MatchFold(value, cmd.name) }
		default:
			return errSyntax
		}
	}
	var names []string
	for cmd := range c.server.table.all() {
		if matches(cmd) {
			names = append(names, cmd.name)
		}
	}
	return c.reply.strings(names, c.args.end())
}

// chosenCommands returns the commands that the arguments name, with nil for an unknown one, or else all.
func (c *call) chosenCommands() (chosen []*command) {
	t := c.server.table
	if !c.args.more() {
		for i := range t.commands {
			chosen = append(chosen, &t.commands[i])
		}
	}
	for _, name := range c.args.rest() {
		chosen = append(chosen, t.named(name))
	}
	return chosen
}

func cmdCommandInfo(c *call) error {
	chosen := c.chosenCommands()
	c.reply.Array(len(chosen))
	for _, cmd := range chosen {
		c.reply.commandInfo(cmd)
	}
	return nil
}

func (r *reply) commandInfo(cmd *command) {
	if cmd == nil {
		r.Null()
		return
	}
	r.Array(10)
	r.Bulk(cmd.name)
	r.Int(int64(cmd.arity))
	r.statuses(bitNames(cmd.flags, flagNames))
	positions, _ := cmd.keys.fixedRange()
	for _, n := range positions {
		r.Int(int64(n))
	}
	r.statuses(bitNames(cmd.acl, categoryNames))
	_ = r.members(strings.Fields(cmd.tips), nil)
	r.Set(len(cmd.keys))
	for _, spec := range cmd.keys {
		r.keySpec(spec)
	}
	if cmd.subcommands == nil {
		r.Set(0)
		return
	}
	r.Array(len(cmd.subcommands))
	for i := range cmd.subcommands {
		r.commandInfo(&cmd.subcommands[i])
	}
}

func (r *reply) keySpec(s keySpec) {
	step := func(name, kind string, fields int) {
		r.Bulk(name)
		r.Map(2)
		r.field("type", kind)
		r.Bulk("spec")
		r.Map(fields)
	}
	r.Map(3)
	r.Bulk("flags")
	r.statuses(bitNames(s.use, keyUseNames))

	switch {
	case s.index == 0:
		step("begin_search", "unknown", 0)
	case s.keyword != "":
		step("begin_search", "keyword", 2)
		r.field("keyword", s.keyword)
		r.intField("startfrom", int64(s.index))
	default:
		step("begin_search", "index", 1)
		r.intField("index", int64(s.index))
	}

	switch {
	case s.index == 0:
		step("find_keys", "unknown", 0)
	case s.counted:
		step("find_keys", "keynum", 3)
		r.intField("keynumidx", 0)
		r.intField("firstkey", 1)
		r.intField("keystep", int64(s.step))
	default:
		step("find_keys", "range", 3)
		r.intField("lastkey", int64(s.last))
		r.intField("keystep", int64(s.step))
		r.intField("limit", int64(s.limit))
	}
}

func cmdCommandDocs(c *call) error {
	m := c.reply.beginMap()
	for _, cmd := range c.chosenCommands() {
		if cmd != nil {
			m.key(cmd.name).commandDocs(cmd)
		}
	}
	m.end()
	return nil
}

func (r *reply) commandDocs(cmd *command) {
	m := r.beginMap()
	m.key("summary").Bulk(cmd.summary)
	m.key("group").Bulk(cmd.group)
	if params, _ := parseSyntax(cmd.syntax); params != nil {
		m.key("arguments").parameters(params)
	}
	if cmd.subcommands != nil {
		m.key("subcommands").Map(len(cmd.subcommands))
		for i := range cmd.subcommands {
			r.Bulk(cmd.subcommands[i].name)
			r.commandDocs(&cmd.subcommands[i])
		}
	}
	m.end()
}

func cmdCommandGetKeys(c *call) error { return c.replyKeys(false) }

func cmdCommandGetKeysAndFlags(c *call) error { return c.replyKeys(true) }

func (c *call) replyKeys(withUse bool) error {
	request := c.args.rest()
	cmd, err := c.server.table.find(request, &c.args.scratch)
	switch {
	case cmd == nil:
		return refusal("ERR Invalid command specified")
	case !slices.ContainsFunc(cmd.keys, func(s keySpec) bool { return s.use&keyNotKey == 0 }):
		return refusal("ERR The command has no key arguments")
	case err != nil:
		return refusal("ERR Invalid number of arguments specified for command")
	}
	keys := cmd.keyRefs(request)
	if len(keys) == 0 && cmd.flags&flagNoMandatoryKeys == 0 {
		return refusal("ERR Invalid arguments specified for command")
	}
	c.reply.Array(len(keys))
	for _, key := range keys {
		if withUse {
			c.reply.Array(2)
		}
		c.reply.Bulk(request[key.index])
		if withUse {
			c.reply.statuses(bitNames(key.use, keyUseNames))
		}
	}
	return nil
}

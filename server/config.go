package server

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/glob"
)

const configuring = anyTime | flagAdmin | flagNoScript

var configCommands = []command{
	{name: "config", arity: -2, summary: "Reads and changes settings.", subcommands: []command{
		{name: "get", arity: -3, flags: configuring,
			run: cmdConfigGet, syntax: "parameter...", summary: "Gives the settings that match names or patterns."},
		{name: "set", arity: -4, flags: configuring, tips: onAllNodes, secret: configSecret,
			run: cmdConfigSet, syntax: "<parameter value>...", summary: "Changes all of the settings, or none."},
		{name: "resetstat", arity: 2, flags: configuring, tips: onAllNodes,
			run: cmdConfigResetStat, summary: "Clears the counts that INFO shows."},
		{name: "rewrite", arity: 2, flags: configuring, tips: onAllNodes,
			run: cmdConfigRewrite, summary: "Refused, since there is no configuration file."},
		helpCommand,
	}},
}

func cmdConfigGet(c *call) error {
	current := c.server.settings()
	list, given := current.list(), make(map[string]bool)
	m := c.reply.beginMap()
	for _, pattern := range c.args.rest() {
		for _, s := range list {
			for name := range strings.FieldsSeq(s.names) {
				if given[name] || !glob.MatchFold(pattern, name) {
					continue
				}
				given[name] = true
				if isWord(pattern, name) {
					name = pattern // Redis keeps the client's spelling
				}
				m.key(name).Bulk(s.get())
			}
		}
	}
	m.end()
	return nil
}

func cmdConfigSet(c *call) error {
	if c.args.left()%2 != 0 {
		return errSyntax
	}
	// Holding the store makes CONFIG SETs take turns.
	return c.transact(false, c.setConfig)
}

func (c *call) setConfig() error {
	old := c.server.settings()
	next := old
	list := next.list()
	failed := func(name, why string) error {
		return refusal("ERR CONFIG SET failed (possibly related to argument '" + name + "') - " + why)
	}

	// Every name is checked before any value.
	type change struct {
		setting
		name, value string
	}
	var changes []change
	for c.args.more() {
		given, value := c.args.next(), c.args.next()
		name := strings.ToLower(given)
		i := slices.IndexFunc(list, func(s setting) bool { return slices.Contains(strings.Fields(s.names), name) })
		switch {
		case i < 0:
			return refusal("ERR Unknown option or number of arguments for CONFIG SET - '" + echo(given, maxEcho) + "'")
		case list[i].set == nil && !isWord(value, list[i].get()):
			return failed(given, "can't set immutable config")
		case slices.ContainsFunc(changes, func(other change) bool { return other.name == name }):
			return failed(given, "duplicate parameter")
		}
		changes = append(changes, change{list[i], name, value})
	}
	for _, change := range changes {
		if change.set == nil {
			continue // it has that value already
		}
		if err := change.set(change.value); err != nil {
			return failed(change.name, err.Error())
		}
	}
	return c.reply.ok(c.apply(old, next))
}

func cmdConfigResetStat(c *call) error {
	baseline, err := c.storeStats()
	if err != nil {
		return err
	}
	c.client.settle()
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.server.stats = stats{baseline: baseline}
	return c.reply.ok(nil)
}

func cmdConfigRewrite(*call) error { return refusal("ERR The server is running without a config file") }

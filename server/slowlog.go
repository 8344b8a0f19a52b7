package server

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

var slowlogCommands = []command{
	{name: "slowlog", arity: -2, summary: "Inspects the log of slow commands.", subcommands: []command{
		{name: "get", arity: -2, flags: anyTime | flagAdmin, tips: "request_policy:all_nodes nondeterministic_output",
			run: cmdSlowlogGet, syntax: "[count]", summary: "Gives the newest entries: ten by default, all for -1."},
		{name: "len", arity: 2, flags: anyTime | flagAdmin,
			tips: "request_policy:all_nodes response_policy:agg_sum nondeterministic_output",
			run:  cmdSlowlogLen, summary: "Counts the entries."},
		{name: "reset", arity: 2, flags: anyTime | flagAdmin, tips: onAllNodes,
			run: cmdSlowlogReset, summary: "Empties the log."},
		helpCommand,
	}},
}

// A slowlog holds the latest commands that took too long, oldest first.
type slowlog struct {
	entries []slowEntry
	nextID  int64
}

type slowEntry struct {
	id         int64
	at         time.Time
	took       time.Duration
	args       []string
	peer, name string
}

func (c *client) logSlow(cmd *command, args []string, took time.Duration) {
	if cmd.flags&flagSkipSlowlog != 0 {
		return
	}
	s := c.server
	config := s.config.Load()
	e := slowEntry{at: s.engine.Clock().Now(), took: took, name: c.state.name}
	e.peer, _ = c.addresses()
	for i, arg := range cmd.redact(args) {
		if int64(i) == config.slowArgs-1 && i < len(args)-1 {
			e.args = append(e.args, fmt.Sprintf("... (%d more arguments)", len(args)-i))
			break
		}
		if excess := int64(len(arg)) - config.slowArgBytes; excess > 0 {
			arg = fmt.Sprintf("%s... (%d more bytes)", arg[:config.slowArgBytes], excess)
		}
		e.args = append(e.args, strings.Clone(arg))
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	log := &s.slowlog
	e.id = log.nextID
	log.nextID++
	log.entries = append(log.entries, e)
	log.entries = log.entries[max(0, int64(len(log.entries))-config.slowEntries):]
}

func cmdSlowlogGet(c *call) error {
	if c.args.left() > 1 {
		return c.subcommandSyntax()
	}
	count := 10
	if c.args.more() {
		count = c.args.atLeast(-1, refusal("ERR count should be greater than or equal to -1"))
	}
	if err := c.args.end(); err != nil {
		return err
	}
	if count < 0 {
		count = math.MaxInt
	}

	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	entries := c.server.slowlog.entries
	entries = entries[max(0, len(entries)-count):]
	c.reply.Array(len(entries))
	for _, e := range slices.Backward(entries) {
		c.reply.Array(6)
		c.reply.Int(e.id)
		c.reply.Int(e.at.Unix())
		c.reply.Int(e.took.Microseconds())
		c.reply.Strings(e.args)
		c.reply.Bulk(e.peer)
		c.reply.Bulk(e.name)
	}
	return nil
}

func cmdSlowlogLen(c *call) error {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	return c.reply.int(len(c.server.slowlog.entries), nil)
}

func cmdSlowlogReset(c *call) error {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.server.slowlog.entries = nil
	return c.reply.ok(nil)
}

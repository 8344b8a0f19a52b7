package server

import (
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/glob"
	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/script"
)

var functionCommands = []command{
	{name: "fcall", arity: -3, flags: runsScript, keys: scriptKeys,
		run: cmdFCall, syntax: "function" + keysAndArgs, summary: "Runs a function of a stored library as one transaction."},
	{name: "fcall_ro", arity: -3, flags: runsScript | flagReadOnly, keys: readOnlyScriptKeys,
		run: cmdFCall, syntax: "function" + keysAndArgs, summary: "Is FCALL for a function that declares no-writes."},
	{name: "function", arity: -2, summary: "Manages the stored libraries of functions.", subcommands: []command{
		{name: "delete", arity: 3, flags: flagWrite | flagNoScript, tips: onAllShards,
			run: cmdFunctionDelete, syntax: "library-name", summary: "Removes a library."},
		{name: "dump", arity: 2, flags: flagNoScript,
			run: cmdFunctionDump, summary: "Encodes every library for FUNCTION RESTORE."},
		{name: "flush", arity: -2, flags: flagWrite | flagNoScript, tips: onAllShards,
			run: cmdFunctionFlush, syntax: "[ASYNC|SYNC]", summary: "Removes every library."},
		{name: "kill", arity: 2, flags: flagNoScript | flagAllowBusy, tips: onAnyShard,
			run: func(c *call) error { return c.killScript(true) }, summary: "Stops the function that is running, and undoes its writes."},
		{name: "list", arity: -2, flags: flagNoScript, tips: anyOrder,
			run: cmdFunctionList, syntax: "[LIBRARYNAME library-name-pattern] [WITHCODE]", summary: "Describes the libraries and their functions."},
		{name: "load", arity: -3, flags: flagWrite | flagDenyOOM | flagNoScript, tips: onAllShards,
			run: cmdFunctionLoad, syntax: "[REPLACE] function-code", summary: "Stores a library, and returns its name."},
		{name: "restore", arity: -3, flags: flagWrite | flagDenyOOM | flagNoScript, tips: onAllShards,
			run: cmdFunctionRestore, syntax: "serialized-value [FLUSH|APPEND|REPLACE]", summary: "Stores the libraries that FUNCTION DUMP gave."},
		{name: "stats", arity: 2, flags: flagNoScript | flagAllowBusy, tips: "nondeterministic_output request_policy:all_shards response_policy:special",
			run: cmdFunctionStats, summary: "Shows the function that is running, and how many there are."},
		helpCommand,
	}},
}

func cmdFCall(c *call) error {
	c.announceScript()
	c.args.all = cloneWords(c.args.all) // a function may keep its arguments
	name := c.args.next()
	return c.withFunctions(func(all *functions) error {
		f, err := all.find(name)
		if err != nil {
			return err
		}
		if _, ok := number.ParseInt(c.args.all[2]); !ok {
			return refusal("ERR Bad number of keys provided")
		}
		keys, args := c.args.keysAndArgs()
		if c.args.err != nil {
			return c.args.err
		}
		return c.runScript(f.Name, f.Flags, func(host script.Host) error {
			return c.server.lua().Call(f, script.Call{Name: f.Name, Keys: keys, Args: args, Host: host, Out: &c.reply.Writer})
		})
	})
}

func cmdFunctionLoad(c *call) error {
	policy := appendLibraries
	for ; c.args.left() > 1; policy = replaceLibraries {
		if !c.args.accept("REPLACE") {
			return refusal("ERR Unknown option given: " + cString(c.args.next()))
		}
	}
	source := c.args.next()
	if err := c.installLibraries([]string{source}, policy); err != nil {
		return err
	}
	return c.reply.bulk(script.LibraryName(source))
}

func cmdFunctionDelete(c *call) error {
	return c.reply.ok(c.scope().All().Write(func(e *engine.Edit) error {
		if !e.DeleteLibrary(c.args.next()) {
			return refusal("ERR Library not found")
		}
		return nil
	}))
}

func cmdFunctionFlush(c *call) error {
	if c.args.left() > 1 {
		return c.subcommandSyntax()
	}
	if !c.args.flushMode() {
		return refusal("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	return c.reply.ok(c.scope().All().Write(func(e *engine.Edit) error {
		e.FlushLibraries()
		return nil
	}))
}

func cmdFunctionList(c *call) error {
	pattern, filtered, withCode := "*", false, false
	for c.args.more() {
		switch {
		case !withCode && c.args.accept("WITHCODE"):
			withCode = true
		case filtered || !c.args.accept("LIBRARYNAME"):
			return refusal("ERR Unknown argument " + c.args.next())
		case !c.args.more():
			return refusal("ERR library name argument was not given")
		default:
			pattern, filtered = c.args.next(), true
		}
	}
	return c.withFunctions(func(all *functions) error {
		var matching []*library
		for _, stored := range all.stored {
			if glob.MatchFold(pattern, stored.Name) {
				matching = append(matching, all.libraries[stored.Name])
			}
		}
		c.reply.Array(len(matching))
		for _, l := range matching {
			c.reply.library(l, withCode)
		}
		return nil
	})
}

func (r *reply) library(l *library, withCode bool) {
	m := r.beginMap()
	m.key("library_name").Bulk(l.Name)
	m.key("engine").Bulk("LUA")
	m.key("functions").Array(len(l.functions))
	for _, f := range l.functions {
		r.Map(3)
		r.field("name", f.Name)
		if r.Bulk("description"); f.Described {
			r.Bulk(f.Description)
		} else {
			r.Null()
		}
		r.Bulk("flags")
		r.statuses(f.Flags.Names())
	}
	if withCode {
		m.key("library_code").Bulk(l.Source)
	}
	m.end()
}

func cmdFunctionStats(c *call) error {
	r, running := &c.reply, c.server.scripts.slow.Load()
	if running == nil {
		if err := c.withFunctions(func(*functions) error { return nil }); err != nil {
			return err
		}
	} else if !running.function {
		return running.busy()
	}
	r.Map(2)
	if r.Bulk("running_script"); running == nil {
		r.Null()
	} else {
		r.Map(3)
		r.field("name", running.name)
		r.Bulk("command")
		r.Strings(running.request)
		r.intField("duration_ms", (c.server.uptime() - running.started).Milliseconds())
	}
	counts := &c.server.scripts.functions
	r.Bulk("engines")
	r.Map(1)
	r.Bulk("LUA")
	r.Map(2)
	r.intField("libraries_count", counts.libraryCount.Load())
	r.intField("functions_count", counts.functionCount.Load())
	return nil
}

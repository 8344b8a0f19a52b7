package server

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/acl"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/script"
)

const (
	// maxScriptWrites is how much memory the writes of one script may take, until they commit.
	maxScriptWrites = 1 << 30
	// stepOverhead is about what an event, an undo step or a tracked read takes beside its words.
	stepOverhead = 128
)

// A scriptRun is a script's way to the server: a script.Host.
type scriptRun struct {
	call     *call
	name     string
	request  []string
	function bool
	flags    script.Flags
	written  int64       // bytes
	slow     *slowScript // nil while it is brief
}

// announceScript shows monitors a request before the commands of its script.
func (c *call) announceScript() { c.client.showMonitors(c.args.all) }

// runScript runs a script or a function, in the transaction that c is in. One that is halted is undone.
func (c *call) runScript(name string, flags script.Flags, run func(script.Host) error) error {
	cmd, db := c.cmd, c.client.state.db
	if err := c.admitScript(flags); err != nil {
		return err
	}
	if cmd.flags&flagReadOnly != 0 {
		flags |= script.NoWrites
	}
	c.script = &c.scriptRoom
	*c.script = scriptRun{call: c, name: name, request: c.args.all, function: strings.HasPrefix(cmd.name, "fcall"), flags: flags}
	defer func() {
		if c.script.slow != nil || len(c.held) > 0 {
			c.client.session.Retain = false // others have waited, or followers are about to
		}
		c.script.end()
		c.script, c.scriptRoom = nil, scriptRun{}
		c.selectDB(db)
	}()

	var failure *script.Error
	start := c.reply.position()
	_ = c.scope().Attempt(func() error {
		c.scope().Overdraw(flags&script.AllowOOM != 0)
		defer c.scope().Overdraw(false)
		if failure, _ = errors.AsType[*script.Error](run(c.script)); failure != nil && failure.Halted {
			return failure
		}
		return nil
	})
	switch {
	case failure == nil:
		return nil
	case !failure.FromCommand:
		return refusal(failure.Text)
	}
	c.reply.rewind(start)
	c.reply.Error(failure.Text) // it is in the statistics of errors already
	c.client.tally(cmd).failed++
	return nil
}

// admitScript refuses beforehand a script that declares what it cannot do here.
func (c *call) admitScript(flags script.Flags) error {
	if flags&script.NoCluster != 0 && c.server.node != nil {
		return refusal("ERR Can not run script on cluster, 'no-cluster' flag is set.")
	}
	if flags&(script.Undeclared|script.NoWrites) != 0 {
		return nil
	}
	err := c.scope().All().Write(func(e *engine.Edit) error { return e.AdmitBytes(0) })
	switch {
	case errors.Is(err, ember.ErrReadOnly):
		return err
	case c.cmd.flags&flagReadOnly != 0:
		return refusal("ERR Can not execute a script with write flag using *_ro command.")
	case errors.Is(err, ember.ErrOutOfMemory) && flags&script.AllowOOM != 0:
		return nil
	}
	return err
}

// Call runs a command of the script. Its reply is taken back from the client's, and lasts until that is next written.
func (r *scriptRun) Call(args []string, resp3 bool) []byte {
	c := r.call
	start, clientRESP3 := len(c.reply.Buf), c.reply.RESP3
	c.reply.RESP3 = resp3
	c.runFromScript(args)
	reply := c.reply.Buf[start:]
	c.reply.Buf, c.reply.RESP3 = c.reply.Buf[:start], clientRESP3
	return reply
}

// runFromScript is handle for a command that a script calls.
func (c *call) runFromScript(args []string) {
	r := c.script
	cmd, err := c.server.table.find(args, &c.args.scratch)
	switch {
	case cmd == nil:
		err = refusal("ERR Unknown Redis command called from script")
	case err != nil:
		err = refusal("ERR Wrong number of args calling Redis command from script")
	case cmd.flags&flagNoScript != 0:
		err = refusal("ERR This Redis command is not allowed from script")
	case c.server.node != nil || c.client.restricted():
		err = c.client.screenInScript(cmd, args, r.flags&(script.Undeclared|script.AllowCrossSlot) != 0)
	}
	if err == nil && r.flags&script.NoWrites != 0 && cmd.flags&(flagWrite|flagMayReplicate) != 0 {
		err = refusal("ERR Write commands are not allowed from read-only scripts.")
	}
	if err != nil {
		if cmd != nil {
			c.client.tally(cmd).rejected++
		}
		c.fail(err)
		return
	}

	events, steps, held, replied := c.scope().Events(), c.scope().Steps(), len(c.held), len(c.reply.Buf)
	c.run(cmd, args)
	r.written += int64(c.scope().Steps()-steps)*stepOverhead + int64(len(c.held)-held)
	if c.scope().Events() > events {
		c.scope().Overdraw(true) // as in Redis, the memory limit does not stop a script halfway
		// The reply of a write is what it took out or moved, which the undo keeps.
		r.written += int64(len(c.reply.Buf)-replied) + c.sizeOfResult(cmd, args)
		for _, arg := range args {
			r.written += int64(len(arg))
		}
	}
}

// sizeOfResult returns the size of the value that a command such as SUNIONSTORE has stored, of which its words say nothing.
func (c *call) sizeOfResult(cmd *command, args []string) (size int64) {
	if cmd.flags&flagDenyOOM == 0 || len(cmd.keys) < 2 && cmd.name != "restore" {
		return 0
	}
	for _, ref := range cmd.keyRefs(args) {
		if key := args[ref.index]; ref.use&keyOW != 0 || cmd.name == "pfmerge" && ref.index == 1 {
			_ = c.scope().Keys(key).Read(func(v engine.View) error { // the command has just held the key
				if entry := v.Quiet().Entry(key); entry != nil {
					size += entry.Size()
				}
				return nil
			})
		}
	}
	return size
}

// writesNothing reports whether a request runs a script or function that has declared no-writes.
func (c *call) writesNothing(cmd *command, args []string) bool {
	var (
		s     *cachedScript
		flags script.Flags
	)
	// What is wrong with the request is left for its handler to report.
	switch cmd.name {
	case "eval":
		s, _ = c.server.scripts.cache.load(args[1], false)
	case "evalsha":
		s = c.server.scripts.cache.find(args[1])
	case "fcall":
		_ = c.withFunctions(func(all *functions) error {
			if f, err := all.find(args[1]); err == nil {
				flags = f.Flags
			}
			return nil
		})
	}
	if s != nil {
		flags = s.Flags
	}
	return flags&script.NoWrites != 0
}

// Permits is redis.acl_check_cmd.
func (r *scriptRun) Permits(args []string) (bool, error) {
	c := r.call
	cmd, err := c.server.table.find(args, &c.args.scratch)
	switch {
	case cmd == nil:
		return false, refusal("ERR Invalid command passed to redis.acl_check_cmd()")
	case err != nil:
		return false, refusal("ERR Wrong number of args for redis.acl_check_cmd()")
	}
	return c.client.state.user.check(cmd, args).Reason == acl.Allowed, nil
}

// Log is redis.log.
func (r *scriptRun) Log(level int, message string) {
	levels := [...]slog.Level{slog.LevelDebug, slog.LevelDebug, slog.LevelInfo, slog.LevelWarn}
	r.call.server.log.Log(context.Background(), levels[level], "a script's message", "text", message)
}

package server

import (
	"strconv"
	"time"

	"github.com/ember/ember"
)

const saving = flagAdmin | flagNoScript | flagNoAsyncLoading

var adminCommands = []command{
	{name: "time", arity: 1, flags: anyTime | flagFast, tips: changeable,
		run: cmdTime, summary: "Gives the time on the store's clock."},
	{name: "save", arity: 1, flags: saving | flagNoMulti,
		run: cmdSave, summary: "Writes a snapshot, and waits for it."},
	{name: "bgsave", arity: -1, flags: saving,
		run: cmdBgSave, syntax: "[SCHEDULE]", summary: "Starts writing a snapshot."},
	{name: "bgrewriteaof", arity: 1, flags: saving,
		run: cmdBgRewriteAOF, summary: "Starts writing a snapshot, which shortens the log."},
	{name: "lastsave", arity: 1, flags: anyTime | flagFast, acl: aclAdmin | aclDangerous, tips: changeable,
		run: cmdLastSave, summary: "Gives the time of the latest snapshot."},
	{name: "shutdown", arity: -1, flags: anyTime | flagAdmin | flagNoScript | flagNoMulti | flagAllowBusy,
		run: cmdShutdown, syntax: "[NOSAVE|SAVE] [NOW] [FORCE] [ABORT]", summary: "Closes the server."},
	{name: "memory", arity: -2, summary: "Inspects the use of memory.", subcommands: []command{
		{name: "usage", arity: -3, flags: flagReadOnly, keys: keyAt(2, keyRO),
			run: cmdMemoryUsage, syntax: "key [SAMPLES count]", summary: "Gives the bytes that a key and its value take."},
		helpCommand,
	}},
}

func cmdTime(c *call) error {
	now := c.server.engine.Clock().Now()
	return c.reply.strings([]string{strconv.FormatInt(now.Unix(), 10), strconv.Itoa(now.Nanosecond() / 1000)}, nil)
}

func cmdMemoryUsage(c *call) error {
	key := c.args.next()
	for c.args.left() > 1 && c.args.accept("SAMPLES") {
		if c.args.int64() < 0 { // the size is kept exactly, so there is nothing to sample
			return errSyntax
		}
	}
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.nullOr(c.reply.int64(c.db.MemoryUsage(key)))
}

func cmdSave(c *call) error { return c.reply.ok(c.server.store.Snapshot()) }

func cmdBgSave(c *call) error {
	c.args.accept("SCHEDULE")
	if err := c.args.end(); err != nil {
		return err
	}
	return c.saveInBackground("Background saving started", "ERR Background save already in progress")
}

func cmdBgRewriteAOF(c *call) error {
	return c.saveInBackground("Background append only file rewriting started",
		"ERR Background append only file rewriting already in progress")
}

func (c *call) saveInBackground(started string, busy refusal) error {
	s := c.server
	if !s.store.DiskStats().Durable {
		return refusal("ERR the store has no directory to save to")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.saving {
		return busy
	}
	s.saving = true
	s.goroutines.Go(func() {
		if err := s.store.Snapshot(); err != nil {
			s.log.Error("background save failed", "error", err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.saving = false
	})
	c.reply.Status(started)
	return nil
}

func cmdLastSave(c *call) error {
	return c.reply.int64(c.server.lastSave(c.server.store.DiskStats()).Unix(), nil)
}

// lastSave returns the time of the latest snapshot or, as in Redis, of the start.
func (s *Server) lastSave(disk ember.DiskStats) time.Time {
	if disk.LastSnapshot.IsZero() {
		return s.startedAt
	}
	return disk.LastSnapshot
}

func cmdShutdown(c *call) error {
	var save, noSave, now, force, abort bool
	for c.args.more() {
		switch c.args.option() {
		case "SAVE":
			save = true
		case "NOSAVE":
			noSave = true
		case "NOW": // followers are never waited for
			now = true
		case "FORCE":
			force = true
		case "ABORT":
			abort = true
		default:
			return errSyntax
		}
	}
	switch running := c.server.scripts.slow.Load(); {
	case save && noSave, abort && (save || noSave || now || force):
		return errSyntax
	case !noSave && running != nil:
		return running.busy()
	case abort:
		return refusal("ERR No shutdown in progress.")
	case save:
		if err := c.server.store.Snapshot(); err != nil && !force {
			c.server.log.Error("cannot save before shutting down", "error", err)
			return refusal("ERR Errors trying to SHUTDOWN. Check logs.")
		}
	}
	c.server.log.Info("shutting down at a client's request")
	c.client.flush()
	return c.server.stop()
}

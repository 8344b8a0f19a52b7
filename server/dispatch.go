package server

import (
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/seam"
	"github.com/ember/ember/internal/serveropt"
)

// A call is what a handler works with. A client has one, which it uses for every command.
type call struct {
	db    ember.Commands // the selected database, in that session
	args  arguments
	reply reply
	cmd   *command
	slots slotSet // in cluster mode, of the request that the client sent

	session *engine.Session // the client's, or during EXEC the transaction's
	client  *client
	server  *Server
	untimed bool // the command may leave its time to the next

	script     *scriptRun // nil unless a script is calling
	scriptRoom scriptRun
	held       []byte // requests for the followers, until the transaction has committed
}

// handle takes one request through the checks, and runs or queues it. If the next is known to name the same command, it is repeat.
func (c *client) handle(args, repeat []string) {
	r := &c.call.reply
	c.out.takeHeld(&r.Writer)
	start := r.position()

	cmd, err := c.find(args)
	if cmd == nil && isHTTP(args[0]) {
		c.server.log.Warn("dropped a connection that speaks HTTP", "peer", addressText(c.conn.RemoteAddr()))
		r.rewind(0)
		c.closing = true
		return
	}
	c.state.lastCommand = cmd

	var verdict serveropt.Verdict
	if c.server.hook != nil {
		verdict = c.consultHook(cmd, args)
		if verdict.Error != "" {
			err = refusal(verdict.Error)
		}
	}
	if err == nil {
		err = c.permit(cmd)
	}
	if err == nil && (c.server.node != nil || c.restricted()) {
		err = c.screen(cmd, args)
	}
	if err == nil && c.server.engine.Following() && c.flagsToRun(cmd)&flagWrite != 0 {
		err = ember.ErrReadOnly // the store would refuse it too, but only once the rest of a transaction had run
	}
	if err == nil && c.server.scripts.slow.Load() != nil {
		err = c.sitOutScript(cmd)
	}

	switch {
	case verdict.Drop:
	case err != nil:
		c.reject(cmd, err)
	case c.server.pause.Load() != nil && !c.sitOutPause(cmd, args):
	case c.state.inMulti && cmd.flags&flagUnqueued == 0:
		c.enqueue(cmd, args)
	default:
		if repeat != nil {
			c.anticipate(cmd, args, repeat)
		}
		c.call.run(cmd, args)
	}

	if c.state.opted {
		c.spendOption(cmd)
	}
	silent := c.state.muted || c.skipping == 1
	c.skipping = max(0, c.skipping-1)
	if verdict.Drop || verdict.LoseReply {
		c.closing = true
		r.rewind(start)
	} else if silent && (err != nil || cmd.flags&flagPushes == 0) {
		r.rewind(start)
	}
}

// find is table.find, with a short cut for a client that repeats a command.
func (c *client) find(args []string) (*command, error) {
	last := c.state.lastCommand
	if last != nil && last.words == 1 && last.byName == nil && isWord(args[0], last.name) && last.accepts(len(args)) {
		return last, nil
	}
	return c.server.table.find(args, &c.call.args.scratch)
}

// isHTTP recognises a request that a web page has made a browser send, in the hope that its body runs as commands.
func isHTTP(word string) bool { return isWord(word, "POST") || isWord(word, "Host:") }

// consultHook shows a request to the hook, and waits if it says so.
func (c *client) consultHook(cmd *command, args []string) serveropt.Verdict {
	request := serveropt.Command{Client: c.id, DB: c.state.db, Args: args, KeysOf: keysOf}
	if cmd != nil {
		request.Args = cmd.redact(args)
	}
	verdict := c.server.hook(request)
	if verdict.Wait != nil {
		c.flush()
		verdict.Wait(c.ctx)
		c.resume()
		verdict.Drop = verdict.Drop || c.killed.Load()
	}
	return verdict
}

// permit returns the reason why the client may not send cmd now, if there is one. The order is Redis's.
func (c *client) permit(cmd *command) error {
	s := &c.state
	switch {
	case s.user == nil && cmd.flags&flagNoAuth == 0:
		return refusal("NOAUTH Authentication required.")
	case s.inMulti && cmd.flags&flagNoMulti != 0:
		return refusal("ERR Command not allowed inside a transaction")
	case !s.resp3 && s.subscribed() && cmd.flags&flagSubscriber == 0:
		return refusal("ERR Can't execute '" + cmd.name +
			"': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context")
	case s.monitoring && cmd.flags&(flagReadOnly|flagWrite|flagMayReplicate) != 0:
		return refusal("ERR Replica can't interact with the keyspace")
	}
	return nil
}

// reject answers a request that will not run. That dooms an open transaction.
func (c *client) reject(cmd *command, err error) {
	c.multi.doomed = c.state.inMulti
	if cmd != nil {
		c.tally(cmd).rejected++
		if cmd.name == "exec" {
			c.discard()
			err = execAbort(err)
		}
	}
	c.call.fail(err)
}

const errReplyTooLarge refusal = "ERR the command ran, but its reply is larger than client-output-buffer-limit allows"

// run calls the handler of a command that has passed the checks, and accounts for it.
func (c *call) run(cmd *command, args []string) {
	client := c.client
	began, start := client.state.lastActive, c.reply.position()
	c.cmd, c.args.all, c.args.at, c.args.err = cmd, args, cmd.words, nil

	var err error
	if client.tracker == nil {
		err = cmd.run(c)
	} else {
		err = c.runTracked(cmd, args)
	}
	blocked := client.state.blocked
	if blocked {
		err = client.endBlock(err)
		began = client.state.lastActive // waiting is not work
	}

	if c.reply.Overflowed {
		c.reply.Overflowed, err = false, errReplyTooLarge
	}

	// One reading of the clock ends this command and begins the next.
	limit := c.server.config.Load().slowMicros
	if !c.untimed || blocked || c.reply.position()-start > lightBytes || 0 <= limit && limit < 1000 {
		client.state.lastActive = c.server.uptime()
	}
	c.untimed = false
	took := client.state.lastActive - began
	t := client.tally(cmd)
	t.calls++
	t.time += took
	if err != nil {
		t.failed++
		c.reply.rewind(start)
		c.fail(err)
	}
	if limit >= 0 && int64(took/time.Microsecond) >= limit {
		client.logSlow(cmd, args, took)
	}
	if !blocked && c.server.monitors.Load() != nil {
		client.feedMonitors(cmd, args)
	}
}

// fail writes an error reply.
func (c *call) fail(err error) {
	text := replyText(err)
	c.reply.Error(text)
	c.server.countError(text)
}

// selectDB makes n, which must be valid, the client's database.
func (c *call) selectDB(n int) {
	c.client.state.db = n
	seam.Bind(&c.db, c.scope())
}

// scope returns the engine's side of c.db, for the methods of wire.
func (c *call) scope() engine.Scope { return c.session.In(c.client.state.db) }

// wire returns the variants of typed commands that only the server has.
func (c *call) wire() seam.Wire { return seam.WireOf(c.db) }

// inTransaction reports whether the command must not block, nor call the store except through c.db.
func (c *call) inTransaction() bool { return c.scope().InTransaction() }

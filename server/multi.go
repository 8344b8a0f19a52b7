package server

import (
	"errors"
	"strings"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
)

const transactionControl = anyTime | flagNoScript | flagFast | flagAllowBusy

var transactionCommands = []command{
	{name: "multi", arity: 1, flags: transactionControl | flagUnqueued,
		run: cmdMulti, summary: "Starts queueing commands for EXEC."},
	{name: "exec", arity: 1, flags: anyTime | flagNoScript | flagSkipSlowlog | flagUnqueued,
		run: cmdExec, summary: "Runs the queued commands as one."},
	{name: "discard", arity: 1, flags: transactionControl | flagUnqueued,
		run: cmdDiscard, summary: "Drops the queued commands."},
	{name: "watch", arity: -2, flags: transactionControl | flagUnqueued, keys: keyRange(1, -1, 1, keyRO),
		run: cmdWatch, syntax: "key...", summary: "Makes the next EXEC fail if one of the keys changes first."},
	{name: "unwatch", arity: 1, flags: transactionControl,
		run: cmdUnwatch, summary: "Forgets all watched keys."},
}

const (
	// maxQueued is how much memory the commands of one transaction may take.
	maxQueued = 1 << 30
	// wordOverhead is about what a word takes beside its bytes.
	wordOverhead = 32
)

// A multi is the commands that a client has queued.
type multi struct {
	queue  []queuedCommand
	flags  flag // of all of them
	lua    bool // one needs the VM, which only the holder of every lock may use
	doomed bool // one was refused
}

type queuedCommand struct {
	cmd  *command
	args []string
}

func cmdMulti(c *call) error {
	if c.client.state.inMulti {
		return refusal("ERR MULTI calls can not be nested")
	}
	c.client.state.inMulti = true
	return c.reply.ok(nil)
}

func (c *client) enqueue(cmd *command, args []string) {
	if cmd.flags&flagDenyOOM != 0 {
		if err := c.call.roomForQueue(); err != nil {
			c.reject(cmd, err)
			return
		}
	}
	if !c.multi.doomed {
		for _, arg := range args {
			c.state.queuedBytes += int64(len(arg)) + wordOverhead
		}
		if c.state.queuedBytes > maxQueued {
			c.reject(cmd, refusal("ERR the transaction is larger than 1 GB"))
			return
		}
		c.multi.queue = append(c.multi.queue, queuedCommand{cmd, cloneWords(args)})
		c.multi.flags |= cmd.flags
		c.multi.lua = c.multi.lua || cmd.acl&aclScripting != 0
		c.state.queued++
	}
	c.call.reply.Status("QUEUED")
}

// flagsToRun returns the flags of cmd, and for EXEC also those of what is queued.
func (c *client) flagsToRun(cmd *command) flag {
	if cmd.name == "exec" {
		return cmd.flags | c.multi.flags
	}
	return cmd.flags
}

// roomForQueue returns ErrOutOfMemory if the store would refuse what is queued. A transaction that ran out of memory
// halfway would be half applied, so like Redis the server refuses it beforehand.
func (c *call) roomForQueue() error {
	if c.server.engine.Limit().Bytes == 0 {
		return nil
	}
	err := c.scope().All().Write(func(e *engine.Edit) error { return e.AdmitBytes(c.client.state.queuedBytes) })
	if !errors.Is(err, ember.ErrOutOfMemory) {
		return nil // the command will meet any other error itself
	}
	return err
}

// execAbort is the error of an EXEC that is refused.
func execAbort(why error) error {
	return refusal("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(replyText(why), "ERR "))
}

// discard ends the client's transaction, if it has one, and its watches.
func (c *client) discard() {
	c.multi = multi{}
	c.state.inMulti, c.state.queued, c.state.queuedBytes = false, 0, 0
	c.unwatch()
}

func cmdDiscard(c *call) error {
	if !c.client.state.inMulti {
		return refusal("ERR DISCARD without MULTI")
	}
	c.client.discard()
	return c.reply.ok(nil)
}

func cmdExec(c *call) error {
	client := c.client
	if !client.state.inMulti {
		return refusal("ERR EXEC without MULTI")
	}
	defer client.discard()
	if c.server.node != nil {
		if err := c.routeQueue(); err != nil {
			return err
		}
	}
	if client.multi.doomed {
		return refusal("EXECABORT Transaction discarded because of previous errors.")
	}
	readOnly := client.multi.flags&(flagWrite|flagMayReplicate|flagAdmin) == 0 && !client.multi.lua
	return c.transact(readOnly, func() error {
		if client.multi.flags&flagDenyOOM != 0 {
			if err := c.roomForQueue(); err != nil {
				return execAbort(err)
			}
		}
		if spoiled, err := client.watched.spoiled(c.scope()); spoiled || err != nil {
			c.reply.NullArray()
			return err
		}
		client.unwatch()
		c.reply.Array(len(client.multi.queue))
		for _, q := range client.multi.queue {
			c.runQueued(q)
		}
		return nil
	})
}

// transact runs fn with the whole store locked and c.db inside the transaction. Nothing is undone, as in Redis.
func (c *call) transact(readOnly bool, fn func() error) error {
	if c.inTransaction() {
		return fn()
	}
	outer := c.session
	defer c.relayHeld()
	defer c.enter(outer)
	return c.scope().Transact(engine.TxOptions{ReadOnly: readOnly}, func(scope engine.Scope) error {
		c.enter(scope.Session())
		return fn()
	})
}

func (c *call) enter(session *engine.Session) {
	c.session = session
	c.selectDB(c.client.state.db)
}

package server

import (
	"context"
	"errors"
	"time"
)

// The reasons for which a block is cut short.
const (
	errTimedOut  refusal = "timed out" // never sent: the reply is a null array
	errUnblocked refusal = "UNBLOCKED client unblocked via CLIENT UNBLOCK"
)

// A block is what a client needs to wait in a command. Most blocking commands find their data at once, so the context
// is used again until one really blocks, and nothing else is set up before then.
type block struct {
	ctx       context.Context
	cancel    context.CancelCauseFunc
	timeout   time.Duration
	stopTimer func() bool
	cmd       *command
	args      []string
}

// wait returns the context for a blocking call. If the call blocks, the context ends after timeout (unless that is 0)
// on the store's clock, on CLIENT UNBLOCK, or when the peer goes away.
func (c *call) wait(timeout time.Duration) context.Context {
	b := &c.client.block
	if b.ctx == nil {
		b.ctx, b.cancel = context.WithCancelCause(c.client.ctx)
	}
	b.timeout = timeout
	return b.ctx
}

// aboutToBlock is called by the store, on the client's goroutine and with no lock held.
func (c *client) aboutToBlock() {
	if c.state.blocked {
		return
	}
	cancel := c.block.cancel
	if c.block.timeout > 0 {
		c.block.stopTimer = c.server.engine.Clock().AfterFunc(c.block.timeout, func() { cancel(errTimedOut) })
	}
	c.block.cmd, c.block.args = c.call.cmd, c.call.args.all
	c.state.block = c.block
	c.feedMonitors(c.call.cmd, c.call.args.all)
	c.suspend()
	if c.restricted() {
		c.reviewBlock(c.state.user) // the rules may have changed before the wait could be seen
	}
}

// endBlock cleans up after a command that blocked, and answers it if it was cut short.
func (c *client) endBlock(err error) error {
	b := c.block
	c.block = block{}
	if b.stopTimer != nil {
		b.stopTimer()
	}
	b.cancel(nil)
	c.wake()
	if !errors.Is(err, context.Canceled) && !errors.Is(err, context.Cause(b.ctx)) {
		return err
	}
	switch cause, refused := errors.AsType[refusal](context.Cause(b.ctx)); {
	case cause == errTimedOut:
		c.call.reply.NullArray()
	case refused:
		return cause
	}
	return nil
}

// suspend prepares for a long wait: earlier replies are sent, pushes flow, and the loss of the peer ends c.ctx.
func (c *client) suspend() {
	c.state.blocked = true
	c.flush()
	if c.closing {
		c.cancel()
	}
	limit := maxStash
	if c.state.user == nil {
		limit = maxGuestStash
	}
	c.in.watch(&c.server.goroutines, limit, c.cancel)
}

// wake undoes suspend.
func (c *client) wake() {
	c.in.unwatch()
	c.state.blocked, c.state.block = false, block{}
	c.closing = c.closing || c.ctx.Err() != nil
	c.resume()
	c.settle()
	c.woken.Store(false)
}

// view returns the client as others see it. It stops counting as blocked with the very command or tick of the clock
// that releases it, as in Redis. The caller holds the server's lock.
func (c *client) view() clientView {
	v := clientView{c, c.shown}
	if ctx := v.block.ctx; ctx != nil && (c.woken.Load() || ctx.Err() != nil) {
		v.blocked, v.block = false, block{}
	}
	return v
}

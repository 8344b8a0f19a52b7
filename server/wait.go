package server

import (
	"context"
	"errors"
	"math"
	"time"
)

var waitCommands = []command{
	{name: "wait", arity: 3, flags: flagBlocking, acl: aclConnection, tips: "request_policy:all_shards response_policy:agg_min",
		run: cmdWait, syntax: "numreplicas timeout", summary: "Waits for replicas to have this connection's writes."},
	{name: "waitaof", arity: 4, flags: flagBlocking, acl: aclConnection, tips: "request_policy:all_shards response_policy:agg_min",
		run: cmdWaitAOF, syntax: "numlocal numreplicas timeout", summary: "Waits for this connection's writes to be on disk."},
}

func cmdWait(c *call) error {
	replicas, timeout := c.args.int64(), c.args.timeoutMillis()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.int(0, c.awaitReplicas(replicas, timeout))
}

func cmdWaitAOF(c *call) error {
	local := c.args.int64In(0, 1, nil) == 1
	replicas, timeout := c.args.int64In(0, math.MaxInt64, errNegative), c.args.timeoutMillis()
	if err := c.args.end(); err != nil {
		return err
	}
	durable := c.server.store.DiskStats().Durable
	if local && !durable {
		return refusal("ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.")
	}
	synced := durable && !c.inTransaction()
	if synced {
		if err := c.server.store.Sync(); err != nil {
			return err
		}
	}
	if err := c.awaitReplicas(replicas, timeout); err != nil {
		return err
	}
	c.reply.Array(2)
	_ = c.reply.bool(synced, nil)
	return c.reply.int(0, nil)
}

// awaitReplicas waits for n replicas. The server has none, so it waits out the timeout, as Redis would.
func (c *call) awaitReplicas(n int64, timeout time.Duration) error {
	if n <= 0 || c.inTransaction() {
		return nil
	}
	ctx := c.wait(timeout)
	c.client.aboutToBlock()
	if <-ctx.Done(); errors.Is(context.Cause(ctx), errTimedOut) {
		return nil
	}
	return ctx.Err()
}

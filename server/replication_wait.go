package server

import (
	"context"
	"errors"
	"math"
	"net"
	"time"
)

var waitCommands = []command{
	{name: "wait", arity: 3, flags: flagBlocking, acl: aclConnection, tips: "request_policy:all_shards response_policy:agg_min",
		run: cmdWait, syntax: "numreplicas timeout", summary: "Waits for replicas to have this connection's writes."},
	{name: "waitaof", arity: 4, flags: flagBlocking, acl: aclConnection, tips: "request_policy:all_shards response_policy:agg_min",
		run: cmdWaitAOF, syntax: "numlocal numreplicas timeout", summary: "Waits for this connection's writes to be on disk."},
}

func cmdWait(c *call) error {
	if c.server.engine.Following() {
		return refusal("ERR WAIT cannot be used with replica instances.")
	}
	replicas, timeout := c.args.int64(), c.args.timeoutMillis()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.int(c.awaitReplicas(replicas, false, timeout))
}

func cmdWaitAOF(c *call) error {
	local := c.args.int64In(0, 1, nil) == 1
	replicas, timeout := c.args.int64In(0, math.MaxInt64, errNegative), c.args.timeoutMillis()
	if err := c.args.end(); err != nil {
		return err
	}
	if c.server.engine.Following() {
		return refusal("ERR WAITAOF cannot be used with replica instances.")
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
	count, err := c.awaitReplicas(replicas, true, timeout)
	if err != nil {
		return err
	}
	c.reply.Array(2)
	_ = c.reply.bool(synced, nil)
	return c.reply.int(count, nil)
}

// awaitReplicas returns how many followers have the writes so far, once n do or the timeout has passed.
func (c *call) awaitReplicas(n int64, onDisk bool, timeout time.Duration) (int, error) {
	if c.inTransaction() {
		h := c.server.replication.liveHistory()
		if h == nil {
			return 0, nil
		}
		return h.count(h.settled(), onDisk), nil
	}
	ctx := c.wait(timeout)
	count, err := c.server.awaitFollowers(ctx, n, onDisk, c.client.aboutToBlock)
	if errors.Is(context.Cause(ctx), errTimedOut) {
		err = nil
	}
	return count, err
}

// WaitFollowers returns once n followers have acknowledged every write to the store that returned before the call,
// as WAIT does. If ctx ends first, it returns that error.
func (s *Server) WaitFollowers(ctx context.Context, n int) error {
	_, err := s.awaitFollowers(ctx, int64(n), false, func() {})
	return err
}

// awaitFollowers calls aboutToBlock before each wait.
func (s *Server) awaitFollowers(ctx context.Context, n int64, onDisk bool, aboutToBlock func()) (count int, err error) {
	var counted *history
	var target int64
	for {
		acked := s.replication.acks.next()
		h := s.replication.liveHistory()
		if count = 0; h != nil {
			if h != counted { // the followers of a later history have the writes from their snapshots
				target = h.settle(ctx)
			}
			if count = h.count(target, onDisk); h != counted && int64(count) < n {
				h.askForAcks()
			}
			counted = h
		}
		if int64(count) >= n {
			return count, nil
		}
		aboutToBlock()
		select {
		case <-acked:
		case <-ctx.Done():
			return count, ctx.Err()
		case <-s.done:
			return count, net.ErrClosed
		}
	}
}

// count returns how many followers have applied the stream up to an offset, or have that on disk.
func (h *history) count(offset int64, onDisk bool) (n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range h.followers {
		if onDisk && f.synced >= offset || !onDisk && f.acked >= offset {
			n++
		}
	}
	return n
}

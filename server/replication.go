package server

import (
	"crypto/tls"
	"math"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ember/ember/internal/resp"
)

const (
	syncing   = flagAdmin | flagNoScript | flagNoAsyncLoading | flagNoMulti
	switching = flagAdmin | flagNoScript | flagStale | flagNoAsyncLoading
)

var replicationCommands = []command{
	{name: "replicaof", arity: 3, flags: switching,
		run: cmdReplicaOf, syntax: "<host port|NO ONE>", summary: "Makes the server follow a primary, or stop following."},
	{name: "slaveof", arity: 3, flags: switching,
		run: cmdReplicaOf, syntax: "<host port|NO ONE>", summary: "Is the old name of REPLICAOF."},
	{name: "role", arity: 1, flags: anyTime | flagNoScript | flagFast, acl: aclAdmin | aclDangerous,
		run: cmdRole, summary: "Tells the server's part in replication."},
	{name: "replconf", arity: -1, flags: anyTime | flagAdmin | flagNoScript | flagAllowBusy,
		run: cmdReplConf, summary: "Is how a follower describes itself and acknowledges the stream."},
	{name: "psync", arity: -3, flags: syncing,
		run: cmdPSync, syntax: "replicationid offset", summary: "Asks for the stream of writes, from an offset or a snapshot."},
	{name: "sync", arity: 1, flags: syncing,
		run: cmdSync, summary: "Asks for a snapshot and the stream of writes after it."},
}

// replication is the server's two parts: it can follow a primary, through a [Link] (link*.go), and be followed
// (follower*.go). The two meet only in the store: followers get its commits, whoever made them.
type replication struct {
	// These are held across calls to the store, so they are never taken inside a transaction.
	switching sync.Mutex // guards changes to link
	starting  sync.Mutex // guards the start of a history

	link    atomic.Pointer[Link]
	history atomic.Pointer[history]
	acks    signal // a follower has acknowledged something
}

// syncCounts are how often followers got a snapshot, resumed the stream, and asked to resume it in vain.
type syncCounts struct{ full, partial, refused int64 }

func (s *Server) countSync(count func(*syncCounts)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	count(&s.stats.syncs)
}

func (r *replication) liveHistory() *history {
	if h := r.history.Load(); h != nil && h.ended.Err() == nil {
		return h
	}
	return nil
}

func cmdReplicaOf(c *call) error {
	if c.server.node != nil {
		return refusal("ERR REPLICAOF not allowed in cluster mode.")
	}
	s := c.server
	if c.inTransaction() {
		return refusal("ERR Command not allowed inside a transaction")
	}
	if isWord(c.args.all[1], "NO") && isWord(c.args.all[2], "ONE") {
		switch {
		case !s.engine.Following():
			return c.reply.ok(nil)
		case s.dialOut == nil: // the link is the program's business
			return errNoDialer
		}
		return c.reply.ok(s.Promote())
	}
	host, port := c.args.address(), c.args.int64In(0, math.MaxUint16, refusal("ERR Invalid master port"))
	if err := c.args.end(); err != nil {
		return err
	}
	if s.dialOut == nil {
		return errNoDialer
	}
	addr := net.JoinHostPort(host, strconv.FormatInt(port, 10))
	if l := s.Link(); l != nil && s.engine.Following() && strings.EqualFold(l.addr, addr) && l.Status().State != LinkStopped {
		c.reply.Status("OK Already connected to specified master")
		return nil
	}
	_, err := s.follow(addr, func() Primary {
		config := s.config.Load()
		p := Primary{Addr: addr, User: config.primaryUser, Password: config.primaryPassword, Dial: s.dialOut}
		if config.primaryTLS {
			p.TLS = new(tls.Config)
		}
		return p
	})
	return c.reply.ok(err)
}

// relay passes the request on to the followers. Inside a transaction it is held, so that it comes after the commit.
func (c *call) relay() {
	if c.server.replication.history.Load() == nil {
		return
	}
	if c.held = resp.AppendCommand(c.held, c.args.all...); !c.inTransaction() {
		c.relayHeld()
	}
}

func (c *call) relayHeld() {
	if c.held == nil {
		return
	}
	if h := c.server.replication.liveHistory(); h != nil {
		h.relay(c.held)
	}
	c.held = nil
}

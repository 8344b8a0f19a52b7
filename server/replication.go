package server

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ember/ember/internal/resp"
)

// A server can follow a primary, through a [Link] (link*.go), and be followed (history.go, follower.go, dialect.go).
// The two meet only in the store: followers get its commits, whoever made them. This file has what shows both.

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

// replication is the server's part in replication.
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

// A signal wakes all who wait for the next of some event. The zero value is ready to use.
type signal struct {
	mu   sync.Mutex
	wait chan struct{}
}

func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wait == nil {
		s.wait = make(chan struct{})
	}
	return s.wait
}

func (s *signal) broadcast() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wait != nil {
		close(s.wait)
		s.wait = nil
	}
}

// randomID returns 40 hexadecimal digits.
func randomID() string { return randomHex(40) }

func randomHex(digits int) string {
	b := make([]byte, (digits+1)/2)
	_, _ = rand.Read(b) // it never fails
	return hex.EncodeToString(b)[:digits]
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

// A FollowerStatus describes a server that follows this one.
type FollowerStatus struct {
	// Addr is where it says that it listens.
	Addr string
	// Online is false while it is being sent a snapshot.
	Online bool
	// Offset is how much of the stream it has acknowledged, and Lag how much it has not, in bytes.
	Offset, Lag int64
	// LastHeard is when it last acknowledged anything, or else when it connected.
	LastHeard time.Time
}

// Followers returns the servers that follow this one.
func (s *Server) Followers() []FollowerStatus { return s.viewReplication().followers }

// A replicationView is what ROLE and INFO show.
type replicationView struct {
	following  bool
	primary    string // its address
	linkStatus LinkStatus
	id         string // of the stream that followers get, or else of the one that is followed
	start, end int64  // of the backlog
	recording  bool
	followers  []FollowerStatus
}

var errNoLink = errors.New("another server made the store follow; this one has no link")

func (s *Server) viewReplication() (v replicationView) {
	if v.following = s.engine.Following(); v.following {
		v.primary, v.linkStatus = "?", LinkStatus{State: LinkStopped, Since: s.started, Err: errNoLink, Offset: -1}
		if l := s.Link(); l != nil {
			v.primary = l.addr
			v.linkStatus, v.id = l.position()
		}
		v.end = max(0, v.linkStatus.Offset)
	}
	h := s.replication.liveHistory()
	if h == nil {
		return v
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	v.id, v.start, v.end, v.recording = h.id, h.log.Start(), h.log.End(), true
	for _, f := range h.followers {
		acked := min(max(f.acked, 0), v.end)
		v.followers = append(v.followers, FollowerStatus{f.address(), f.online, acked, v.end - acked, f.heard})
	}
	return v
}

// viewReplication first lets the stream take in the commits so far, so that a follower at its end has them all.
func (c *call) viewReplication() replicationView {
	if h := c.server.replication.liveHistory(); h != nil && !c.inTransaction() {
		h.settle(c.client.ctx)
	}
	return c.server.viewReplication()
}

// hostAndPort splits an address for display. One that a custom dialer understands may have no port.
func hostAndPort(addr string) (string, int64) {
	host, digits, _ := net.SplitHostPort(addr)
	port, _ := strconv.ParseInt(digits, 10, 64)
	return cmp.Or(host, addr), port
}

func (s *Server) role() string {
	if s.engine.Following() {
		return "replica"
	}
	return "master"
}

func cmdRole(c *call) error {
	v, r := c.viewReplication(), &c.reply
	if v.following {
		host, port := hostAndPort(v.primary)
		offset := v.linkStatus.Offset
		if v.linkStatus.State != LinkUp {
			offset = -1
		}
		r.Array(5)
		r.Bulk("slave")
		r.Bulk(host)
		r.Int(port)
		r.Bulk([...]string{LinkConnecting: "connect", LinkSyncing: "sync", LinkUp: "connected", LinkStopped: "none"}[v.linkStatus.State])
		r.Int(offset)
		return nil
	}
	r.Array(3)
	r.Bulk("master")
	r.Int(v.end)
	mark, n := r.Mark(), 0
	for _, f := range v.followers {
		if f.Online {
			host, port := hostAndPort(f.Addr)
			r.Strings([]string{host, strconv.FormatInt(port, 10), strconv.FormatInt(f.Offset, 10)})
			n++
		}
	}
	r.Insert(mark, resp.Array, n)
	return nil
}

func secondsSince(t time.Time) int64 { return int64(time.Since(t) / time.Second) }

func (r *report) replication() {
	v := &r.roles
	if v.following {
		r.link(v.primary, v.linkStatus)
	} else {
		r.add("role", "master")
	}
	r.add("connected_slaves", len(v.followers))
	for i, f := range v.followers {
		host, port := hostAndPort(f.Addr)
		state := "send_bulk"
		if f.Online {
			state = "online"
		}
		r.add("slave"+strconv.Itoa(i),
			fmt.Sprintf("ip=%s,port=%d,state=%s,offset=%d,lag=%d", host, port, state, f.Offset, secondsSince(f.LastHeard)))
	}
	r.add("master_replid", cmp.Or(v.id, r.runID()))
	r.add("master_repl_offset", v.end)
	r.add("repl_backlog_active", v.recording)
	r.add("repl_backlog_size", r.server.config.Load().backlogBytes)
	first, length := int64(0), int64(0)
	if v.recording {
		first, length = v.start+1, v.end-v.start
	}
	r.add("repl_backlog_first_byte_offset", first)
	r.add("repl_backlog_histlen", length)
}

func (r *report) link(addr string, status LinkStatus) {
	host, port := hostAndPort(addr)
	r.add("role", "slave")
	r.add("master_host", host)
	r.add("master_port", port)
	if status.State == LinkUp {
		r.add("master_link_status", "up")
		r.add("master_last_io_seconds_ago", secondsSince(status.LastHeard))
	} else {
		r.add("master_link_status", "down")
		r.add("master_last_io_seconds_ago", -1)
		r.add("master_link_down_since_seconds", secondsSince(status.Since))
	}
	r.add("master_link_state", status.State)
	if status.Err != nil {
		r.add("master_link_error", strings.Join(strings.Fields(status.Err.Error()), " "))
	}
	r.add("master_sync_in_progress", status.State == LinkSyncing)
	r.add("slave_repl_offset", max(0, status.Offset))
	r.add("slave_read_only", true)
}

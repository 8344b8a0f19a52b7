package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/ember/ember/internal/resp"
)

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

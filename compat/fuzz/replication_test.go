package fuzz

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
	"github.com/ember/ember/compat/reference"
	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/server"
)

var (
	linkSteps  = flag.Int("link.steps", 10_000, "how many steps to send through each replication link")
	linkSeed   = flag.Uint64("link.seed", 1, "the seed of those steps")
	linkGroups = flag.String("link.groups", "", "the grammars to draw them from, separated by commas; by default all")
)

// A node is one end of a replication link.
type node struct {
	probe.Server
	t     *testing.T
	addr  string
	admin *probe.Conn
}

func newNode(t *testing.T, s probe.Server, addr string) *node {
	admin, err := probe.Dial(s, 2)
	require.NoError(t, err)
	t.Cleanup(func() { admin.Close() })
	return &node{s, t, addr, admin}
}

func realNode(t *testing.T, p reference.Program) *node {
	s, err := reference.StartFrozen(p, "--repl-diskless-sync-delay", "0", "--hz", "100", "--repl-backlog-size", "16mb",
		"--repl-timeout", "1000000") // the clock jumps
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return newNode(t, s, s.Addr)
}

type emberServer struct {
	server *server.Server
	clock  *ember.ManualClock
}

func (s emberServer) Dial() (net.Conn, error) { return s.server.Dial(context.Background(), "", "") }

func (s emberServer) Advance(d time.Duration) error {
	s.clock.Advance(d)
	return nil
}

func emberNode(t *testing.T) *node {
	clock := ember.NewManualClock(time.Unix(probe.Epoch, 0))
	store := ember.New(ember.WithClock(clock))
	s := server.New(store, server.WithDialer(new(net.Dialer).DialContext), server.WithLogger(slog.New(slog.NewTextHandler(t.Output(), nil))))
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go s.Serve(l) //nolint:errcheck // it ends with Close
	t.Cleanup(func() {
		s.Close()
		store.Close()
	})
	return newNode(t, emberServer{s, clock}, l.Addr().String())
}

func (n *node) do(args ...string) resp.Value {
	replies, err := n.admin.Must(args)
	require.NoError(n.t, err)
	return replies[0]
}

func (n *node) info(field string) string {
	_, rest, _ := strings.Cut(n.do("INFO", "replication", "stats").Str, "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

func (n *node) count(field string) int64 {
	count, _ := strconv.ParseInt(n.info(field), 10, 64) // an absent field counts nothing
	return count
}

func (n *node) follow(primary *node) {
	host, port, err := net.SplitHostPort(primary.addr)
	require.NoError(n.t, err)
	n.do("REPLICAOF", "NO", "ONE")
	n.do("REPLICAOF", host, port)
}

func (n *node) catchUp(primary *node) {
	for deadline, target := time.Now().Add(30*time.Second), primary.count("master_repl_offset"); ; time.Sleep(time.Millisecond) {
		if n.info("master_link_status") == "up" && n.info("master_replid") == primary.info("master_replid") && n.count("slave_repl_offset") >= target {
			return
		}
		require.NotEqual(n.t, "stopped", n.info("master_link_state"), "the log says why")
		require.True(n.t, time.Now().Before(deadline), "the follower is stuck:\n%s", n.do("INFO", "replication").Str)
	}
}

// A pairing says which kinds of server a link has.
type pairing struct{ valkey, fromEmber bool }

// contents returns the keys, with streams described by what a link carries, and then the libraries.
func (n *node) contents(p pairing) []probe.Key {
	keys, err := n.admin.Contents()
	require.NoError(n.t, err)
	// A real server lists a hash whose fields have all expired.
	keys = slices.DeleteFunc(keys, func(k probe.Key) bool { return k.Type == "hash" && k.Fields == nil })
	uncarried := []string{
		"radix-tree-keys", "radix-tree-nodes",
		"seen-time", "active-time", "iids-added", "iids-duplicates", // no command sets these
		"pids-tracked", "iids-tracked", // each server forgets tokens when it likes
		"entries-read", "lag", // XGROUP SETID caps a count that has run past entries-added
	}
	if p.valkey {
		uncarried = append(uncarried, "idmp-duration", "idmp-maxsize", "nacked-count")
		// Valkey keeps the sign of a zero in a small sorted set.
		for i, k := range keys {
			if k.Type == "zset" {
				keys[i].Value = strings.ReplaceAll(k.Value, `"-0"`, `"0"`)
			}
		}
	}
	require.NoError(n.t, n.admin.AskAbout(keys, func(k probe.Key) []probe.Command {
		if k.Type != "stream" {
			return nil
		}
		return []probe.Command{{"XINFO", "STREAM", k.Name, "FULL", "COUNT", "0"}}
	}, func(k *probe.Key, replies []resp.Value) {
		// A real primary does not pass on a consumer that was made by a claim or a read which got nothing.
		for _, group := range probe.Field(replies[0], "groups").Elems {
			consumers := &group.Elems[len(group.Elems)-1].Elems
			*consumers = slices.DeleteFunc(*consumers, func(c resp.Value) bool { return !p.fromEmber && probe.Field(c, "pel-count").Int == 0 })
		}
		k.Value = without(replies[0], uncarried).String()
	}))
	libraries := n.do("FUNCTION", "LIST", "WITHCODE").Elems
	for _, library := range libraries {
		keys = append(keys, probe.Key{Type: "library", Value: probe.Field(library, "library_code").Str})
	}
	slices.SortFunc(keys[len(keys)-len(libraries):], func(a, b probe.Key) int { return strings.Compare(a.Value, b.Value) })
	return keys
}

func without(r resp.Value, fields []string) resp.Value {
	var kept []resp.Value
	for i := 0; i < len(r.Elems); i++ {
		if slices.Contains(fields, r.Elems[i].Str) {
			i++
		} else {
			kept = append(kept, without(r.Elems[i], fields))
		}
	}
	r.Elems = kept
	return r
}

// avoids reports whether a command is not sent.
func (p pairing) avoids(c probe.Command) bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(c, func(arg string) bool { return slices.Contains(words, strings.ToUpper(arg)) })
	}
	return subscribes(c) ||
		!p.fromEmber && (growsUnseen(c) || rereads(c) || has("XDELEX", "XACKDEL") && has("DELREF")) || // a real primary may not pass on what these change
		!p.fromEmber && has("MINID") && has("~") && has("DELREF", "ACKED") || // Redis passes on the wrong threshold
		p.valkey && !p.fromEmber && strings.HasPrefix(c.Name(), "H") && slices.ContainsFunc(c, tooLate) ||
		p.valkey && has("XNACK", "XCFGSET", "XIDMPRECORD", "IDMP", "IDMPAUTO") || // Valkey cannot hold the result, so its link ends
		p.fromEmber && has("XADD", "XTRIM") && has("ACKED") // it is sent as XDEL, which moves max-deleted-entry-id
}

// tooLate reports whether a word could give a field a deadline that Valkey takes, and Redis and Ember do not.
func tooLate(word string) bool {
	n, _ := strconv.ParseInt(word, 10, 64) // no number is no deadline
	return n > 10*probe.Epoch && n/1e9 != probe.Epoch/1e6
}

// rereads reports whether a command is an XREADGROUP that could deliver a consumer's pending entries again.
func rereads(c probe.Command) bool {
	streams := c[slices.IndexFunc(c, func(arg string) bool { return strings.EqualFold(arg, "STREAMS") })+1:]
	return c.Name() == "XREADGROUP" && slices.ContainsFunc(streams[len(streams)/2:], func(id string) bool { return id != ">" })
}

func TestReplicationConverges(t *testing.T) {
	for _, p := range []reference.Program{reference.Redis, reference.Valkey} {
		valkey := p == reference.Valkey
		t.Run("from "+string(p), func(t *testing.T) { replicate(t, realNode(t, p), emberNode(t), pairing{valkey, false}) })
		t.Run("to "+string(p), func(t *testing.T) { replicate(t, emberNode(t), realNode(t, p), pairing{valkey, true}) })
	}
	t.Run("between Embers", func(t *testing.T) { replicate(t, emberNode(t), emberNode(t), pairing{fromEmber: true}) })
}

// replicate writes to the primary, and compares the two at each jump of the clock. Between comparisons it now and then
// cuts the link, or starts it afresh.
func replicate(t *testing.T, primary, follower *node, p pairing) {
	common, grammars, err := loadGrammars(strings.FieldsFunc(*linkGroups, func(r rune) bool { return r == ',' }))
	require.NoError(t, err)
	steps := newGenerator(common, grammars, probe.Texts(primary.do("COMMAND", "LIST"))).steps(rand.New(rand.NewPCG(*linkSeed, 0)), *linkSteps)
	writer, err := probe.Dial(primary, 2)
	require.NoError(t, err)
	defer writer.Close()

	now := int64(probe.Epoch * 1000)
	var keys []probe.Key
	// In the millisecond of its deadline a key has expired for Ember, and not for Redis.
	due := func(k probe.Key) bool { return k.Deadline == now || slices.Contains(k.FieldDeadlines, now) }
	advance := func(d time.Duration) {
		for now += d.Milliseconds(); slices.ContainsFunc(keys, due); now++ {
			d += time.Millisecond
		}
		for _, n := range []*node{follower, primary} {
			require.NoError(t, n.Advance(d))
		}
		time.Sleep(2 * time.Millisecond) // Valkey reads the clock at most once a millisecond
	}
	var recent []string
	defer func() {
		if t.Failed() {
			t.Logf("since the last comparison:\n%s", strings.Join(recent, "\n"))
		}
	}()
	compare := func() {
		for keys = primary.contents(p); slices.ContainsFunc(keys, due); keys = primary.contents(p) {
			advance(0)
		}
		follower.catchUp(primary)
		err := differ(named("the contents"), probe.Describe(keys, false), probe.Describe(follower.contents(p), false))
		require.NoError(t, err)
		recent = nil
	}

	follower.follow(primary)
	follower.catchUp(primary)
	for i, s := range steps {
		switch period := len(steps) / 4; i % period {
		case period / 3:
			primary.do("CLIENT", "KILL", "TYPE", "replica")
		case period * 2 / 3:
			follower.follow(primary)
		}
		if s.advance > 0 {
			compare()
			advance(s.advance)
		} else if !s.has(p.avoids) {
			require.NoError(t, writer.Send(s.sent()...))
			for _, c := range s.sent() {
				reply, err := writer.Receive()
				require.NoError(t, err, c.String())
				recent = append(recent, fmt.Sprintf("%.300s => %.100s", c, reply))
			}
		}
	}
	compare()
	assert.GreaterOrEqual(t, primary.count("sync_full"), int64(5))
	assert.Positive(t, primary.count("sync_partial_ok"))
	assert.Equal(t, ":1", primary.do("WAIT", "1", "0").String())
}

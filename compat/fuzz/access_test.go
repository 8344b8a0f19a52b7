package fuzz

import (
	"context"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/compat/reference"
	"github.com/ember/ember/embertest"
	"github.com/ember/ember/internal/probe"
)

// These tests ask both servers whether they would allow the requests of every grammar, and run none of them.

// A pair is a connection to Redis and one to Ember.
type pair struct {
	t            *testing.T
	redis, ember *probe.Conn
	differing    map[string]bool // each command is reported once
}

// A dialer is a probe.Server whose clock is left alone.
type dialer struct {
	probe.Server
	dial func() (net.Conn, error)
}

func (d dialer) Dial() (net.Conn, error) { return d.dial() }

func newPair(t *testing.T, fake *embertest.Fake, redisArgs ...string) pair {
	process, err := reference.Start(reference.Redis, redisArgs...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, process.Close()) })
	connect := func(dial func() (net.Conn, error)) *probe.Conn {
		conn, err := probe.Dial(dialer{dial: dial}, 2)
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	inMemory := func() (net.Conn, error) { return fake.Dial(context.Background(), "", "") }
	return pair{t, connect(process.Dial), connect(inMemory), map[string]bool{}}
}

// agree sends a pipeline to both servers, and reports under a label if the replies differ.
func (p pair) agree(label string, commands ...probe.Command) {
	var replies [2][]string
	for i, conn := range []*probe.Conn{p.redis, p.ember} {
		require.NoError(p.t, conn.Send(commands...))
		for range commands {
			reply, err := conn.Receive()
			require.NoError(p.t, err)
			replies[i] = append(replies[i], reply.String())
		}
	}
	if !slices.Equal(replies[0], replies[1]) && !p.differing[label] {
		p.differing[label] = true
		p.t.Errorf("%.500v\nRedis: %.500q\nEmber: %.500q", commands, replies[0], replies[1])
	}
}

// requests returns a function that draws a request from any grammar.
func requests(t *testing.T, r *rand.Rand) func() probe.Command {
	common, grammars, err := loadGrammars(nil)
	require.NoError(t, err)
	g := newGenerator(common, grammars, nil)
	return func() probe.Command {
		for {
			commands := g.line(r)
			if c := commands[r.IntN(len(commands))]; !transacts(c) && !strings.Contains(strings.Join(c, ""), "\x00") && !miscounts(c) {
				return c
			}
		}
	}
}

// miscounts reports whether a request's number of keys is malformed. Both servers refuse
// it, but before that Redis reads the digits that it starts with, cuts them to 32 bits, and checks that many keys.
func miscounts(c probe.Command) bool {
	return slices.ContainsFunc(c[1:min(len(c), 3)], func(arg string) bool {
		n, err := strconv.Atoi(arg)
		return n != int(int32(n)) || strings.IndexAny(arg, " +0123456789") == 0 && (err != nil || strconv.Itoa(n) != arg)
	})
}

func ruleTerm(t *testing.T) term {
	g := grammar{words: builtinWords()}
	for _, line := range []string{
		`sign = 3: "+" | "-"`,
		`category = 'all all read write fast slow string list hash set sortedset stream keyspace pubsub dangerous blocking connection Geo'`,
		`command = 'get SET del xinfo xinfo|stream object|encoding client client|id select select|0 get|s1 get| nosuch a|b|c'`,
		`keys = (3: "~" | '%R~ %W~ %rw~ %R~ %W~ %~ %X~') + '* *1 *1 *2 [a-l]* [m-z]* s? none'`,
		`permission = 4: sign + "@" + category | 3: sign + command | 6: keys | "&" + 'a b * [a-c]' | 'allkeys resetkeys allchannels resetchannels allcommands nocommands'`,
		`rule = 12: permission | "(" + permission permission permission + ")" | 'on off nopass resetpass >a >b <a clearselectors reset junk ( #0'`,
		`ACL SETUSER 'u' ['reset'] ["+@all"] rule...`,
	} {
		require.NoError(t, g.add(line), line)
	}
	return g.lines[0].term
}

func TestRulesMatchRedis(t *testing.T) {
	p, r := newPair(t, embertest.New(t)), rand.New(rand.NewPCG(1, 1))
	rules, request := ruleTerm(t), requests(t, r)
	for range 1500 {
		p.agree("ACL", draw(rules, r)[0], probe.Command{"ACL", "LIST"}, probe.Command{"ACL", "GETUSER", "u"})
		for range 20 {
			c := request()
			p.agree(c.Name(), append(probe.Command{"ACL", "DRYRUN", "u"}, c...))
		}
	}
}

func TestClusterRefusesWhatRedisDoes(t *testing.T) {
	bus, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, bus.Close())
	p := newPair(t, embertest.New(t, embertest.WithCluster()),
		"--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(bus.Addr().(*net.TCPAddr).Port))
	_, err = p.redis.Must(strings.Fields("CLUSTER ADDSLOTSRANGE 0 16383"))
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		_, err := p.redis.Must(probe.Command{"GET", "k"})
		return err == nil
	}, 30*time.Second, 50*time.Millisecond)

	r := rand.New(rand.NewPCG(1, 1))
	request := requests(t, r)
	for range 15_000 {
		c := request()
		p.agree(c.Name(), probe.Command{"MULTI"}, c, probe.Command{"DISCARD"})
	}
	for range 2000 {
		key := make([]byte, r.IntN(10))
		for i := range key {
			key[i] = "{}{}ab\xff"[r.IntN(7)]
		}
		p.agree("KEYSLOT", probe.Command{"CLUSTER", "KEYSLOT", string(key)})
	}

	// These are refused only as they run.
	for _, c := range []string{
		"SELECT 0", "SELECT 1", "SELECT x", "MOVE a x", "SWAPDB 0 0", "COPY {a}1 {a}2 DB 1", "COPY {a}1 {a}2 DB 0", "REPLICAOF NO ONE",
		"SORT a BY x*", "SORT a BY nosort", "SORT {a}1 BY {a}* GET # GET {a}*->f GET a", "SORT_RO a GET x", "SORT a GET *{a}",
		"READONLY", "READWRITE", "ASKING", "CLUSTER LINKS", "CLUSTER REPLICAS x", "CLUSTER COUNTKEYSINSLOT 16384",
		"CLUSTER GETKEYSINSLOT 0 -1", "CLUSTER GETKEYSINSLOT x 1", "CONFIG GET databases", "CONFIG GET cluster-enabled", "WATCH a b",
	} {
		p.agree(c, strings.Fields(c))
	}
	for _, header := range []string{"", "#!lua\n", "#!lua flags=allow-cross-slot-keys\n", "#!lua flags=no-cluster\n"} {
		for _, body := range []string{"redis.call('get', 'b')", "redis.call('mget', 'a', 'b')", "redis.call('get', 'a') redis.call('get', 'b')"} {
			for _, keys := range []string{"0", "1 a", "1 b", "2 a b"} {
				eval := append(probe.Command{"EVAL", header + body}, strings.Fields(keys)...)
				p.agree(eval.String(), eval, probe.Command{"MULTI"}, probe.Command{"GET", "a"}, eval, probe.Command{"EXEC"})
			}
		}
	}
}

// Package migration moves data between Ember and the real servers, by file and key by key.
package migration

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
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

// A node is a running server of any kind.
type node struct {
	*probe.Conn
	t    *testing.T
	addr string
	dir  string
}

type tcp string

func (tcp) Advance(time.Duration) error { return errors.ErrUnsupported }

func (addr tcp) Dial() (net.Conn, error) { return net.Dial("tcp", string(addr)) }

func connect(t *testing.T, addr, dir string) node {
	conn, err := probe.Dial(tcp(addr), 2)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Close()) })
	return node{conn, t, addr, dir}
}

// startReal starts a real server from a file, which may be nil.
func startReal(t *testing.T, program reference.Program, file []byte) node {
	dir := t.TempDir()
	if file != nil {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "dump.rdb"), file, 0o600))
	}
	process, err := reference.Start(program, "--dir", dir, "--sanitize-dump-payload", "yes")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, process.Close()) })
	return connect(t, process.Addr, dir)
}

// startEmber starts Ember from a file, which may be nil.
func startEmber(t *testing.T, file []byte) (*ember.Store, node) {
	store := ember.New()
	if file != nil {
		_, err := store.ImportRDB(bytes.NewReader(file), ember.ImportOptions{})
		require.NoError(t, err)
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := server.New(store, server.WithDialer(new(net.Dialer).DialContext))
	go s.Serve(l) //nolint:errcheck // a failure shows as one to connect
	t.Cleanup(func() {
		assert.NoError(t, s.Close())
		assert.NoError(t, store.Close())
	})
	return store, connect(t, l.Addr().String(), "")
}

func (n node) do(args ...string) resp.Value {
	replies, err := n.Must(args)
	require.NoError(n.t, err)
	return replies[0]
}

func (n node) save() []byte {
	n.do("SAVE")
	file, err := os.ReadFile(filepath.Join(n.dir, "dump.rdb"))
	require.NoError(n.t, err)
	return file
}

func export(t *testing.T, store *ember.Store, target ember.RDBTarget) []byte {
	var file bytes.Buffer
	_, err := store.ExportRDB(&file, ember.ExportOptions{Target: target})
	require.NoError(t, err)
	return file.Bytes()
}

// fill runs the sample commands of the given names, and adds large values of each type.
func (n node) fill(scripts ...string) {
	var commands []probe.Command
	for _, name := range scripts {
		text, err := os.ReadFile(filepath.Join("..", "..", "internal", "transfer", "testdata", name+".redis"))
		require.NoError(n.t, err)
		for line := range strings.Lines(string(text)) {
			if !strings.HasPrefix(line, "#") {
				args, err := resp.Split(line)
				require.NoError(n.t, err)
				commands = append(commands, args)
			}
		}
		commands = append(commands, probe.Select(0))
	}
	for i := range 1500 {
		text, number := fmt.Sprintf("%0*d", i%90, i), fmt.Sprint((i-700)*i*i*i)
		commands = append(commands,
			probe.Command{"RPUSH", "big:list", text, number}, probe.Command{"SADD", "big:set", text},
			probe.Command{"ZADD", "big:zset", fmt.Sprint(i % 100), text}, probe.Command{"HSET", "big:hash", text, number},
			probe.Command{"XADD", "big:stream", fmt.Sprint(i/3+1, "-", i%3), fmt.Sprint("f", i%5/4), text, "n", number})
	}
	// These lie on both sides of the sizes at which an entry of a listpack changes its form.
	for _, size := range []int{63, 64, 125, 126, 4095, 4096, 16377, 16379, 2097145, 2097147} {
		text := strings.Repeat("x", size)
		commands = append(commands, probe.Command{"XADD", "big:stream", "900-*", "f", text, "g", "h"}, probe.Command{"RPUSH", "big:list", text})
	}
	commands = append(commands, probe.Command{"SETBIT", "big:bitmap", "9000000", "1"},
		probe.Command{"XTRIM", "big:stream", "MAXLEN", "1400"}, probe.Command{"XDEL", "big:stream", "100-1", "200-0"})
	for batch := range slices.Chunk(commands, 500) {
		_, err := n.Must(batch...)
		require.NoError(n.t, err)
	}
}

// contents describes every key. Of a stream it leaves out what the servers show differently, or only some of them.
func (n node) contents() []string {
	keys, err := n.Contents()
	require.NoError(n.t, err)
	for i, key := range keys {
		if key.Type == "stream" {
			n.do(probe.Select(key.DB)...)
			keys[i].Value = without(n.do("XINFO", "STREAM", key.Name, "FULL", "COUNT", "0"),
				"radix-tree-keys", "radix-tree-nodes", "active-time", "nacked-count", "recorded-first-entry-id",
				"idmp-duration", "idmp-maxsize", "pids-tracked", "iids-tracked", "iids-added", "iids-duplicates").String()
		}
	}
	n.do("SELECT", "0")
	return probe.Describe(keys, false)
}

func without(v resp.Value, fields ...string) resp.Value {
	var kept []resp.Value
	for i := 0; i < len(v.Elems); i++ {
		if slices.Contains(fields, v.Elems[i].Str) {
			i++
		} else {
			kept = append(kept, without(v.Elems[i], fields...))
		}
	}
	v.Elems = kept
	return v
}

func requireSame(t *testing.T, want, got []string) {
	t.Helper()
	require.Len(t, got, len(want))
	for i := range want {
		require.True(t, want[i] == got[i], "want %.2000s\ngot  %.2000s", want[i], got[i])
	}
}

const library = "#!lua name=sample\nredis.register_function('one', function() return 1 end)"

func targets() map[reference.Program]ember.RDBTarget {
	return map[reference.Program]ember.RDBTarget{reference.Redis: ember.TargetRedis74, reference.Valkey: ember.TargetValkey9}
}

func TestAFileCrossesToTheOtherServerAndBack(t *testing.T) {
	for _, route := range [][]reference.Program{{reference.Redis, reference.Valkey}, {reference.Valkey, reference.Redis}} {
		t.Run(string(route[0]), func(t *testing.T) {
			at := startReal(t, route[0], nil)
			at.fill("common", "fields")
			at.do("FUNCTION", "LOAD", library)
			want := at.contents()
			for _, next := range []reference.Program{route[1], route[0]} {
				store, inEmber := startEmber(t, at.save())
				requireSame(t, want, inEmber.contents())
				at = startReal(t, next, export(t, store, targets()[next]))
				requireSame(t, want, at.contents())
				assert.EqualValues(t, 1, at.do("FCALL", "one", "0").Int)
			}
		})
	}
}

func TestEveryServerLoadsTheDefaultExport(t *testing.T) {
	store, inEmber := startEmber(t, nil)
	inEmber.fill("common")
	file := export(t, store, ember.TargetAny)
	for program := range targets() {
		requireSame(t, inEmber.contents(), startReal(t, program, file).contents())
	}
}

func TestRedisGetsBackAllOfItsStreams(t *testing.T) {
	redis := startReal(t, reference.Redis, nil)
	redis.fill("common", "fields", "tokens")
	store, inEmber := startEmber(t, redis.save())
	_, err := store.ExportRDB(io.Discard, ember.ExportOptions{Target: ember.TargetRedis74})
	require.ErrorContains(t, err, "redis-8.8")
	again := startReal(t, reference.Redis, export(t, store, ember.TargetRedis88))
	for _, n := range []node{inEmber, again} {
		requireSame(t, redis.contents(), n.contents())
		for _, key := range []string{"stream", "tokens"} {
			info := func(n node) string {
				return probe.WithoutStreamInternals(n.do("XINFO", "STREAM", key, "FULL")).String()
			}
			assert.Equal(t, info(redis), info(n))
		}
	}
	assert.Equal(t, "4102444800000-1", again.do("XADD", "tokens", "IDMP", "producer", "message", "*", "a", "2").Str)
}

func (n node) migrateAll(to node, options ...string) {
	host, port, err := net.SplitHostPort(to.addr)
	require.NoError(n.t, err)
	for _, db := range []string{"15", "0"} {
		n.do("SELECT", db)
		keys := probe.Texts(n.do("KEYS", "*"))
		n.do(slices.Concat([]string{"MIGRATE", host, port, "", db, "20000"}, options, []string{"KEYS"}, keys)...)
	}
}

func TestKeysMigrateBothWays(t *testing.T) {
	for program, scripts := range map[reference.Program][]string{reference.Redis: {"common", "fields", "tokens"}, reference.Valkey: {"common"}} {
		t.Run(string(program), func(t *testing.T) {
			other := startReal(t, program, nil)
			other.fill(scripts...)
			other.do("PERSIST", "timed") // a TTL drifts on the way
			want := other.contents()
			_, inEmber := startEmber(t, nil)
			other.migrateAll(inEmber)
			requireSame(t, want, inEmber.contents())

			inEmber.migrateAll(other, "COPY")
			inEmber.do("EXPIRE", "timed", "1000")
			inEmber.migrateAll(other, "REPLACE")
			assert.Empty(t, inEmber.contents())
			assert.InDelta(t, 1_000_000, other.do("PTTL", "timed").Int, 30_000)
			other.do("PERSIST", "timed")
			requireSame(t, want, other.contents())
		})
	}
}

func TestLibrariesMoveBothWays(t *testing.T) {
	for program := range targets() {
		other := startReal(t, program, nil)
		_, inEmber := startEmber(t, nil)
		other.do("FUNCTION", "LOAD", library)
		inEmber.do("FUNCTION", "RESTORE", other.do("FUNCTION", "DUMP").Str)
		other.do("FUNCTION", "FLUSH")
		other.do("FUNCTION", "RESTORE", inEmber.do("FUNCTION", "DUMP").Str)
		assert.EqualValues(t, 1, inEmber.do("FCALL", "one", "0").Int)
		assert.EqualValues(t, 1, other.do("FCALL", "one", "0").Int)
	}
}

// An entry of a listpack with one of these lengths changed its form in Redis 8.8 and Valkey 9.1.
func TestAStreamWithAStringOfADisputedLength(t *testing.T) {
	for program, target := range map[reference.Program]ember.RDBTarget{reference.Redis: ember.TargetRedis88, reference.Valkey: ember.TargetValkey9} {
		other := startReal(t, program, nil)
		other.do("XADD", "k", "1-1", "a", strings.Repeat("x", 16378), "b", strings.Repeat("y", 2097146), "c", "z")
		store, inEmber := startEmber(t, other.save())
		requireSame(t, other.contents(), inEmber.contents())
		requireSame(t, other.contents(), startReal(t, program, export(t, store, target)).contents())
	}
}

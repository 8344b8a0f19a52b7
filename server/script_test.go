package server

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/resp"
)

const (
	spin        = `EVAL "redis.call('set', 'k', 'spinning') redis.call('rpush', 'list', 1) while true do end" 0`
	counterCode = `"#!lua name=counter\nredis.register_function('up', function(keys) return redis.call('incr', keys[1]) end)"`
)

// awaitBusy asks until it is told that a script is running. Asking sooner could leave it waiting for the store.
func awaitBusy(s *Server, p *peer) {
	require.Eventually(p.t, func() bool { return s.scripts.slow.Load() != nil }, patience, patience/30_000)
	require.Contains(p.t, p.do("GET k").Str, "BUSY Redis is busy running a script.")
}

func impatientPeers(t *testing.T, s *Server) (runner, other *peer) {
	runner, other = dial(t, s), dial(t, s)
	other.check("CONFIG SET lua-time-limit 1", "+OK")
	return runner, other
}

func TestKilledScriptIsUndone(t *testing.T) {
	s := newServer(t)
	runner, other := impatientPeers(t, s)
	runner.check("SET k before", "+OK")
	runner.send(spin)
	awaitBusy(s, other)
	require.Contains(t, other.do("FUNCTION KILL").Str, "only call SCRIPT KILL")
	require.Contains(t, other.do("SHUTDOWN").Str, "BUSY")
	require.Contains(t, other.do("WATCH k").Str, "BUSY")
	other.check("SCRIPT KILL", "+OK")
	other.check("MGET k list", `["before" $nil]`)
	require.Contains(t, runner.receive().Str, "ERR Script killed by user with SCRIPT KILL... script: ")
	other.check("SCRIPT KILL", "-NOTBUSY No scripts in execution right now.")
}

func TestKillingUndoesOnlyTheScriptOfATransaction(t *testing.T) {
	dir := t.TempDir()
	store, err := ember.Open(dir)
	require.NoError(t, err)
	s := serverFor(t, store)
	runner, other := impatientPeers(t, s)
	runner.send("MULTI", "SET k before", "RPUSH list a")
	runner.expect("+OK", "+QUEUED", "+QUEUED")
	runner.send(spin, "RPUSH list b", "EXEC")
	awaitBusy(s, other)
	other.check("SCRIPT KILL", "+OK")
	runner.expect("+QUEUED", "+QUEUED")
	require.Regexp(t, `^\[\+OK :1 -ERR Script killed.* :2\]$`, runner.receive().String())
	require.NoError(t, store.Close())

	store, err = ember.Open(dir)
	require.NoError(t, err)
	p := dial(t, serverFor(t, store))
	p.send("GET k", "LRANGE list 0 -1")
	p.expect(`"before"`, `["a" "b"]`)
}

func TestKillFunction(t *testing.T) {
	s := newServer(t)
	runner, other := impatientPeers(t, s)
	runner.check(`FUNCTION LOAD "#!lua name=a\nredis.register_function('spin', function() while true do end end)"`, `"a"`)
	runner.send("FCALL spin 0 x")
	awaitBusy(s, other)
	require.Contains(t, other.do("FUNCTION STATS").String(), `["running_script" ["name" "spin" "command" ["FCALL" "spin" "0" "x"] "duration_ms" :`)
	require.Contains(t, other.do("SCRIPT KILL").Str, "only call FUNCTION KILL")
	other.check("FUNCTION KILL", "+OK")
	require.Contains(t, runner.receive().Str, "killed")
}

func TestScriptDoesNotKeepCloseWaiting(t *testing.T) {
	for name, end := range map[string]func(*Server) error{
		"server": (*Server).Close,
		"store":  func(s *Server) error { return s.store.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			store, err := ember.Open(dir)
			require.NoError(t, err)
			s := serverFor(t, store)
			runner, other := impatientPeers(t, s)
			runner.send(spin)
			awaitBusy(s, other)
			require.NoError(t, end(s))
			require.NoError(t, store.Close())

			store, err = ember.Open(dir)
			require.NoError(t, err)
			dial(t, serverFor(t, store)).check("DBSIZE", ":0")
		})
	}
}

func TestGreedyScriptIsUndone(t *testing.T) {
	p := dial(t, newServer(t))
	require.Contains(t, p.do(`EVAL "redis.call('set', 'k', 1) return ('x'):rep(2^30)" 0`).Str, "was undone")
	p.check("EXISTS k", ":0")
}

// Each of these loops has short commands, and leaves the store no larger, yet holds more with every turn.
func TestAllThatAScriptHoldsUntilItsCommitCounts(t *testing.T) {
	for name, c := range map[string]struct {
		turns int
		call  string
	}{
		"stored results": {100, "'sort', 'list', 'by', 'nosort', 'store', 'out'"},
		"merged sketch":  {300, "'pfmerge', 'sketch'"},
		"moved elements": {100, "'lmove', 'list', 'list', 'left', 'right'"},
		"claims":         {200, "'xautoclaim', 'stream', 'g', 'c', 0, 0, 'justid'"},
		"messages":       {200, "'publish', 'channel', ('x'):rep(1e4)"},
		"tracked reads":  {20_000, "'get', 'k'"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.scripts.maxWrites = 1 << 20
			p := dialTracking(t, s, "")
			p.check("CONFIG SET hll-sparse-max-bytes 0", "+OK")
			p.check(`EVAL "redis.call('rpush', 'list', ('x'):rep(1e5)) redis.call('pfadd', 'sketch', 'a') `+
				`for i = 1, 100 do redis.call('xadd', 'stream', i, 'f', 'v') end redis.call('xgroup', 'create', 'stream', 'g', 0) `+
				`redis.call('xreadgroup', 'group', 'g', 'c', 'streams', 'stream', '>')" 0`, "_")
			if name == "messages" { // they are held only for followers
				dial(t, s).send("PSYNC ? -1")
				p.awaitInfo("connected_slaves", "1")
			}
			loop := fmt.Sprintf(`EVAL "redis.call('set', 'k', 1) for i = 1, %d do redis.call(%s) end" 0`, c.turns, c.call)
			require.Contains(t, p.do(loop).Str, "The script wrote more than")
			p.check("EXISTS k out", ":0")
		})
	}
}

func TestStatisticsKeepNoLongErrorOfAScript(t *testing.T) {
	p := dial(t, newServer(t))
	for _, text := range []string{"'alone'", "('x'):rep(31) .. ' y'", "('x'):rep(30) .. ' y'"} {
		p.do(`EVAL "return {err = ` + text + `}" 0`)
	}
	require.Equal(t, "count=2", p.info("errorstat_ERR"))
	require.Equal(t, "count=1", p.info("errorstat_"+strings.Repeat("x", 30)))
}

func TestPausingWritesLetsScriptsThatDeclareNoneRun(t *testing.T) {
	s := newServer(t)
	p, writer := dial(t, s), dial(t, s)
	const source = `"#!lua flags=no-writes\nreturn 1"`
	p.check(`FUNCTION LOAD "#!lua name=a\nredis.register_function{function_name='one', callback=function() return 1 end, flags={'no-writes'}}"`, `"a"`)
	p.check("CLIENT PAUSE 1000000 WRITE", "+OK")
	p.send("EVAL "+source+" 0", "EVALSHA "+p.do("SCRIPT LOAD "+source).Str+" 0", "FCALL one 0")
	p.expect(":1", ":1", ":1")

	writer.send(`EVAL "return 2" 0`)
	p.awaitInfo("blocked_clients", "1")
	p.check("CLIENT UNPAUSE", "+OK")
	writer.expect(":2")
}

func TestLibrariesGoWithTheData(t *testing.T) {
	dir := t.TempDir()
	store, err := ember.Open(dir)
	require.NoError(t, err)
	early, err := store.Replicate()
	require.NoError(t, err)
	feed, err := store.Changes(ember.FeedOptions{})
	require.NoError(t, err)
	p := dial(t, serverFor(t, store))
	p.check(`FUNCTION LOAD "#!lua name=gone\nredis.register_function('gone', function() end)"`, `"gone"`)
	p.check("FUNCTION LOAD "+counterCode, `"counter"`)
	require.NoError(t, store.Snapshot())
	p.check("FUNCTION DELETE gone", "+OK")

	copied := dial(t, newServer(t))
	for range 3 {
		commit, err := feed.Next(t.Context())
		require.NoError(t, err)
		for _, command := range commit.Commands() {
			require.NotEqual(t, resp.Error, copied.do(resp.Join(command.Args...)).Kind)
		}
	}
	require.NoError(t, early.Wait(t.Context()))
	promoted, err := early.Promote()
	require.NoError(t, err)
	fork, err := store.Fork()
	require.NoError(t, err)
	require.NoError(t, store.Close())
	reopened, err := ember.Open(dir)
	require.NoError(t, err)

	for _, p := range []*peer{copied, dial(t, serverFor(t, promoted)), dial(t, serverFor(t, fork)), dial(t, serverFor(t, reopened))} {
		p.check("FCALL up 1 n", ":1")
		p.check("FCALL gone 0", "-ERR Function not found")
	}
}

func TestServersOfOneStoreShareLibraries(t *testing.T) {
	s := newServer(t)
	first, second := dial(t, s), dial(t, serverFor(t, s.store))
	first.check("FUNCTION LOAD "+counterCode, `"counter"`)
	second.check("FCALL up 1 n", ":1")
	first.check("FUNCTION LOAD REPLACE "+strings.Replace(counterCode, "incr", "decr", 1), `"counter"`)
	second.check("FCALL up 1 n", ":0")
}

func TestAFunctionOfTwoLibrariesIsRefused(t *testing.T) {
	from, to := newServer(t), newServer(t)
	dial(t, from).check("FUNCTION LOAD "+strings.NewReplacer("counter", "other", "incr", "decr", "'up'", "'UP'").Replace(counterCode), `"other"`)
	p := dial(t, to)
	p.check("FUNCTION LOAD "+counterCode, `"counter"`)

	var file bytes.Buffer
	_, err := from.store.ExportRDB(&file, ember.ExportOptions{})
	require.NoError(t, err)
	_, err = to.store.ImportRDB(&file, ember.ImportOptions{})
	require.NoError(t, err)

	p.check("FCALL up 1 n", "-ERR Function UP is in both of the libraries counter and other. Remove one with FUNCTION DELETE.")
	p.check("FUNCTION DELETE other", "+OK")
	p.check("FCALL up 1 n", ":1")
}

func TestOnlyEvaluatedScriptsAreEvicted(t *testing.T) {
	p := dial(t, newServer(t))
	loaded := p.do(`SCRIPT LOAD "return 'loaded'"`).Str
	for i := range maxEvaluated + 10 {
		p.check(fmt.Sprintf(`EVAL "return %d" 0`, i), fmt.Sprintf(":%d", i))
	}
	require.Equal(t, "501", p.info("number_of_cached_scripts"))
	p.check("EVALSHA "+loaded+" 0", `"loaded"`)
}

func TestMonitorShowsWhatAScriptCalls(t *testing.T) {
	s := newServer(t)
	monitor, p := dial(t, s), dial(t, s)
	monitor.check("MONITOR", "+OK")
	p.check(`EVAL "return redis.call('echo', 1)" 0`, `"1"`)
	require.Contains(t, monitor.receive().Str, `] "EVAL" `)
	require.Contains(t, monitor.receive().Str, `[0 lua] "echo" "1"`)
}

// Scripts in a pipeline share their locks, which must not show.
func TestPipelinedScriptsCommitOneByOne(t *testing.T) {
	s := newServer(t)
	p, waiter := dial(t, s), dial(t, s)
	feed, err := s.store.Changes(ember.FeedOptions{})
	require.NoError(t, err)
	waiter.send("BLPOP q 0")
	p.awaitInfo("blocked_clients", "1")

	push := "EVALSHA " + p.do(`SCRIPT LOAD "return redis.call('rpush', 'q', 'x')"`).Str + " 0"
	p.send(push, push, "EVALSHA none 0", push, "EVALSHA", push, "LLEN q", push)
	p.expect(":1", ":1", "-"+string(errNoScript), ":2", "-ERR wrong number of arguments for 'evalsha' command", ":3", ":3", ":4")
	waiter.expect(`["q" "x"]`)
	for seq := range uint64(5) {
		commit, err := feed.Next(t.Context())
		require.NoError(t, err)
		require.Equal(t, seq+1, commit.Seq)
	}
}

func TestPipelinedScriptsLetTheStoreEvict(t *testing.T) {
	p := dial(t, serverFor(t, ember.New(ember.WithMaxMemory(1<<20, ember.AllKeysLRU))))
	sha := p.do(`SCRIPT LOAD "return redis.call('set', KEYS[1], ('x'):rep(1e5))"`).Str
	requests := make([]string, 100)
	for i := range requests {
		requests[i] = fmt.Sprintf("EVALSHA %s 1 k%d", sha, i)
	}
	p.send(requests...)
	p.expect(slices.Repeat([]string{"+OK"}, len(requests))...)
	require.Less(t, p.do("DBSIZE").Int, int64(11))
}

func TestReadOnlyScriptsInTransactionsTakeTurns(t *testing.T) {
	s := newServer(t)
	peers := []*peer{dial(t, s), dial(t, s), dial(t, s)}
	for i, p := range peers {
		p.send("MULTI", fmt.Sprintf(`EVAL_RO "for i = 1, 1e5 do end return ARGV[1]" 0 %d`, i), "EXEC")
	}
	for i, p := range peers {
		p.expect("+OK", "+QUEUED", fmt.Sprintf(`["%d"]`, i))
	}
}

func BenchmarkPipelinedLockRelease(b *testing.B) {
	const depth = 64
	p := dial(b, newServer(b))
	sha := p.do(`SCRIPT LOAD "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) else return 0 end"`).Str
	var requests []byte
	for i := range depth {
		requests = resp.AppendCommand(requests, "EVALSHA", sha, "1", fmt.Sprint("lock:", i), "token")
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if i%depth == 0 {
			_, err := p.Write(requests)
			require.NoError(b, err)
		}
		if _, err := p.replies.Read(); err != nil {
			b.Fatal(err)
		}
	}
}

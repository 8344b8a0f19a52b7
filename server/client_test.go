package server

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/internal/serveropt"
)

func TestPassword(t *testing.T) {
	const noAuth = "-NOAUTH Authentication required."
	s := newServer(t, WithPassword("secret"))
	p := dial(t, s)
	p.check("GET k", noAuth)
	assert.Contains(t, p.do("HELLO 3").Str, "NOAUTH HELLO must")
	for _, wrong := range []string{"AUTH secre", `AUTH ""`, "AUTH other secret", "HELLO 3 AUTH default x"} {
		p.check(wrong, "-WRONGPASS invalid username-password pair or user is disabled.")
	}
	p.check("GET k", noAuth)
	// The low limits end with the command before, even in one pipeline.
	p.send("AUTH secret", "SET k "+strings.Repeat("v", 20_000), "RESET", "GET k")
	p.expect("+OK", "+OK", "+RESET", noAuth)
	p.check("SET k "+strings.Repeat("v", 20_000), "-ERR Protocol error: unauthenticated bulk length")
	p.expectClosed()

	p = dial(t, s)
	p.check("HELLO 3 AUTH default secret SETNAME me",
		`%["server" "redis" "version" "8.8.0" "proto" :3 "id" :2 "mode" "standalone" "role" "master" "modules" []]`)
	p.check("CLIENT GETNAME", `"me"`)
	p.check(`CONFIG SET requirepass ""`, "+OK")
	dial(t, s).check("PING", "+PONG")
}

func TestPasswordsAreNeverShown(t *testing.T) {
	s := newServer(t)
	monitor, p := dial(t, s), dial(t, s)
	monitor.check("MONITOR", "+OK")
	p.check("CONFIG SET slowlog-log-slower-than 0", "+OK")
	for _, line := range []string{"CONFIG SET maxclients 9 RequirePass hunter2", "CONFIG SET masterauth hunter2", "AUTH hunter2",
		"AUTH a b hunter2", "HELLO 2 auth default hunter2", "HELLO 9 AUTH default hunter2", "HELLO 2 AUTH hunter2"} {
		p.do(line)
	}
	log := p.do("SLOWLOG GET -1")
	assert.Len(t, log.Elems, 8)
	assert.NotContains(t, log.String(), "hunter2")
	for range 5 {
		line := monitor.receive().Str
		assert.Contains(t, line, "(redacted)")
		assert.NotContains(t, line, "hunter2")
	}
}

func TestMonitor(t *testing.T) {
	s := serverFor(t, ember.New(ember.WithClock(ember.NewManualClock(time.Unix(1000, 5000)))))
	monitor, p := dial(t, s), dial(t, s)
	monitor.check("MONITOR", "+OK")
	p.send("SELECT 1", "MULTI", `set k "a\n\xff"`, "EXEC", "CONFIG GET x", "BLPOP q 0")
	for _, want := range []string{`"SELECT" "1"`, `"MULTI"`, `"set" "k" "a\n\xff"`, `"EXEC"`, `"BLPOP" "q" "0"`} {
		monitor.expect("+1000.000005 [1 memory:2] " + want)
	}
	monitor.check("GET k", "-ERR Replica can't interact with the keyspace")
	monitor.check("RESET", "+RESET")
	monitor.check("GET k", "$nil")
}

func TestSlowlog(t *testing.T) {
	p := dial(t, newServer(t))
	p.check("CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 2", "+OK")
	p.do("CLIENT SETNAME me")
	p.do("ECHO " + strings.Repeat("x", 130))
	p.do("DEL" + strings.Repeat(" k", 40))
	log := p.do("SLOWLOG GET").Elems
	require.Len(t, log, 2)
	assert.Equal(t, `["DEL"`+strings.Repeat(` "k"`, 30)+` "... (10 more arguments)"]`, log[0].Elems[3].String())
	assert.Equal(t, strings.Repeat("x", 128)+"... (2 more bytes)", log[1].Elems[3].Elems[1].Str)
	assert.Equal(t, `:2 "me"`, fmt.Sprint(log[1].Elems[0], log[1].Elems[5]))
	p.send("CONFIG SET slowlog-log-slower-than -1", "SLOWLOG RESET", "SLOWLOG LEN")
	p.expect("+OK", "+OK", ":0")
}

func TestBlockingTimesOutOnTheStoresClock(t *testing.T) {
	clock := ember.NewManualClock(time.Unix(1000, 0))
	s := serverFor(t, ember.New(ember.WithClock(clock)))
	waiter, p := dial(t, s), dial(t, s)
	for request, want := range map[string]string{"BLPOP q 0.07": "*nil", "WAIT 1 70": ":0"} {
		waiter.send(request)
		p.awaitInfo("blocked_clients", "1")
		clock.Advance(69 * time.Millisecond)
		assert.Equal(t, "1", p.info("blocked_clients"))
		clock.Advance(time.Millisecond)
		assert.Equal(t, "0", p.info("blocked_clients"))
		waiter.expect(want)
	}
}

func TestUnblock(t *testing.T) {
	s := newServer(t)
	waiter, p := dial(t, s), dial(t, s)
	for _, c := range []struct{ release, reply, want string }{
		{"CLIENT UNBLOCK 1", ":1", "*nil"},
		{"CLIENT UNBLOCK 1 ERROR", ":1", "-UNBLOCKED client unblocked via CLIENT UNBLOCK"},
		{"RPUSH q job", ":1", `["q" "job"]`},
	} {
		waiter.send("BLPOP q 0")
		p.awaitInfo("blocked_clients", "1")
		p.send(c.release, "CLIENT UNBLOCK 1", "INFO clients")
		p.expect(c.reply, ":0")
		assert.Contains(t, p.receive().Str, "blocked_clients:0")
		waiter.expect(c.want)
	}
}

func TestPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		writer, p := dial(t, s), dial(t, s)
		start := time.Now()
		p.check("CLIENT PAUSE 5000 WRITE", "+OK")
		writer.send("SET k v")
		time.Sleep(time.Second)
		p.check("GET k", "$nil")
		p.check("CLIENT PAUSE 1000 ALL", "+OK") // stricter, but no shorter
		p.check("PING", "+PONG")
		writer.expect("+OK")
		assert.Equal(t, 5*time.Second, time.Since(start))

		p.check("CLIENT PAUSE 5000 WRITE", "+OK")
		writer.send("DEL k")
		synctest.Wait()
		p.check("CLIENT UNPAUSE", "+OK")
		writer.expect(":1")
		assert.Equal(t, 5*time.Second, time.Since(start))
	})
}

func TestClientReply(t *testing.T) {
	p := dial(t, newServer(t))
	p.send("CLIENT REPLY SKIP", "ECHO a", "ECHO b", "CLIENT REPLY OFF", "NOSUCH", "UNSUBSCRIBE", "CLIENT REPLY SKIP",
		"CLIENT REPLY ON", "CLIENT REPLY SKIP", "CLIENT REPLY SKIP", "ECHO c", "ECHO d")
	p.expect(`"b"`, `["unsubscribe" $nil :0]`, "+OK", `"d"`)
}

func TestClientListAndKill(t *testing.T) {
	s := newServer(t)
	subscriber, busy, p := dial(t, s), dial(t, s), dial(t, s)
	subscriber.do("SUBSCRIBE c")
	busy.send("CLIENT SETNAME busy", "SELECT 4", "WATCH k", "MULTI", "PING")
	busy.expect("+OK", "+OK", "+OK", "+OK", "+QUEUED")
	assert.Regexp(t, `^id=1 addr=memory:1 .* flags=P db=0 sub=1 .* cmd=subscribe .*\n$`, p.do("CLIENT LIST TYPE pubsub").Str)
	assert.Regexp(t, `^id=2 .* name=busy .* flags=x db=4 .* multi=1 watch=1 .*\n$`, p.do("CLIENT LIST ID 2 9").Str)

	p.check("CLIENT KILL TYPE normal ID 1", ":0")
	p.check("CLIENT KILL memory:1", "+OK")
	subscriber.expectClosed()
	p.check("CLIENT KILL USER default", ":1")
	busy.expectClosed()
	p.check("CLIENT KILL LADDR memory:0 SKIPME no", ":1")
	p.expectClosed()
}

func TestWatchSeesTheTypedAPI(t *testing.T) {
	s := newServer(t)
	p := dial(t, s)
	for outcome, want := range map[error]string{nil: "*nil", ember.ErrInvalid: "[]"} {
		p.check("WATCH k", "+OK")
		require.Equal(t, outcome, s.store.Update(func(tx *ember.Tx) error {
			require.NoError(t, tx.Set("k", "v"))
			return outcome
		}))
		p.send("MULTI", "EXEC")
		p.expect("+OK", want)
	}
}

func TestWatchLosesNoUpdate(t *testing.T) {
	s := newServer(t)
	require.NoError(t, s.store.Set("n", ""))
	var workers sync.WaitGroup
	for range 4 {
		p := dial(t, s)
		workers.Go(func() {
			for done := 0; done < 200; {
				p.check("WATCH n", "+OK")
				p.send("MULTI", "SET n x"+p.do("GET n").Str, "EXEC")
				p.expect("+OK", "+QUEUED")
				done += len(p.receive().Elems)
			}
		})
	}
	workers.Wait()
	dial(t, s).check("STRLEN n", ":800")
}

func TestPubSubReachesTheTypedAPI(t *testing.T) {
	s := newServer(t)
	typed, err := s.store.PSubscribe("n*")
	require.NoError(t, err)
	p := dial(t, s)
	p.do("HELLO 3")
	p.check("SUBSCRIBE news", `>["subscribe" "news" :1]`)
	p.send("PUBLISH news one", "PING")
	p.expect(":2", `>["message" "news" "one"]`, "+PONG")

	_, err = s.store.Publish("news", "two")
	require.NoError(t, err)
	p.expect(`>["message" "news" "two"]`)
	m, err := typed.Next(t.Context())
	require.NoError(t, err)
	assert.Equal(t, ember.Message{Channel: "news", Payload: "one", Pattern: "n*"}, m)
}

func TestMessagesLieBetweenTheConfirmations(t *testing.T) {
	s := newServer(t)
	p := dial(t, s)
	var publisher sync.WaitGroup
	publisher.Go(func() {
		for range 20_000 {
			_, _ = s.store.Publish("c", "m")
		}
	})
	for range 300 {
		p.check("SUBSCRIBE c", `["subscribe" "c" :1]`)
		for v := p.do("UNSUBSCRIBE"); v.Elems[0].Str != "unsubscribe"; {
			v = p.receive()
		}
		p.check("PING", "+PONG")
	}
	publisher.Wait()
}

func TestHook(t *testing.T) {
	var seen []string
	s := newServer(t, func(o *serveropt.Options) {
		o.Hook = func(c serveropt.Command) serveropt.Verdict {
			seen = append(seen, c.Name+": "+resp.Join(c.KeysOf(c.Args)...))
			return map[string]serveropt.Verdict{
				"fail": {Error: "OOM injected"}, "drop": {Drop: true}, "lose": {LoseReply: true},
				"slow": {Wait: func(ctx context.Context) { <-ctx.Done() }},
			}[c.Args[1]]
		}
	})
	for _, key := range []string{"drop", "lose", "slow"} {
		p := dial(t, s)
		p.send("SET fail 1", "SET "+key+" 1")
		p.expect("-OOM injected")
		if key == "slow" {
			require.NoError(t, s.Close())
		}
		p.expectClosed()
	}
	found, err := s.store.MGet("fail", "drop", "lose", "slow")
	require.NoError(t, err)
	assert.Equal(t, []ember.Optional[string]{{}, {}, {Value: "1", Found: true}, {}}, found)
	assert.Equal(t, []string{"set: fail", "set: drop"}, seen[:2])
}

func TestTransactionIsRefusedWholeWhenMemoryIsShort(t *testing.T) {
	const oom = "OOM command not allowed when used memory > 'maxmemory'."
	s := newServer(t)
	p, admin := dial(t, s), dial(t, s)
	p.send("SET old 1", "MULTI", "DEL old", "SET new 1")
	p.expect("+OK", "+OK", "+QUEUED", "+QUEUED")
	admin.check("CONFIG SET maxmemory 1", "+OK")
	p.check("EXEC", "-EXECABORT Transaction discarded because of: "+oom)
	p.send("MULTI", "DEL old", "SET new 1", "EXEC", "GET old")
	p.expect("+OK", "+QUEUED", "-"+oom, "-EXECABORT Transaction discarded because of previous errors.", `"1"`)
}

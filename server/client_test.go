package server

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/internal/serveropt"
)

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

func TestHook(t *testing.T) {
	var seen []string
	s := newServer(t, func(o *serveropt.Options) {
		o.Hook = func(c serveropt.Command) serveropt.Verdict {
			seen = append(seen, c.Args[0]+": "+resp.Join(c.KeysOf(c.Args)...))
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
	assert.Equal(t, []string{"SET: fail", "SET: drop"}, seen[:2])
}

package server

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASmallRequestCannotBuildAnEndlessReply(t *testing.T) {
	s := newServer(t)
	value := strings.Repeat("v", 1<<20)
	require.NoError(t, s.store.Set("k", value))
	p := dial(t, s)
	p.check("CONFIG SET client-output-buffer-limit 'normal 2mb 0 0'", "+OK")
	assert.Len(t, p.do("MGET k k").Elems, 2)
	p.check("CLIENT SETNAME "+value, "+OK")
	for _, request := range []string{
		"CLIENT LIST ID 1 1 1",
		"MGET k k k",
		"COMMAND DOCS" + strings.Repeat(" client", 2000),
		`EVAL "local v = redis.call('GET', 'k') return {v, v, v}" 0`,
	} {
		assert.True(t, p.do(request).Str == string(errReplyTooLarge), request[:10])
	}

	p.send("MULTI", "GET k", "GET k", "GET k", "INCR n", "EXEC")
	p.expect("+OK", "+QUEUED", "+QUEUED", "+QUEUED", "+QUEUED")
	replies := p.receive().Elems
	require.Len(t, replies, 4)
	assert.True(t, replies[1].Str == value && replies[2].Str == string(errReplyTooLarge))
	assert.Equal(t, ":1", replies[3].String())

	p.check("CONFIG SET client-output-buffer-limit 'normal 0 0 0'", "+OK")
	assert.Len(t, p.do("MGET k k k").Elems, 3)
}

func TestIdleClientsTimeOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		idle, busy, blocked, subscriber, monitor := dial(t, s), dial(t, s), dial(t, s), dial(t, s), dial(t, s)
		blocked.send("BLPOP q 0")
		subscriber.do("SUBSCRIBE news")
		monitor.check("MONITOR", "+OK")
		busy.check("CONFIG SET timeout 3", "+OK")
		for _, connected := range []string{"5", "4", "4"} {
			time.Sleep(2 * time.Second)
			assert.Equal(t, connected, busy.info("connected_clients"))
		}
		idle.expectClosed()

		busy.check("CONFIG SET timeout 0", "+OK")
		time.Sleep(10 * time.Second)
		busy.check("CONFIG SET timeout 1000", "+OK") // Close must stop the timer
	})
}

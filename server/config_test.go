package server

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
)

func TestSettingsThatToolsAskFor(t *testing.T) {
	dir := t.TempDir()
	store, err := ember.Open(dir)
	require.NoError(t, err)
	p := dial(t, serverFor(t, store))
	assert.Equal(t, dir, p.do("CONFIG GET dir").Elems[1].Str)
	p.check("CONFIG SET hz 100 lazyfree-lazy-user-del yes stop-writes-on-bgsave-error no list-compress-depth 0", "+OK")
	p.check("CONFIG GET hz lazyfree-lazy-user-del port", `["hz" "100" "lazyfree-lazy-user-del" "yes" "port" "0"]`)
	p.send("CONFIG SET hz 0", "CONFIG GET hz", "CONFIG SET hz 1000", "CONFIG GET hz")
	p.expect("+OK", `["hz" "1"]`, "+OK", `["hz" "500"]`)
	for _, unbuilt := range []string{"dir /", "min-replicas-to-write 1", "appendfsync no", "lazyfree-lazy-expire yes", "lazyfree-lazy-eviction yes"} {
		assert.Contains(t, p.do("CONFIG SET "+unbuilt).Str, "can't set immutable config")
	}
}

func TestConfigSetWorksOnceTheLogHasFailed(t *testing.T) {
	withSlowLog(t, func(t *testing.T, s *Server, log *slowLog) {
		log.broken.Store(true)
		require.Error(t, s.store.Set("k", "v"))
		p := dial(t, s)
		p.check("CONFIG SET maxclients 5", "+OK")
		p.check("EVAL \"return redis.call('GET', 'k')\" 0", `"v"`)
		p.check("PING", "+PONG")
	})
}

package server

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
)

func TestInfoCounts(t *testing.T) {
	s := newServer(t)
	other, p := dial(t, s), dial(t, s)
	other.do("GET forgotten")
	p.check("CONFIG RESETSTAT", "+OK")
	for _, line := range []string{"SET a 1", "SET b 1 EX 100", "RPUSH l x", "GET a", "GET none", "GET l", "GET"} {
		other.do(line)
	}
	assert.Equal(t, "7", p.info("total_commands_processed"), "RESETSTAT, and the six that ran")
	assert.Regexp(t, `^calls=3,usec=\d+,usec_per_call=\d+\.\d\d,rejected_calls=1,failed_calls=1$`, p.info("cmdstat_get"))
	for field, want := range map[string]string{
		"redis_version": "8.8.0", "connected_clients": "2", "keyspace_hits": "2", "keyspace_misses": "1",
		"maxmemory_policy":    "noeviction",
		"total_error_replies": "2", "errorstat_WRONGTYPE": "count=1", "db0": "keys=3,expires=1,avg_ttl=0", "aof_enabled": "0",
	} {
		assert.Equal(t, want, p.info(field), field)
	}
	assert.NotContains(t, p.do("INFO").Str, "cmdstat")
	p.check("INFO CLUSTER modules nosuch", `"# Modules\r\n\r\n# Cluster\r\ncluster_enabled:0\r\n"`)
}

func TestSaving(t *testing.T) {
	inMemory := dial(t, newServer(t))
	inMemory.send("BGSAVE", "WAITAOF 0 0 0", "WAITAOF 1 0 0")
	inMemory.expect("-ERR the store has no directory to save to", "[:0 :0]",
		"-ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.")

	store, err := ember.Open(t.TempDir())
	require.NoError(t, err)
	p := dial(t, serverFor(t, store))
	p.send("SET a 1", "SAVE", "SET b 1", "WAITAOF 1 0 0", "MULTI", "BGSAVE", "BGREWRITEAOF", "INFO nosuch", "EXEC")
	p.expect("+OK", "+OK", "+OK", "[:1 :0]", "+OK", "+QUEUED", "+QUEUED", "+QUEUED",
		`[+Background saving started -ERR Background append only file rewriting already in progress ""]`)
	p.awaitInfo("rdb_bgsave_in_progress", "0")
	assert.Equal(t, "2", p.info("rdb_saves"))
	assert.Equal(t, store.DiskStats().LastSnapshot.Unix(), p.do("LASTSAVE").Int)
	p.check("CONFIG GET append*", `["appendonly" "yes" "appendfsync" "always"]`)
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

package server

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

const crossSlot = "-" + string(errCrossSlot)

func TestClusterIsOneNode(t *testing.T) {
	p := dial(t, newServer(t, WithCluster()))
	id := p.do("CLUSTER MYID").Str
	assert.Len(t, id, 40)
	p.check("CLUSTER SLOTS", fmt.Sprintf(`[[:0 :16383 ["ember.invalid" :6379 %q []]]]`, id))
	p.check("CLUSTER NODES", fmt.Sprintf(`"%s ember.invalid:6379@0 myself,master - 0 0 0 connected 0-16383\n"`, id))
	p.check("CLUSTER REPLICAS "+id, "[]")
	assert.Contains(t, p.do("CLUSTER INFO").Str, "cluster_state:ok\r\n")
	assert.Equal(t, "1", p.info("cluster_enabled"))
	assert.Equal(t, "cluster", p.info("redis_mode"))
	assert.Contains(t, p.do("CLUSTER FLUSHSLOTS").Str, "is not supported")
	p.check("READONLY", "+OK")
	assert.Contains(t, p.do("CLIENT INFO").Str, " flags=r ")

	p.send("MSET {foo}2 x foo x {foo}1 x", "SET bar x", "CLUSTER COUNTKEYSINSLOT 12182", "CLUSTER GETKEYSINSLOT 12182 2")
	p.expect("+OK", "+OK", ":3", `["foo" "{foo}1"]`)
}

func TestClusterRefusesToCrossSlots(t *testing.T) {
	p := dial(t, newServer(t, WithCluster()))
	p.check("MSET a 1 b 2", crossSlot)
	p.send("MULTI", "SET a 1", "SET b 1", "EXEC", "EXEC", "DBSIZE")
	p.expect("+OK", "+QUEUED", "+QUEUED", crossSlot, "-ERR EXEC without MULTI", ":0")
	p.send("MULTI", "SET {a}1 1", "PING", "SET {a}2 1", "EXEC")
	p.expect("+OK", "+QUEUED", "+QUEUED", "+QUEUED", "[+OK +PONG +OK]")
	p.check("SELECT 1", "-ERR SELECT is not allowed in cluster mode")
}

func TestClusterKeepsScriptsToTheirSlot(t *testing.T) {
	p := dial(t, newServer(t, WithCluster()))
	p.check(`EVAL "return 1" 2 a b`, crossSlot)
	p.check(`EVAL "return redis.pcall('get', 'b')" 1 a`, "$nil")
	p.check(`EVAL "#!lua\nreturn redis.pcall('get', 'b')" 1 a`, "-ERR Script attempted to access keys that do not hash to the same slot")
	p.check(`EVAL "#!lua\nreturn redis.pcall('get', 'b')" 0`, "$nil")
	p.check(`EVAL "#!lua flags=no-cluster\nreturn 1" 0`, "-ERR Can not run script on cluster, 'no-cluster' flag is set.")
}

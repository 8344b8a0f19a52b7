package server

import (
	"context"
	"net"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMigrateDialsOnlyWhereAllowed(t *testing.T) {
	p := dial(t, newServer(t))
	p.check("SET k v", "+OK")
	p.check("MIGRATE target 1 k 0 1000", "-"+string(errNoDialer))
	p.check("GET k", `"v"`)
}

func TestMigrateDeletesOnlyWhatTheTargetTook(t *testing.T) {
	target := newServer(t, WithPassword("secret"))
	var dials atomic.Int32
	p := dial(t, newServer(t, WithDialer(func(ctx context.Context, network, addr string) (net.Conn, error) {
		dials.Add(1)
		return target.Dial(ctx, network, addr)
	})))
	there := dial(t, target)
	there.send("AUTH secret", "SELECT 2", "SET b theirs")
	there.expect("+OK", "+OK", "+OK")
	p.check("MSET a 1 b 2 c 3 d 4", "+OK")

	const refused = "-ERR Target instance replied with error: "
	p.check("MIGRATE target 1 a 2 9000", refused+"NOAUTH Authentication required.")
	p.check("MIGRATE target 1 a 16 9000 AUTH secret", refused+"ERR DB index is out of range")
	p.check(`MIGRATE target 1 "" 2 9000 AUTH2 default secret KEYS a b absent c`, refused+"BUSYKEY Target key name already exists.")
	p.check("MGET a b c", `[$nil "2" $nil]`)
	there.check("MGET a b c", `["1" "theirs" "3"]`)
	assert.EqualValues(t, 1, dials.Load())

	there.check("CLIENT KILL TYPE normal", ":1")
	p.send("MULTI", "MIGRATE target 1 b 2 9000 AUTH secret REPLACE", "MIGRATE target 1 d 2 9000 AUTH secret COPY", "EXEC")
	p.expect("+OK", "+QUEUED", "+QUEUED", "[+OK +OK]")
	p.check("KEYS *", `["d"]`)
	there.check("MGET b d", `["2" "4"]`)
}

func TestMigrateKeepsItsKeysWhenTheTargetIsSilent(t *testing.T) {
	var s *Server
	s = newServer(t, WithDialer(func(ctx context.Context, network, addr string) (net.Conn, error) {
		if addr == "itself:1" {
			return s.Dial(ctx, network, addr)
		}
		return nil, net.ErrClosed
	}))
	p := dial(t, s)
	p.check("SET k v", "+OK")
	p.check("MIGRATE nowhere 1 k 0 20", "-"+string(errConnecting))
	p.check("MIGRATE itself 1 k 0 50 REPLACE", "-"+string(errReading))
	p.check("GET k", `"v"`)
}

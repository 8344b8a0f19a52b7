package server

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
)

const errWrongPass = "-WRONGPASS invalid username-password pair or user is disabled."

// A distantConn is a connection in memory that claims to come from another machine.
type distantConn struct{ net.Conn }

func (distantConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 1} }

func dialFromAfar(t *testing.T, s *Server) *peer {
	theirs, ours := net.Pipe()
	s.admit(distantConn{ours})
	return peerOf(t, theirs, nil)
}

func TestOtherMachinesNeedAPassword(t *testing.T) {
	s := newServer(t)
	admin := dial(t, s)
	dialFromAfar(t, s).expect("-" + string(errRemote))
	admin.check("ACL SETUSER default >secret", "+OK")
	early := dialFromAfar(t, s)
	early.check("AUTH secret", "+OK")

	admin.check("ACL SETUSER default nopass", "+OK")
	dialFromAfar(t, s).expect("-" + string(errRemote))
	early.check("RESET", "+RESET")
	early.check("PING", "-NOAUTH Authentication required.")
	early.check("AUTH default anything", errWrongPass)
}

func TestWithUser(t *testing.T) {
	s := newServer(t, WithUser("default", "resetpass", "off"), WithUser("reports", "on", ">pw", "%R~orders:*", "+@read"))
	p := dialFromAfar(t, s)
	p.check("GET orders:1", "-NOAUTH Authentication required.")
	p.check(`AUTH ""`, errWrongPass)
	p.check("AUTH reports pw", "+OK")
	p.check("GET orders:1", "$nil")
	p.check("GET users:1", "-NOPERM No permissions to access a key")

	store := ember.New()
	defer store.Close()
	assert.PanicsWithValue(t, "server: WithUser: invalid name or rule for user u; ACL SETUSER tells which", func() {
		New(store, WithUser("u", "<hunter2"))
	})
}

func TestLosingAKeyEndsTheWaitForIt(t *testing.T) {
	s := newServer(t, WithUser("u", "on", "nopass", "+@all", "~q"))
	admin, p := dial(t, s), dial(t, s)
	p.check("AUTH u any", "+OK")
	p.send("BLPOP q 0")
	admin.awaitInfo("blocked_clients", "1")
	admin.check("ACL SETUSER u ~more", "+OK")
	assert.Equal(t, "1", admin.info("blocked_clients"))
	admin.check("ACL SETUSER u resetkeys", "+OK")
	admin.check("RPUSH q secret", ":1")
	p.expect("-NOPERM No permissions to access a key")
	admin.check("LLEN q", ":1")
}

func TestRulesAreNeverShown(t *testing.T) {
	s := newServer(t)
	monitor, p := dial(t, s), dial(t, s)
	monitor.check("MONITOR", "+OK")
	p.check("CONFIG SET slowlog-log-slower-than 0", "+OK")
	for _, line := range []string{"ACL SETUSER u >hunter2", "acl setuser u <hunter2 junk", "ACL DRYRUN u AUTH hunter2", "AUTH u hunter2"} {
		p.do(line)
	}
	for _, line := range []string{"SLOWLOG GET -1", "ACL LOG", "ACL LIST", "ACL GETUSER u"} {
		assert.NotContains(t, p.do(line).String(), "hunter2", line)
	}
	assert.Contains(t, monitor.receive().Str, `"AUTH" "(redacted)"`)
}

func TestDenialsAreCountedAndGrouped(t *testing.T) {
	s := newServer(t, WithUser("u", "on", "nopass", "+get"))
	admin, p := dial(t, s), dial(t, s)
	admin.check("CONFIG SET acllog-max-len 2", "+OK")
	for _, line := range []string{"AUTH nobody x", "AUTH u x", "GET a", "PING", "GET a"} {
		p.do(line)
	}
	log := admin.do("ACL LOG").Elems
	require.Len(t, log, 2)
	assert.Contains(t, log[0].String(), `["count" :2 "reason" "key" "context" "toplevel" "object" "a" "username" "u" `)
	assert.Contains(t, log[1].String(), `["count" :1 "reason" "command" "context" "toplevel" "object" "ping" `)
	assert.Equal(t, "1", admin.info("acl_access_denied_auth"))
	assert.Equal(t, "2", admin.info("acl_access_denied_key"))
	admin.check("CLIENT KILL USER u", ":1")
	p.expectClosed()
}

func TestExecChecksKeysAgain(t *testing.T) {
	s := newServer(t, WithUser("u", "on", "nopass", "+@all", "~k"))
	admin, p := dial(t, s), dial(t, s)
	p.send("AUTH u any", "MULTI", "SET k v")
	p.expect("+OK", "+OK", "+QUEUED")
	admin.check("ACL SETUSER u resetkeys", "+OK")
	assert.Contains(t, p.do("EXEC").String(), "no permission to touch the specified keys")
	admin.check("EXISTS k", ":0")
}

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

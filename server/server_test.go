package server

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/resp"
)

// newServer returns a server for a new store. Both are closed when the test ends.
func newServer(t testing.TB, opts ...Option) *Server { return serverFor(t, ember.New(), opts...) }

func serverFor(t testing.TB, store *ember.Store, opts ...Option) *Server {
	s := New(store, opts...)
	t.Cleanup(func() {
		assert.NoError(t, s.Close())
		_ = store.Close()
	})
	return s
}

// patience is how long a test waits for the server.
const patience = 30 * time.Second

// A peer is a test's end of a connection. Requests are written as for redis-cli, replies as resp.Value prints them.
type peer struct {
	t testing.TB
	net.Conn
	replies *resp.Reader
}

func peerOf(t testing.TB, conn net.Conn, err error) *peer {
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	return &peer{t, conn, resp.NewReader(conn)}
}

func dial(t testing.TB, s *Server) *peer {
	conn, err := s.Dial(t.Context(), "", "")
	return peerOf(t, conn, err)
}

// send writes requests as one pipeline.
func (p *peer) send(lines ...string) {
	var b []byte
	for _, line := range lines {
		args, err := resp.Split(line)
		require.NoError(p.t, err)
		b = resp.AppendCommand(b, args...)
	}
	_, err := p.Write(b)
	require.NoError(p.t, err)
}

func (p *peer) receive() resp.Value {
	p.t.Helper()
	v, err := p.replies.Read()
	require.NoError(p.t, err)
	return v
}

func (p *peer) do(line string) resp.Value {
	p.t.Helper()
	p.send(line)
	return p.receive()
}

// expect reads one reply for each that is wanted.
func (p *peer) expect(wants ...string) {
	p.t.Helper()
	for _, want := range wants {
		assert.Equal(p.t, want, p.receive().String())
	}
}

// check sends a request and expects replies.
func (p *peer) check(line string, wants ...string) {
	p.t.Helper()
	p.send(line)
	p.expect(wants...)
}

func (p *peer) expectClosed() {
	p.t.Helper()
	v, err := p.replies.Read()
	require.Error(p.t, err, "got %s", v)
	var timeout net.Error
	assert.False(p.t, errors.As(err, &timeout) && timeout.Timeout(), "the connection stayed open")
}

// info returns one field of INFO.
func (p *peer) info(field string) string {
	_, rest, _ := strings.Cut(p.do("INFO everything").Str, "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// awaitInfo waits for a field of INFO to have a value.
func (p *peer) awaitInfo(field, want string) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); p.info(field) != want; time.Sleep(time.Millisecond) {
		require.True(p.t, time.Now().Before(deadline), "%s is %s, not %s", field, p.info(field), want)
	}
}

func TestSharesTheStore(t *testing.T) {
	s := newServer(t)
	p := dial(t, s)
	require.NoError(t, s.store.DB(2).Set("k", "typed"))
	p.send("GET k", "SELECT 2", "gEt k", "SET k wire")
	p.expect("$nil", "+OK", `"typed"`, "+OK")
	got, err := s.store.DB(2).Get("k")
	require.NoError(t, err)
	assert.Equal(t, "wire", got)
}

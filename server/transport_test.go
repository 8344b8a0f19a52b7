package server

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/memconn"
	"github.com/ember/ember/internal/resp"
)

// listen serves on a new listener, and returns a function that connects to it.
func listen(t testing.TB, s *Server, network, address string) func() *peer {
	l, err := net.Listen(network, address)
	require.NoError(t, err)
	serveOn(t, s, l)
	return func() *peer {
		conn, err := net.Dial(network, l.Addr().String())
		return peerOf(t, conn, err)
	}
}

// listenTLS is listen with a certificate of its own making.
func listenTLS(t testing.TB, s *Server) func() *peer {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	leaf, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(leaf)

	l, err := tls.Listen("tcp", "127.0.0.1:0", config)
	require.NoError(t, err)
	serveOn(t, s, l)
	return func() *peer {
		conn, err := tls.Dial("tcp", l.Addr().String(), config)
		return peerOf(t, conn, err)
	}
}

func serveOn(t testing.TB, s *Server, l net.Listener) {
	served := make(chan error)
	go func() { served <- s.Serve(l) }()
	t.Cleanup(func() {
		assert.NoError(t, s.Close())
		assert.NoError(t, <-served)
	})
}

// dialPipe connects over a net.Pipe, which has no buffer at all and which the server cannot write to without waiting.
func dialPipe(t testing.TB, s *Server) *peer {
	theirs, ours := net.Pipe()
	s.admit(ours)
	return peerOf(t, theirs, nil)
}

func eachTransport(t *testing.T, test func(t *testing.T, s *Server, connect func() *peer)) {
	for _, name := range []string{"memory", "pipe", "tcp", "unix", "tls"} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			switch name {
			case "memory":
				test(t, s, func() *peer { return dial(t, s) })
			case "pipe":
				test(t, s, func() *peer { return dialPipe(t, s) })
			case "tcp":
				test(t, s, listen(t, s, name, "127.0.0.1:0"))
			case "tls":
				test(t, s, listenTLS(t, s))
			case "unix":
				t.Chdir(t.TempDir()) // a socket's path must be short
				test(t, s, listen(t, s, name, "socket"))
			}
		})
	}
}

func TestPipelineLargerThanAnyBuffer(t *testing.T) {
	eachTransport(t, func(t *testing.T, _ *Server, connect func() *peer) {
		p := connect()
		const n = 2000
		word := func(i int) string { return strings.Repeat(string(rune('a'+i%26)), 6000+i) }
		var request []byte
		for i := range n {
			request = resp.AppendCommand(request, "ECHO", word(i))
		}
		_, err := p.Write(append(request, "QUIT\r\n"...))
		require.NoError(t, err)
		for i := range n {
			require.True(t, word(i) == p.receive().Str, "reply %d", i)
		}
		p.expect("+OK")
		p.expectClosed()
	})
}

func TestSlowSubscriberIsDropped(t *testing.T) {
	eachTransport(t, func(t *testing.T, s *Server, connect func() *peer) {
		slow, p := connect(), connect()
		p.check(`CONFIG SET client-output-buffer-limit "pubsub 1MB 0 0"`, "+OK")
		slow.check("SUBSCRIBE c", `["subscribe" "c" :1]`)
		payload := strings.Repeat("x", 100_000)
		for range 300 {
			_, err := s.store.Publish("c", payload)
			require.NoError(t, err)
		}
		p.awaitInfo("client_output_buffer_limit_disconnections", "1")
		assert.Zero(t, s.store.PubSubNumSub("c"))
	})
}

func TestSoftOutputLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		slow, p := dial(t, s), dial(t, s)
		p.check(`CONFIG SET client-output-buffer-limit "pubsub 0 10 6"`, "+OK")
		slow.check("SUBSCRIBE c", `["subscribe" "c" :1]`)
		for _, want := range []int{1, 1, 1, 0} {
			p.check("PUBLISH c x", ":1")
			time.Sleep(4 * time.Second)
			assert.Equal(t, want, s.store.PubSubNumSub("c"))
		}
	})
}

func TestBlockedClientLetsGoOnDisconnect(t *testing.T) {
	eachTransport(t, func(_ *testing.T, _ *Server, connect func() *peer) {
		leaver, p := connect(), connect()
		leaver.send("PING", "BLPOP q 0", "SET after 1")
		leaver.expect("+PONG")
		p.awaitInfo("blocked_clients", "1")
		_ = leaver.Close()
		p.awaitInfo("connected_clients", "1")
		p.send("RPUSH q job", "LLEN q", "EXISTS after")
		p.expect(":1", ":1", ":0")
	})
}

func TestRequestsSentWhileBlockedWaitTheirTurn(t *testing.T) {
	eachTransport(t, func(_ *testing.T, _ *Server, connect func() *peer) {
		waiter, p := connect(), connect()
		long := strings.Repeat("x", 20_000)
		for range 3 {
			waiter.send("BLPOP queue 0")
			p.awaitInfo("blocked_clients", "1")
			waiter.send("ECHO " + long)
			p.check("RPUSH queue job", ":1")
			waiter.expect(`["queue" "job"]`, `"`+long+`"`)
		}
	})
}

func TestCloseEndsEverything(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // the bubble fails if a goroutine is left
		s := newServer(t)
		blocked, stuck, paused := dial(t, s), dialPipe(t, s), dial(t, s)
		blocked.send("BLPOP q 0")
		stuck.send("PING", "QUIT")
		synctest.Wait()
		paused.check("CLIENT PAUSE 100000", "+OK")
		paused.send("PING")
		synctest.Wait()

		require.NoError(t, s.Close())
		blocked.expectClosed()
		paused.expectClosed()
		_, err := s.Dial(t.Context(), "", "")
		require.ErrorIs(t, err, net.ErrClosed)
		assert.NoError(t, s.store.Set("still", "open"))
	})
}

func TestShutdownClosesOnlyTheServer(t *testing.T) {
	s := newServer(t)
	p := listen(t, s, "tcp", "127.0.0.1:0")()
	p.send("SET k v", "SHUTDOWN NOSAVE")
	p.expect("+OK")
	p.expectClosed()
	assert.True(t, s.stopped())
	assert.NoError(t, s.store.Set("still", "open"))
}

func TestProtocolErrorEndsTheConnection(t *testing.T) {
	p := dial(t, newServer(t))
	_, _ = io.WriteString(p, "echo 'a b'\r\n\r\n*1\r\n\r\nPING\r\n")
	p.expect(`"a b"`, "-ERR Protocol error: expected '$', got ' '")
	p.expectClosed()
}

func TestHTTPIsDropped(t *testing.T) {
	s := newServer(t)
	for _, start := range []string{"POST / HTTP/1.1\r\n", "GET / HTTP/1.1\r\nhost: localhost\r\n"} {
		p := dial(t, s)
		_, _ = io.WriteString(p, start+"\r\nSET k v\r\n")
		p.expectClosed()
	}
	dial(t, s).check("GET k", "$nil")
}

// A farConn is a connection in memory that claims to come from an address.
type farConn struct {
	net.Conn
	from net.Addr
}

func (c farConn) RemoteAddr() net.Addr { return c.from }

func TestRemotePeersNeedAPassword(t *testing.T) {
	from := func(s *Server, ip string) *peer {
		theirs, ours := memconn.Pipe("a", "b")
		s.admit(farConn{ours, &net.TCPAddr{IP: net.ParseIP(ip), Port: 1}})
		return peerOf(t, theirs, nil)
	}
	open, locked := newServer(t), newServer(t, WithPassword("secret"))
	for _, ip := range []string{"192.0.2.1", "2001:db8::1", "0.0.0.0", ""} {
		p := from(open, ip)
		assert.Contains(t, p.receive().String(), "-DENIED")
		p.expectClosed()
		from(locked, ip).check("AUTH secret", "+OK")
	}
	for _, ip := range []string{"127.0.0.1", "::1", "::ffff:127.0.0.2"} {
		from(open, ip).check("PING", "+PONG")
	}
}

func TestMaxClients(t *testing.T) {
	s := newServer(t, WithMaxClients(1))
	first, second := dial(t, s), dial(t, s)
	second.expect("-ERR max number of clients reached")
	second.expectClosed()
	assert.Equal(t, "1", first.info("rejected_connections"))
	first.check("QUIT", "+OK")
	first.expectClosed()
	dial(t, s).check("PING", "+PONG")
}

func TestCommandsAllocateNothing(t *testing.T) {
	s := newServer(t)
	require.NoError(t, s.store.Set("key", "value"))
	p := listen(t, s, "tcp", "127.0.0.1:0")()
	request := append(bytes.Repeat(resp.AppendCommand(nil, "get", "key"), 50), bytes.Repeat(resp.AppendCommand(nil, "GET", "none"), 50)...)
	reply := make([]byte, 50*len("$5\r\nvalue\r\n$-1\r\n"))
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		_, _ = p.Write(request)
		_, _ = io.ReadFull(p, reply)
	}))
	assert.Equal(t, strings.Repeat("$5\r\nvalue\r\n", 50)+strings.Repeat("$-1\r\n", 50), string(reply))
}

func BenchmarkNewAndClose(b *testing.B) {
	store := ember.New()
	b.ReportAllocs()
	for b.Loop() {
		_ = New(store).Close()
	}
}

func BenchmarkPipeline(b *testing.B) {
	s := newServer(b)
	require.NoError(b, s.store.Set("key:000000001234", "xxx"))
	p := dial(b, s)
	const depth = 64
	request := bytes.Repeat(resp.AppendCommand(nil, "GET", "key:000000001234"), depth)
	reply := make([]byte, depth*len("$3\r\nxxx\r\n"))
	b.ReportAllocs()
	for b.Loop() {
		_, _ = p.Write(request)
		_, _ = io.ReadFull(p, reply)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*depth), "ns/command")
}

// Pipelines take the prefetching paths, here beside another client that grows the same tables.
func TestPipelinesOnLargeValues(t *testing.T) {
	s := newServer(t)
	const n = 10_000
	var clients sync.WaitGroup
	for _, format := range []string{"SETNX k%d v", "SADD set m%d", "HSET hash f%d v", "ZADD zset 1 m%d"} {
		var added atomic.Int64
		for range 2 {
			p := dial(t, s)
			clients.Go(func() {
				lines := make([]string, n)
				for i := range lines {
					lines[i] = fmt.Sprintf(format, i)
				}
				p.send(lines...)
				for range n {
					added.Add(p.receive().Int)
				}
			})
		}
		clients.Wait()
		assert.EqualValues(t, n, added.Load(), format)
	}
}

package embertest

import (
	"context"
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/internal/serveropt"
	"github.com/ember/ember/server"
)

// A client sends inline commands, and gives replies as text.
type client struct {
	conn    net.Conn
	replies *resp.Reader
}

func newClient(conn net.Conn) client { return client{conn, resp.NewReader(conn)} }

func connect(t *testing.T, f *Fake) client {
	conn, err := f.Dial(t.Context(), "", "")
	require.NoError(t, err)
	return newClient(conn)
}

const dropped = "(dropped)"

func (c client) do(command string) string {
	if _, err := io.WriteString(c.conn, command+"\r\n"); err != nil {
		return dropped
	}
	reply, err := c.replies.Read()
	if err != nil {
		return dropped
	}
	return reply.String()
}

// A spy stands in for a test that is meant to fail.
type spy struct {
	testing.TB
	failed   bool
	output   strings.Builder
	cleanups []func()
}

func (s *spy) Failed() bool                    { return s.failed }
func (s *spy) Cleanup(f func())                { s.cleanups = append(s.cleanups, f) }
func (s *spy) Logf(format string, args ...any) { fmt.Fprintf(&s.output, format+"\n", args...) }

func (s *spy) Errorf(format string, args ...any) {
	s.failed = true
	s.Logf(format, args...)
}

func (s *spy) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}

// outputOf runs a test, and returns what it logged.
func outputOf(t *testing.T, test func(tb testing.TB)) string {
	s, done := &spy{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(s)
	}()
	<-done
	for _, cleanup := range s.cleanups {
		cleanup()
	}
	return s.output.String()
}

func TestOneClockFlowsJumpsAndFreezes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, start := New(t), time.Now()
		c := connect(t, f)
		c.do("SET k v EX 100")
		time.Sleep(10 * time.Second)
		assert.Equal(t, ":90", c.do("TTL k"))
		f.Advance(10 * time.Second)
		assert.Equal(t, ":80", c.do("TTL k"))
		f.Freeze()
		time.Sleep(time.Hour)
		assert.Equal(t, ":80", c.do("TTL k"))
		assert.Equal(t, fmt.Sprintf(`["%d" "0"]`, start.Unix()+20), c.do("TIME"))

		f.Thaw()
		time.Sleep(79 * time.Second)
		assert.Equal(t, ":1", c.do("DBSIZE"))
		time.Sleep(2 * time.Second)
		assert.Equal(t, ":0", c.do("DBSIZE"), "the key is reclaimed though nobody read it")
		assert.Equal(t, 101*time.Second, f.Now().Sub(start))
	})
}

func TestBlockingTimeoutsFollowTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(t, WithFrozenTime(time.Unix(1e9, 0)))
		c, reply := connect(t, f), make(chan string, 1)
		go func() { reply <- c.do("BLPOP q 5") }()
		time.Sleep(time.Hour)
		f.Advance(4 * time.Second)
		synctest.Wait()
		require.Empty(t, reply)
		f.Advance(2 * time.Second)
		assert.Equal(t, "*nil", <-reply)
	})
}

func TestForksOfAFixtureAreIndependent(t *testing.T) {
	fixture := ember.New()
	t.Cleanup(func() { fixture.Close() })
	require.NoError(t, fixture.Set("n", "1"))
	for range 4 {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				assert.Equal(t, ":2", connect(t, New(t, WithFixture(fixture))).do("INCR n"))
			})
		})
	}
}

func TestThePrintedSeedRepeatsRandomReplies(t *testing.T) {
	draws := func(tb testing.TB, opts ...Option) string {
		f := New(tb, opts...)
		f.LoadText("HSET h a 1 b 2 c 3 d 4 e 5")
		return connect(t, f).do("HRANDFIELD h -40")
	}
	var first string
	output := outputOf(t, func(tb testing.TB) {
		first = draws(tb)
		tb.Fatalf("failed")
	})
	_, seed, found := strings.Cut(output, "EMBERTEST_SEED=")
	require.True(t, found, output)
	t.Setenv("EMBERTEST_SEED", strings.TrimSpace(seed))
	assert.Equal(t, first, draws(t))
	assert.NotEqual(t, first, draws(t, WithSeed(7)))
	assert.Empty(t, outputOf(t, func(tb testing.TB) { draws(tb) }), "a test that passes prints nothing")
}

func TestOutageAndRestartOnTheSameAddress(t *testing.T) {
	f := New(t)
	addr := f.Addr()
	overTCP := func(command string) string {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return dropped
		}
		defer conn.Close()
		return newClient(conn).do(command)
	}
	c := connect(t, f)
	require.Equal(t, ":1", overTCP("INCR n"))

	f.Stop()
	assert.Equal(t, dropped, c.do("INCR n"))
	assert.Equal(t, dropped, overTCP("INCR n"))
	_, err := f.Dial(t.Context(), "", "")
	assert.ErrorContains(t, err, "refused")

	f.Restart()
	assert.Equal(t, ":2", overTCP("INCR n"))
	assert.Equal(t, dropped, overTCP("SHUTDOWN"))
	assert.Equal(t, dropped, overTCP("INCR n"))
	f.Restart()
	assert.Equal(t, ":3", overTCP("INCR n"))
	assert.Equal(t, addr, f.Addr())
	assert.NoError(t, f.Close())
	assert.Equal(t, dropped, overTCP("INCR n"))
}

func TestFaultsChooseTheirCalls(t *testing.T) {
	f := New(t)
	c := connect(t, f)
	fault := f.Inject(Fault{Command: "incr", Key: "user:*", After: 1, Times: 2, Effect: Error("BUSY try later")})
	var replies []string
	for _, command := range []string{"INCR user:1", "INCR other", "GET user:1", "InCr user:1", "INCR user:2", "INCR user:1"} {
		replies = append(replies, c.do(command))
	}
	assert.Equal(t, []string{":1", ":1", `"1"`, "-BUSY try later", "-BUSY try later", ":2"}, replies)
	assert.Equal(t, 2, fault.Struck())

	fault = f.Inject(Fault{Effect: Error("ERR down")})
	assert.Equal(t, "+OK", c.do("CLIENT SETNAME me"))
	assert.Equal(t, "-ERR down", c.do("PING"))
	fault.Remove()
	f.Inject(Fault{Command: "Client  SetName", Effect: Error("ERR no")})
	assert.Equal(t, "+PONG", c.do("PING"))
	assert.Equal(t, "-ERR no", c.do("CLIENT SETNAME you"))
	assert.Equal(t, `"me"`, c.do("CLIENT GETNAME"))

	assert.Contains(t, outputOf(t, func(tb testing.TB) { New(tb).Inject(Fault{Command: "GET"}) }), "needs an Effect")
}

func TestFaultEffects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(t)
		f.Freeze()
		f.Inject(Fault{Times: 1, Effect: Drop()})
		f.Inject(Fault{Times: 1, Effect: LoseReply()})
		f.Inject(Fault{Effect: Delay(time.Minute)})
		assert.Equal(t, dropped, connect(t, f).do("INCRBY n 100"))
		assert.Equal(t, dropped, connect(t, f).do("INCRBY n 10"))
		start := time.Now()
		assert.Equal(t, ":11", connect(t, f).do("INCR n"))
		assert.Equal(t, time.Minute, time.Since(start))

		go connect(t, f).do("PING")
		synctest.Wait()
		require.NoError(t, f.Close())
		assert.Equal(t, time.Minute, time.Since(start), "a delay does not hold up the end of a test")
	})
}

func TestReceived(t *testing.T) {
	f := New(t, WithServerOptions(server.WithPassword("sesame")))
	f.LoadText("SET unseen 1")
	c := connect(t, f)
	for _, command := range []string{"AUTH sesame", "select 2", `set k "a b"`, "NOSUCH"} {
		c.do(command)
	}
	assert.Equal(t, `[AUTH (redacted) SELECT 2 SET k "a b" NOSUCH]`, fmt.Sprint(f.Received()))
	assert.Equal(t, []Call{{Client: 1, DB: 2, Args: []string{"SET", "k", "a b"}}}, f.Received("Set", "DEL"))
	f.ClearReceived()
	assert.Empty(t, f.Received())

	assert.Contains(t, outputOf(t, func(tb testing.TB) {
		f := New(tb)
		f.record.log = make([]byte, maxRecordBytes, maxRecordBytes+8)
		connect(t, f).do("PING")
		f.Received()
	}), "call ClearReceived")
}

func TestAPanicInTheServerFailsTheTest(t *testing.T) {
	output := outputOf(t, func(tb testing.TB) {
		f := New(tb)
		f.Inject(Fault{Effect: Effect{&serveropt.Verdict{Wait: func(context.Context) { panic("a bug") }}}})
		conn, err := f.Dial(context.Background(), "", "")
		require.NoError(t, err)
		_, err = conn.Write([]byte("PING\r\n"))
		require.NoError(t, err)
		_, err = conn.Read(make([]byte, 1))
		require.Error(t, err)
	})
	assert.Contains(t, output, "the server panicked: a bug")
	assert.Contains(t, output, "consultHook", "the stack")
}

package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/memconn"
	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/internal/transfer"
)

// A mockPrimary is a primary whose every byte the test writes.
type mockPrimary struct {
	t     *testing.T
	conns chan net.Conn
	link  *Link
}

func followMock(t *testing.T, s *Server) *mockPrimary {
	m := &mockPrimary{t: t, conns: make(chan net.Conn)}
	var err error
	m.link, err = s.Follow(Primary{Addr: "mock:1", Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		theirs, ours := memconn.Pipe("follower", "mock")
		select {
		case m.conns <- ours:
			return theirs, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}})
	require.NoError(t, err)
	return m
}

// accept answers a handshake, up to a PSYNC that must be the one wanted.
func (m *mockPrimary) accept(psync string) *peer {
	p := peerOf(m.t, <-m.conns, nil)
	for {
		switch request := resp.Join(probe.Texts(p.receive())...); {
		case strings.HasPrefix(request, "PSYNC"):
			require.Equal(m.t, psync, request)
			return p
		case strings.HasPrefix(request, "REPLCONF version"):
			p.raw("-ERR Unrecognized REPLCONF option: version\r\n")
		default:
			p.raw("+OK\r\n")
		}
	}
}

// sync accepts a follower that has nothing, and gives it what the commands make, at offset 100.
func (m *mockPrimary) sync(commands ...string) *peer {
	p, file := m.accept("PSYNC ? -1"), snapshotOf(m.t, nil, commands...)
	p.raw(fmt.Sprintf("+FULLRESYNC first 100\r\n$%d\r\n%s", len(file), file))
	require.NoError(m.t, m.link.Ready(m.t.Context()))
	return p
}

func (p *peer) raw(text string) {
	_, err := io.WriteString(p, text)
	require.NoError(p.t, err)
	synctest.Wait()
}

// stream sends commands, and lets the follower apply them.
func (p *peer) stream(commands ...string) {
	p.send(commands...)
	synctest.Wait()
}

func snapshotOf(t *testing.T, aux map[string]string, commands ...string) string {
	s := newServer(t)
	p := dial(t, s)
	for _, command := range commands {
		require.NotEqual(t, resp.Error, p.do(command).Kind)
	}
	image, err := s.engine.Freeze(nil)
	require.NoError(t, err)
	var file bytes.Buffer
	_, err = transfer.Write(&file, image, transfer.WriteOptions{Aux: aux})
	require.NoError(t, err)
	return file.String()
}

func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestFullSync(t *testing.T) {
	mark := strings.Repeat("m", markSize)
	for name, frame := range map[string]func(file string) string{
		"with a length": func(file string) string { return fmt.Sprintf("$%d\r\n%s", len(file), file) },
		"with a mark":   func(file string) string { return "$EOF:" + mark + "\r\n" + file + mark },
	} {
		inBubble(t, name, func(t *testing.T) {
			s := newServer(t)
			c := dial(t, s)
			c.check("SET old 1", "+OK")
			m := followMock(t, s)
			require.ErrorIs(t, s.store.Set("k", "v"), ember.ErrReadOnly)
			c.check("DEL old", "-READONLY You can't write against a read only replica.")
			c.check("PSYNC ? -1", "-NOMASTERLINK Can't SYNC while not connected with my master")

			whole := "\n+FULLRESYNC first 100\r\n\n\n" + frame(snapshotOf(t, map[string]string{"repl-stream-db": "3"}, "SET new 2"))
			for _, cut := range []int{40, len(whole) - 45, len(whole) - 1} {
				p := m.accept("PSYNC ? -1")
				p.raw(whole[:cut])
				c.check("MGET old new", `["1" $nil]`)
				c.check("ROLE", `["slave" "mock" :1 "sync" :-1]`)
				require.NoError(t, p.Close())
			}
			p := m.accept("PSYNC ? -1")
			p.raw(whole)
			c.check("MGET old new", `[$nil "2"]`)
			p.expect(`["REPLCONF" "ACK" "100"]`)

			p.stream("set k v", "PING", "REPLCONF GETACK *")
			p.expect(`["REPLCONF" "ACK" "178"]`)
			c.check("ROLE", `["slave" "mock" :1 "connected" :178]`)
			c.send("SELECT 3", "GET k")
			c.expect("+OK", `"v"`)
			assert.Equal(t, "up", c.info("master_link_status"))
		})
	}
}

func TestResumesAtAnyByte(t *testing.T) {
	var stream []byte
	for _, line := range []string{"SELECT 2", "INCR n", "MULTI", "INCR a", "SELECT 1", "INCR b", "EXEC", "INCR b"} {
		stream = resp.AppendCommand(stream, strings.Fields(line)...)
	}
	for cut := 0; cut < len(stream); cut += 7 {
		synctest.Test(t, func(t *testing.T) {
			s := newServer(t)
			m := followMock(t, s)
			p := m.sync()
			p.raw(string(stream[:cut]))
			a, _ := s.store.DB(2).Get("a")
			b, _ := s.store.DB(1).Get("b")
			require.Equal(t, a, b, "a transaction is applied whole")
			require.NoError(t, p.Close())

			at := m.link.Status().Offset
			m.accept(fmt.Sprint("PSYNC first ", at+1)).raw("+CONTINUE second\r\n" + string(stream[at-100:]))
			c := dial(t, s)
			c.send("SELECT 2", "MGET n a", "SELECT 1", "GET b", "CLIENT KILL TYPE master")
			c.expect("+OK", `["1" "1"]`, "+OK", `"2"`, ":1")
			m.accept(fmt.Sprint("PSYNC second ", 100+len(stream)+1))
		})
	}
}

func TestOnlyThePrimaryExpiresAndEvicts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serverFor(t, ember.New(ember.WithMaxMemory(64<<10, ember.AllKeysLRU)))
		replica, err := s.store.Replicate()
		require.NoError(t, err)
		defer replica.Close()
		c, p := dial(t, s), followMock(t, s).sync("SET early 5 PX 10")
		time.Sleep(time.Second)
		p.stream("SET past 5 PXAT 1", "SET gone 1 PXAT 1", "HSET h f 5 g 1", "HPEXPIREAT h 1 FIELDS 1 f", "SET big "+strings.Repeat("x", 100_000))
		c.send("MGET early past", "HGETALL h", "DBSIZE")
		c.expect("[$nil $nil]", `["g" "1"]`, ":5")

		p.stream("INCR early", "PERSIST early", "INCR past", "PERSIST past", "HINCRBY h f 1", "HPERSIST h FIELDS 1 f", "DEL big")
		c.send("MGET early past", "HGET h f")
		c.expect(`["6" "6"]`, `"6"`)
		got, err := replica.Get("early")
		require.NoError(t, err)
		assert.Equal(t, "6", got)

		require.NoError(t, s.Promote())
		c.send("DBSIZE", "SET k v", "ROLE")
		c.expect(":3", "+OK", `["master" :0 []]`)
	})
}

func TestThePrimarySaysWhatIsADuplicate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		followMock(t, s).sync().stream("XADD s IDMP p m 5000000000000-0 f 1", "XADD s IDMP p m 5000000200000-0 f 2",
			"XADD s IDMP p m * f 3", "XADD s IDMP p unknown * f 4", "XADD s MAXLEN = 3 LIMIT 1 6000000000000-0 f 5")
		dial(t, s).check("XRANGE s - +", `[["5000000000000-0" ["f" "1"]] ["5000000200000-0" ["f" "2"]] ["6000000000000-0" ["f" "5"]]]`)
	})
}

func TestThePrimaryIsPastEveryRule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		c, subscriber, reader := dial(t, s), dial(t, s), dial(t, s)
		p := followMock(t, s).sync("RPUSH l a b", "MSET wa 2 wb 1")
		subscriber.check("SUBSCRIBE news", `["subscribe" "news" :1]`)
		reader.send("XREAD BLOCK 0 STREAMS s $")
		synctest.Wait()
		c.check("ACL SETUSER default -@write", "+OK")
		p.stream("SORT l BY w* STORE sorted", "PUBLISH news up", "BLPOP nothing 0", "XADD s 1 f v",
			"MULTI", `FUNCTION LOAD "#!lua name=l\nredis.register_function{function_name='f', callback=function() return 7 end, flags={'no-writes'}}"`, "EXEC")
		c.send("LRANGE sorted 0 -1", "FCALL_RO f 0", "REPLICAOF NO ONE", "WAIT 0 0")
		c.expect(`["b" "a"]`, ":7", "-"+string(errNoDialer), "-ERR WAIT cannot be used with replica instances.")
		subscriber.expect(`["message" "news" "up"]`)
		reader.expect(`[["s" [["1-0" ["f" "v"]]]]]`)
	})
}

func TestStopsAtWhatItCannotApply(t *testing.T) {
	for want, stream := range map[string][]string{
		"cannot apply ARSET a: Ember has no such command": {"MULTI", "INCR n", "ARSET a 0 secret", "EXEC"},
		"cannot apply LPUSH n: WRONGTYPE":                 {"MULTI", "INCR n", "LPUSH n secret", "EXEC"},
		"cannot apply SELECT 16: ERR DB index":            {"SELECT 16"},
		"cannot apply SET n: ERR wrong number":            {"SET n"},
		"cannot apply CONFIG SET: that is not":            {"CONFIG SET requirepass secret"},
		"cannot apply EXEC: that is not":                  {"EXEC"},
	} {
		inBubble(t, want, func(t *testing.T) {
			s := newServer(t)
			m := followMock(t, s)
			m.sync("SET n 1").stream(append(stream, "INCR n")...)
			<-m.link.Done()
			err := m.link.Ready(t.Context())
			require.ErrorIs(t, err, ErrLinkStopped)
			require.ErrorContains(t, err, want)
			assert.NotContains(t, err.Error(), "secret")
			c := dial(t, s)
			c.check("GET n", `"1"`)
			assert.Contains(t, c.info("master_link_error"), want)
			require.ErrorIs(t, s.store.Set("k", "v"), ember.ErrReadOnly)

			followMock(t, s).sync("SET n 7") // it does not resume where it failed
			c.check("GET n", `"7"`)
		})
	}
}

func TestStopsAtADamagedSnapshot(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"checksum": func(file string) string { return strings.Replace(file, "value", "VALUE", 1) },
		"short":    func(file string) string { return file[:len(file)-3] },
		"long":     func(file string) string { return file + "more" },
	} {
		inBubble(t, name, func(t *testing.T) {
			s := newServer(t)
			require.NoError(t, s.store.Set("old", "1"))
			m := followMock(t, s)
			file := damage(snapshotOf(t, nil, "SET k value"))
			m.accept("PSYNC ? -1").raw(fmt.Sprintf("+FULLRESYNC first 0\r\n$%d\r\n%s", len(file), file))
			require.ErrorIs(t, m.link.Ready(t.Context()), ErrLinkStopped)
			dial(t, s).check("KEYS *", `["old"]`)
		})
	}
}

func TestBacksOffAndTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, refused, attempts := newServer(t), errors.New("refused"), 0
		link, err := s.Follow(Primary{Dial: func(context.Context, string, string) (net.Conn, error) {
			attempts++
			return nil, refused
		}})
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, link.Ready(ctx), refused)

		m := followMock(t, s)
		require.ErrorIs(t, link.Status().Err, ErrLinkStopped)
		assert.InDelta(t, 24, attempts, 8)
		m.sync()
		start := time.Now()
		m.accept("PSYNC first 101")
		assert.InDelta(t, 60, time.Since(start).Seconds(), 1, "a silent primary is given up")
	})
}

func TestAFollowerRefusesWritesBeforeTheyRun(t *testing.T) {
	const readOnly = "READONLY You can't write against a read only replica."
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		c, early := dial(t, s), dial(t, s)
		early.check("MULTI", "+OK")
		early.check("SET k v", "+QUEUED")
		followMock(t, s).sync("RPUSH l 1")
		early.check("EXEC", "-EXECABORT Transaction discarded because of: "+readOnly)

		for _, request := range []string{"SORT l", "BITFIELD b GET u8 0", "INCRBY n x", `EVAL "#!lua\nreturn 1" 0`} {
			c.check(request, "-"+readOnly)
		}
		c.send("MULTI", "LLEN l", "SET k v", "EXEC")
		c.expect("+OK", "+QUEUED", "-"+readOnly, "-EXECABORT Transaction discarded because of previous errors.")
		c.send("MULTI", "SORT_RO l", "EXEC")
		c.expect("+OK", "+QUEUED", `[["1"]]`)
	})
}

func TestTheRoleIsTheStores(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := newServer(t)
		followMock(t, first).sync("SET k v")
		second := serverFor(t, first.store, WithDialer(first.Dial))
		p := dial(t, second)
		p.check("ROLE", `["slave" "?" :0 "none" :-1]`)
		assert.Equal(t, "slave down", p.info("role")+" "+p.info("master_link_status"))
		assert.Equal(t, "replica", probe.Field(p.do("HELLO"), "role").Str)
		p.check("WAIT 0 0", "-ERR WAIT cannot be used with replica instances.")
		p.send("MULTI", "DEL k", "DISCARD")
		p.expect("+OK", "-READONLY You can't write against a read only replica.", "+OK")

		p.check("REPLICAOF NO ONE", "+OK")
		for _, p := range []*peer{p, dial(t, first)} {
			assert.Equal(t, "master", p.info("role"))
			p.check("SET k w", "+OK")
		}
	})
}

func TestAPrimarysEchoOfThePasswordIsNotShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		theirs, ours := memconn.Pipe("follower", "mock")
		password := strings.Repeat("secret", 30)
		link, err := newServer(t).Follow(Primary{Addr: "mock:1", Password: password,
			Dial: func(context.Context, string, string) (net.Conn, error) { return theirs, nil }})
		require.NoError(t, err)
		peerOf(t, ours, nil).raw("-ERR unknown command 'AUTH', with args beginning with: '" + password[:128] + "' \r\n")
		require.ErrorContains(t, link.Status().Err, "unknown command 'AUTH'")
		assert.NotContains(t, link.Status().Err.Error(), "secret")
	})
}

func TestALinkEndsWithItsStore(t *testing.T) {
	for name, connect := range map[string]func(*mockPrimary){
		"up":         func(m *mockPrimary) { m.sync() },
		"connecting": func(*mockPrimary) {},
	} {
		inBubble(t, name, func(t *testing.T) {
			s := newServer(t)
			m := followMock(t, s)
			connect(m)
			require.NoError(t, s.store.Close())
			synctest.Wait()
			require.ErrorIs(t, m.link.Status().Err, ember.ErrClosed)
			assert.Equal(t, LinkStopped, m.link.Status().State)
		})
	}
}

func TestAClusterNodeFollowsNobody(t *testing.T) {
	s := newServer(t, WithCluster())
	_, err := s.Follow(Primary{Dial: newServer(t).Dial})
	require.ErrorIs(t, err, ember.ErrInvalid)
	require.NoError(t, s.store.Set("k", "v"))
}

func TestFollowChecksItsArguments(t *testing.T) {
	s := newServer(t)
	for _, p := range []Primary{{}, {Addr: "localhost"}, {Addr: "localhost:"}, {Addr: "localhost:1", User: "u"}} {
		_, err := s.Follow(p)
		require.ErrorIs(t, err, ember.ErrInvalid)
	}
	c := dial(t, s)
	c.check("REPLICAOF 127.0.0.1 65536", "-ERR Invalid master port")
	c.check("REPLICAOF 127.0.0.1 1", "-"+string(errNoDialer))
	c.check("REPLICAOF no one", "+OK")
	c.check("SET k v", "+OK")
	require.NoError(t, s.Close())
	_, err := s.Follow(Primary{Dial: s.Dial})
	require.ErrorIs(t, err, net.ErrClosed)
}

// FuzzPrimary gives a link any bytes after its handshake: before a snapshot, or after one.
func FuzzPrimary(f *testing.F) {
	f.Add(false, "+FULLRESYNC id 0\r\n$EOF:"+strings.Repeat("m", markSize)+"\r\nREDIS0010\xff\x00\x00\x00\x00\x00\x00\x00\x00")
	f.Add(false, "+FULLRESYNC id 9223372036854775807\r\n$-1\r\n")
	f.Add(false, "\n+CONTINUE\r\n")
	f.Add(true, "MULTI\r\nSELECT 1\r\nRPUSH l a\r\nBLPOP m 0\r\nEXEC\r\n*1\r\n$4\r\nPING\r\n")
	f.Fuzz(func(t *testing.T, synced bool, text string) {
		synctest.Test(t, func(t *testing.T) {
			m := followMock(t, newServer(t))
			if synced {
				m.sync().raw(text)
			} else {
				m.accept("PSYNC ? -1").raw(text)
			}
			assert.NotContains(t, fmt.Sprint(m.link.Status().Err), "panicked")
		})
	})
}

func TestAPanicStopsALinkAndNotTheProcess(t *testing.T) {
	link, err := newServer(t).Follow(Primary{Addr: "mock:1", Dial: func(context.Context, string, string) (net.Conn, error) {
		panic("a bug")
	}})
	require.NoError(t, err)
	<-link.Done()
	require.ErrorIs(t, link.Status().Err, ErrLinkStopped)
	require.ErrorContains(t, link.Status().Err, "a bug")
}

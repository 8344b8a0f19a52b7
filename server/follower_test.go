package server

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
	writes "github.com/ember/ember/internal/history"
	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/resp"
)

// A mockFollower is a follower whose every byte the test reads.
type mockFollower struct {
	*peer
	in     *bufio.Reader
	id     string
	offset int64
}

const (
	asRedis8 = "REPLCONF capa psync2 capa rdb-channel-repl"
	asValkey = "REPLCONF capa psync2 version 9.1.0"
)

func introduce(t *testing.T, s *Server, introduction string) *mockFollower {
	f := &mockFollower{peer: dial(t, s)}
	require.NoError(t, f.SetDeadline(time.Time{}))
	f.in = bufio.NewReader(f.Conn)
	f.replies = resp.NewReader(f.in)
	f.check(introduction, "+OK")
	return f
}

// sync expects a PSYNC to be answered with a snapshot, and returns the name of its format.
func (f *mockFollower) sync(psync string) string {
	f.t.Helper()
	_, err := fmt.Sscanf(f.do(psync).Str, "FULLRESYNC %s %d", &f.id, &f.offset)
	require.NoError(f.t, err)
	return f.snapshot()
}

func (f *mockFollower) snapshot() string {
	header, err := f.in.ReadString('\n')
	require.NoError(f.t, err)
	length, err := strconv.Atoi(strings.Trim(header, "$\r\n"))
	if err != nil {
		return header
	}
	file := make([]byte, length)
	_, err = io.ReadFull(f.in, file)
	require.NoError(f.t, err)
	return string(file[:9])
}

func (f *mockFollower) hears(commands ...string) {
	f.t.Helper()
	for _, want := range commands {
		args := probe.Texts(f.receive())
		assert.Equal(f.t, want, resp.Join(args...))
		f.offset += int64(len(resp.AppendCommand(nil, args...)))
	}
}

func (f *mockFollower) resumption() string { return fmt.Sprint("PSYNC ", f.id, " ", f.offset+1) }

func TestStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		c := dial(t, s)
		c.check("SET before 1", "+OK")
		assert.Equal(t, "0", c.info("repl_backlog_active"))
		f := introduce(t, s, asRedis8+" listening-port 7 ip-address replica.test")
		assert.Equal(t, "REDIS0010", f.sync("PSYNC ? -1"))

		require.NoError(t, s.store.DB(2).SetEx("k", "v", time.Second))
		c.send("MULTI", "SADD s a b", "PUBLISH news up", "LPUSH s wrong", "DEL before", "EXEC", "DEL nothing")
		f.hears("SELECT 2", "SET k v PXAT 946684801000", "SELECT 0", "MULTI", "SADD s a b", "DEL before", "EXEC", "PUBLISH news up")
		f.hears("SELECT 2", "DEL k", "PING")

		f.stream(fmt.Sprint("REPLCONF ACK ", f.offset-14))
		dial(t, s).check("ROLE", fmt.Sprintf(`["master" :%d [["replica.test" "7" "%d"]]]`, f.offset, f.offset-14))
		assert.EqualValues(t, 14, s.Followers()[0].Lag)

		time.Sleep(85 * time.Second)
		assert.Empty(t, s.Followers(), "a silent follower is dropped")
		time.Sleep(2 * time.Hour)
		assert.Equal(t, "0", dial(t, s).info("repl_backlog_active"))
	})
}

func TestPartialResync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		c, f := dial(t, s), introduce(t, s, asRedis8)
		f.sync("PSYNC ? -1")
		c.send("CLIENT KILL TYPE replica", "SET a 1", "CONFIG SET repl-backlog-size 1kb")
		c.expect(":1", "+OK", "+OK")

		again := introduce(t, s, asRedis8)
		again.check(f.resumption(), "+CONTINUE "+f.id)
		again.hears("SELECT 0", "SET a 1")

		c.check("SET b "+strings.Repeat("x", 200_000), "+OK")
		synctest.Wait()
		for _, psync := range []string{f.resumption(), "PSYNC " + f.id + " 999999999", "PSYNC other 1", "PSYNC " + f.id + " -9223372036854775807"} {
			introduce(t, s, asRedis8).sync(psync)
		}
		assert.Equal(t, "5 1 4", c.info("sync_full")+" "+c.info("sync_partial_ok")+" "+c.info("sync_partial_err"))
	})
}

func TestWaitCountsAcknowledgements(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		c := dial(t, s)
		c.send("SET early 1", "WAIT 1 0")
		c.expect("+OK")
		f := introduce(t, s, asRedis8)
		f.sync("PSYNC ? -1")
		f.send(fmt.Sprint("REPLCONF ACK ", f.offset, " FACK 0"))
		c.expect(":1")
		c.check("WAITAOF 0 1 10", "[:0 :0]")
		f.hears("REPLCONF GETACK *")

		c.send("SET k v", "WAIT 1 10", "WAIT 2 10")
		c.expect("+OK", ":0")
		f.hears("SELECT 0", "SET k v")
		f.send(fmt.Sprint("REPLCONF ACK ", f.offset, " FACK ", f.offset))
		c.expect(":1")
		c.send("WAITAOF 0 1 0", "MULTI", "WAIT 5 0", "EXEC")
		c.expect("[:0 :1]", "+OK", "+QUEUED", "[:1]")
	})
}

func TestAPauseDoesNotHoldAcknowledgements(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		c, f := dial(t, s), introduce(t, s, asRedis8)
		f.sync("PSYNC ? -1")
		c.send("SET k v", "CLIENT PAUSE 600000")
		c.expect("+OK", "+OK")
		f.hears("SELECT 0", "SET k v")
		f.send(fmt.Sprint("REPLCONF ACK ", f.offset))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.NoError(t, s.WaitFollowers(ctx, 1))
	})
}

func TestFollowersGetOnlyWhatIsDurable(t *testing.T) {
	withSlowLog(t, func(t *testing.T, s *Server, log *slowLog) {
		f := introduce(t, s, asRedis8)
		f.sync("PSYNC ? -1")
		start := time.Now()
		dial(t, s).send("SET a 1")
		f.hears("SELECT 0", "SET a 1")
		assert.Equal(t, time.Second, time.Since(start))
		log.broken.Store(true)
		dial(t, s).send("SET b 1")
		f.expectClosed()
	})
}

func TestSlowFollowerIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		s := newServer(t, WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		dial(t, s).check(`CONFIG SET client-output-buffer-limit "replica 1mb 0 0"`, "+OK")
		introduce(t, s, asRedis8).sync("PSYNC ? -1")
		start := time.Now()
		for range 50 {
			require.NoError(t, s.store.Set("k", strings.Repeat("x", 100_000)))
			synctest.Wait()
		}
		assert.Zero(t, time.Since(start))
		time.Sleep(time.Second)
		assert.Empty(t, s.Followers())
		assert.Contains(t, log.String(), errTooFarBehind.Error())
	})
}

func TestFollowersGetOnlyWhatTheyKnow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		c := dial(t, s)
		c.send("HSET h f v", "XADD s 1 f v")
		c.expect(":1", `"1-0"`)
		old, redis, valkey := introduce(t, s, "REPLCONF capa psync2"), introduce(t, s, asRedis8), introduce(t, s, asValkey)
		assert.Equal(t, "REDIS0010 REDIS0010 VALKEY080", old.sync("PSYNC ? -1")+" "+redis.sync("PSYNC ? -1")+" "+valkey.sync("PSYNC ? -1"))

		c.check("HPEXPIREAT h 5000000000000 FIELDS 1 f", "[:1]")
		old.expectClosed()
		for _, f := range []*mockFollower{redis, valkey} {
			f.hears("SELECT 0", "HPEXPIREAT h 5000000000000 FIELDS 1 f")
		}
		assert.Equal(t, "REDIS0012", introduce(t, s, "REPLCONF capa psync2").sync(old.resumption()))

		c.check("XCFGSET s IDMP-MAXSIZE 5", "+OK")
		redis.expectClosed()
		valkey.expectClosed()
		assert.Contains(t, introduce(t, s, asValkey).sync(valkey.resumption()), `key "s" of database 0`)

		c.check("DEL s h", ":2")
		proven := introduce(t, s, asRedis8)
		assert.Equal(t, "REDIS0014", proven.sync(redis.resumption()))
		c.send("XADD s 1 f v", "XCFGSET s IDMP-MAXSIZE 6")
		want := []string{"SELECT 0", "XADD s 1-0 f v", "XCFGSET s IDMP-DURATION 100 IDMP-MAXSIZE 6"}
		synctest.Wait()
		resumed := introduce(t, s, asRedis8)
		resumed.check(proven.resumption(), "+CONTINUE "+proven.id)
		resumed.hears(want...)
		proven.hears(want...)
	})
}

func TestSnapshotAlone(t *testing.T) {
	s := newServer(t)
	f := introduce(t, s, "REPLCONF rdb-only 1")
	f.send("SYNC")
	assert.Equal(t, "REDIS0010", f.snapshot())
	f.expectClosed()
	assert.Equal(t, "0", dial(t, s).info("repl_backlog_active"))
}

func contents(t *testing.T, v writes.Viewer) string {
	text, err := writes.Contents(v)
	require.NoError(t, err)
	return text
}

// The chain is a primary, a durable follower with a replica in its process, and a follower of that.
func TestChainConverges(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	clock, dir := ember.NewManualClock(time.Unix(probe.Epoch, 0)), t.TempDir()
	durable, err := ember.Open(dir, ember.WithClock(clock))
	require.NoError(t, err)
	replica, err := durable.Replicate()
	require.NoError(t, err)
	defer replica.Close()
	first := serverFor(t, ember.New(ember.WithClock(clock)), WithPassword("sesame"))
	second, third := serverFor(t, durable), serverFor(t, ember.New(ember.WithClock(clock)))

	wrong, err := second.Follow(Primary{Dial: first.Dial, Password: "wrong"})
	require.NoError(t, err)
	require.Eventually(t, func() bool { return strings.Contains(fmt.Sprint(wrong.Status().Err), "WRONGPASS") }, patience, time.Millisecond)
	last, err := third.Follow(Primary{Dial: second.Dial})
	require.NoError(t, err)

	random, c := writes.New(1), dial(t, first)
	c.check("AUTH sesame", "+OK")
	var link *Link
	for round := range 8 {
		for i := range 200 {
			require.NoError(t, random.Step(first.store, clock))
			switch {
			case i != 100:
			case round%4 == 0:
				require.NoError(t, second.Promote())
				link, err = second.Follow(Primary{Dial: first.Dial, User: "default", Password: "sesame"})
				require.NoError(t, err)
			case round%4 == 2:
				c.check("CLIENT KILL TYPE replica", ":1")
			}
		}
		require.NoError(t, link.Wait(ctx))
		require.NoError(t, last.Wait(ctx))
		require.NoError(t, replica.Wait(ctx))
		want := contents(t, first.store)
		for _, copied := range []writes.Viewer{durable, replica, third.store} {
			require.Equal(t, want, contents(t, copied), "round %d", round)
		}
	}
	require.NoError(t, first.WaitFollowers(ctx, 1))
	c.check("WAITAOF 0 1 0", "[:0 :1]")
	require.NoError(t, link.Wait(ctx))
	lag, err := link.Lag(ctx)
	require.NoError(t, err)
	assert.Zero(t, lag)
	assert.Equal(t, [2]int{1, 1}, [2]int{link.Status().FullSyncs, link.Status().PartialSyncs})

	require.NoError(t, durable.Close())
	<-link.Done()
	require.ErrorIs(t, link.Status().Err, ember.ErrClosed)
	reopened, err := ember.Open(dir, ember.WithClock(clock))
	require.NoError(t, err)
	defer reopened.Close()
	assert.Equal(t, contents(t, first.store), contents(t, reopened))
}

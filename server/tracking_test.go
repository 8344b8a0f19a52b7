package server

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/internal/serveropt"
)

const invalidateAll = `>["invalidate" _]`

func invalidation(key string) string { return `>["invalidate" ["` + key + `"]]` }

func dialTracking(t testing.TB, s *Server, options string) *peer {
	p := dial(t, s)
	p.do("HELLO 3")
	p.check("CLIENT TRACKING ON "+options, "+OK")
	return p
}

// expectOnly expects pushes, and that nothing else is on its way.
func (p *peer) expectOnly(pushes ...string) {
	p.t.Helper()
	p.check("PING", append(pushes, "+PONG")...)
}

func TestTrackingSeesTheTypedAPIAndTheClock(t *testing.T) {
	clock := ember.NewManualClock(time.Unix(2e9, 0))
	s := serverFor(t, ember.New(ember.WithClock(clock)))
	p := dialTracking(t, s, "NOLOOP")

	p.check("GET k", "_")
	require.NoError(t, s.store.SetEx("k", "v", time.Second))
	p.expectOnly(invalidation("k"))
	p.check("GET k", `"v"`)
	clock.Advance(2 * time.Second)
	p.expectOnly(invalidation("k"))

	p.check("GET k", "_")
	require.Error(t, s.store.Update(func(tx *ember.Tx) error {
		require.NoError(t, tx.Set("k", "undone"))
		return assert.AnError
	}))
	p.expectOnly()

	p.check("SWAPDB 0 1", "+OK", invalidateAll)
	p.check("FLUSHALL", "+OK", invalidateAll)
	p.expectOnly()
	assert.Equal(t, "0", p.info("tracking_total_keys"))
}

func TestTrackingSeesAGroupMakeItsStream(t *testing.T) {
	for _, options := range []string{"", "BCAST"} {
		s := newServer(t)
		p, writer := dialTracking(t, s, options), dial(t, s)
		p.check("EXISTS s", ":0")
		writer.check("XGROUP CREATE s first $ MKSTREAM", "+OK")
		p.expectOnly(invalidation("s"))
		p.check("EXISTS s", ":1")
		writer.check("XGROUP CREATE s second $ MKSTREAM", "+OK")
		p.expectOnly()
	}
}

func TestTrackingSeesEviction(t *testing.T) {
	s := serverFor(t, ember.New(ember.WithMaxMemory(1<<20, ember.VolatileTTL)))
	p := dialTracking(t, s, "NOLOOP")
	require.NoError(t, s.store.SetEx("k", string(make([]byte, 600<<10)), time.Hour))
	p.check("EXISTS k", ":1")
	p.send("SET other " + fmt.Sprintf("%0600000d", 0))
	p.expect("+OK", invalidation("k"))
}

func TestNoLoopHidesOnlyOwnWrites(t *testing.T) {
	s := newServer(t)
	p, mover := dialTracking(t, s, "NOLOOP"), dial(t, s)
	p.check("LLEN to", ":0")
	mover.send("BLMOVE from to LEFT LEFT 0")
	p.awaitInfo("blocked_clients", "1")
	p.check("LPUSH from x", ":1", invalidation("to"))

	// The first client of a second server has the same number.
	p.check("GET k", "_")
	second := New(s.store)
	defer second.Close()
	dial(t, second).check("SET k v", "+OK")
	p.expectOnly(invalidation("k"))

	p.check("PFADD h a", ":1")
	p.check("PFCOUNT h", ":1")
	dial(t, s).check("PFADD h b", ":1")
	p.expectOnly(invalidation("h"))
}

func TestBlockedReadIsInvalidatedAfterItsReply(t *testing.T) {
	s := newServer(t)
	p, writer := dialTracking(t, s, ""), dial(t, s)
	p.send("XREAD BLOCK 0 STREAMS s 0")
	writer.awaitInfo("blocked_clients", "1")
	writer.check("XADD s 1-1 f v", `"1-1"`)
	for p.receive().Kind == resp.Push {
		continue
	}
	p.expectOnly(invalidation("s"))
}

func TestTrackingTableIsBounded(t *testing.T) {
	s := newServer(t)
	p := dialTracking(t, s, "")
	p.check("CONFIG SET tracking-table-max-keys 10", "+OK")
	cached := map[string]bool{}
	for i := range 100 {
		p.send("GET k"+strconv.Itoa(i), "PING")
		p.expect("_")
		cached["k"+strconv.Itoa(i)] = true
		for v := p.receive(); v.Kind == resp.Push; v = p.receive() {
			delete(cached, v.Elems[1].Elems[0].Str)
		}
	}
	assert.Len(t, cached, 10)
	assert.Equal(t, "10", p.info("tracking_total_keys"))

	// Clients that have gone do not pile up under a key that never changes.
	p.check("CONFIG SET tracking-table-max-keys 0", "+OK")
	for range 100 {
		passing := dialTracking(t, s, "")
		passing.check("GET popular", "_")
		passing.check("RESET", "+RESET")
	}
	assert.Contains(t, []string{"11", "12"}, p.info("tracking_total_items"), "the smallest slice holds one reader, or two on 32 bits")
	p.check("CLIENT TRACKING OFF", "+OK")
	assert.Nil(t, s.tracking.readers)
}

// Readers cache what they read while writers change it. Whenever the writers rest, every cache must be right.
func TestNoCacheGoesStale(t *testing.T) {
	s := newServer(t)
	keys := []string{"a", "b", "c"}
	type reader struct {
		*peer
		inMulti bool
		cache   map[string]string
	}
	var readers []reader
	for i, options := range []string{"", "NOLOOP", "BCAST", "", "NOLOOP"} {
		readers = append(readers, reader{dialTracking(t, s, options), i > 2, map[string]string{}})
	}
	next := func(r reader) resp.Value {
		for {
			v := r.receive()
			if v.Kind != resp.Push {
				return v
			}
			for _, key := range v.Elems[1].Elems {
				delete(r.cache, key.Str)
			}
		}
	}
	writer := dial(t, s)
	for round := range 300 {
		var all sync.WaitGroup
		all.Go(func() {
			for _, key := range keys {
				_, err := s.store.Incr(key)
				assert.NoError(t, err)
			}
		})
		all.Go(func() { writer.do("INCR " + keys[round%len(keys)]) })
		for _, r := range readers {
			all.Go(func() {
				for _, key := range keys {
					if !r.inMulti {
						r.send("GET " + key)
						r.cache[key] = next(r).Str
						continue
					}
					r.send("MULTI", "INCR "+key, "GET "+key, "EXEC")
					for range 3 {
						next(r)
					}
					r.cache[key] = next(r).Elems[1].Str
				}
			})
		}
		all.Wait()
		for i, r := range readers {
			r.send("PING")
			next(r)
			for key, cached := range r.cache {
				now, err := s.store.Get(key)
				require.NoError(t, err)
				require.Equal(t, now, cached, "round %d, reader %d, key %s", round, i, key)
			}
		}
	}
}

func TestRedirectedInvalidationWaitsForTheReply(t *testing.T) {
	stalled, resume := make(chan struct{}), make(chan struct{})
	s := newServer(t, func(o *serveropt.Options) {
		o.Hook = func(c serveropt.Command) serveropt.Verdict {
			if c.Args[0] == "ECHO" {
				close(stalled)
				<-resume
			}
			return serveropt.Verdict{}
		}
	})
	target := dial(t, s)
	id := target.do("CLIENT ID").Int
	target.do("HELLO 3")
	p := dialTracking(t, s, fmt.Sprint("REDIRECT ", id))

	p.send("GET k", "ECHO stall")
	<-stalled
	require.NoError(t, s.store.Set("k", "v"))
	target.expectOnly()
	close(resume)
	p.expect("_", `"stall"`)
	target.expect(invalidation("k"))
}

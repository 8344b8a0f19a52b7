package ember_test

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/heap/heaptest"
	"github.com/ember/ember/internal/history"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// underLoad runs two writers of random histories until the returned function is called.
func underLoad(t *testing.T, s *ember.Store, clock *ember.ManualClock) (stop func()) {
	var stopped atomic.Bool
	var wg sync.WaitGroup
	for seed := range uint64(2) {
		wg.Go(func() {
			h := history.New(seed)
			for h.Bulk = 150; !stopped.Load(); time.Sleep(20 * time.Microsecond) {
				assert.NoError(t, h.Step(s, clock))
			}
		})
	}
	return func() {
		stopped.Store(true)
		wg.Wait()
	}
}

func replicaOf(t *testing.T, primary interface {
	Replicate(...ember.Option) (*ember.Replica, error)
}, opts ...ember.Option) *ember.Replica {
	r := must(primary.Replicate(opts...))
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return r
}

func TestReplicasThatJoinUnderLoadConverge(t *testing.T) {
	s, clock := newStore(t)
	stop := underLoad(t, s, clock)
	var replicas []*ember.Replica
	for _, backlog := range []int64{1, 2000, 1 << 20} {
		time.Sleep(10 * time.Millisecond)
		r := replicaOf(t, s, ember.WithReplicaBacklog(backlog))
		chained := replicaOf(t, r)
		replicas = append(replicas, replicaOf(t, chained, ember.WithReplicaBacklog(500)), chained, r)
	}
	time.Sleep(50 * time.Millisecond)
	stop()
	clock.Advance(time.Hour) // so that nothing is left to expire
	for _, r := range replicas {
		require.NoError(t, r.Wait(t.Context()))
		require.Equal(t, contentsOf(t, s), contentsOf(t, r))
		checkInvariants(t, r.Commands)
	}
}

func TestAReplicaNeverShowsHalfATransaction(t *testing.T) {
	s, _ := newStore(t)
	require.NoError(t, s.MSet(map[string]string{"a": "0", "b": "0"}))
	r := replicaOf(t, s, ember.WithReplicaBacklog(5000))
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 5000 {
			assert.NoError(t, s.UpdateKeys([]string{"a", "b"}, func(tx *ember.Tx) error {
				must(tx.Incr("a"))
				return errOf(tx.Incr("b"))
			}))
		}
	}()
	for last := 0; last < 5000; {
		a, b := must(strconv.Atoi(must(r.Get("a")))), must(strconv.Atoi(must(r.Get("b"))))
		both := must(r.MGet("a", "b"))
		if a < last || b < a || both[0] != both[1] {
			t.Fatalf("after %d came a=%d, b=%d, then %v", last, a, b, both)
		}
		last = b
	}
	<-done
}

// stall holds a replica up while fn runs.
func stall(t *testing.T, r *ember.Replica, fn func()) {
	require.NoError(t, r.View(func(*ember.Tx) error { fn(); return nil }))
}

func TestAStalledReplicaCostsBoundedMemoryAndSyncsAfresh(t *testing.T) {
	var log strings.Builder
	s, _ := newStore(t)
	r := replicaOf(t, s, ember.WithReplicaBacklog(100_000), ember.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	feed := must(r.Changes(ember.FeedOptions{}))
	stall(t, r, func() {
		before := heaptest.Live()
		for i := range 5000 {
			require.NoError(t, s.Set("k", strings.Repeat("v", i)))
		}
		require.Less(t, heaptest.Live()-before, int64(1<<20), "of 12 MB written")
		require.EqualValues(t, 5000, r.Lag())
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		require.ErrorIs(t, r.Wait(ctx), context.DeadlineExceeded)
	})
	require.NoError(t, r.Wait(t.Context()))
	require.Zero(t, r.Lag())
	require.Equal(t, 4999, must(r.StrLen("k")))
	require.Contains(t, log.String(), "synced afresh")
	require.ErrorIs(t, errOf(feed.Next(t.Context())), ember.ErrLagged)
}

func TestAReplicaKeepsEveryWriteOfAPrimaryThatCloses(t *testing.T) {
	for _, backlog := range []int64{1, 1 << 20} {
		s := ember.New()
		r := replicaOf(t, s, ember.WithReplicaBacklog(backlog))
		stall(t, r, func() {
			for range 100 {
				must(s.Incr("n"))
			}
			require.NoError(t, s.Close())
		})
		require.NoError(t, r.Wait(t.Context()))
		require.Equal(t, "100", must(r.Get("n")))
		promoted := must(r.Promote())
		require.EqualValues(t, 101, must(promoted.Incr("n")))
		require.NoError(t, promoted.Close())
	}
}

func TestAReplicaHidesWhatExpiredAndLeavesDeletingToItsPrimary(t *testing.T) {
	s, _ := newStore(t)
	ahead := ember.NewManualClock(start)
	r := replicaOf(t, s, ember.WithClock(ahead))
	require.NoError(t, s.SetEx("n", "5", time.Second))
	require.NoError(t, r.Wait(t.Context()))
	ahead.Advance(time.Hour)
	require.ErrorIs(t, errOf(r.Get("n")), ember.ErrNotFound)
	require.Empty(t, must(r.Keys("*")))
	require.Equal(t, 1, must(r.DBSize()))

	must(s.Append("n", "0"))
	must(s.Persist("n"))
	require.NoError(t, r.Wait(t.Context()))
	require.Equal(t, "50", must(r.Get("n")))
}

func TestPromotionUnderLoadIsDurableAndKeepsItsFollowers(t *testing.T) {
	s, clock := newStore(t)
	stop := underLoad(t, s, nil)
	r := replicaOf(t, s)
	chained := replicaOf(t, r)
	require.NoError(t, s.DB(5).Set("before", "v"))
	dir := t.TempDir()
	promoted := must(r.PromoteTo(dir))
	stop()
	require.NoError(t, s.DB(5).Set("primary only", "v"))
	require.NoError(t, promoted.DB(5).Set("after", "v"))
	require.ErrorIs(t, errOf(r.Promote()), ember.ErrClosed)
	require.ErrorIs(t, r.Set("k", "v"), ember.ErrReadOnly)
	require.NoError(t, r.Close())

	want := contentsOf(t, promoted)
	require.NoError(t, chained.Wait(t.Context()))
	require.Equal(t, want, contentsOf(t, chained))
	require.NoError(t, promoted.Close())
	reopened := must(ember.Open(dir, ember.WithClock(clock)))
	defer reopened.Close()
	require.Equal(t, want, contentsOf(t, reopened))
	require.ElementsMatch(t, []string{"before", "after"}, must(reopened.DB(5).Keys("*")))
}

// A bubble fails if a goroutine outlives it.
func TestNothingOutlivesClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := must(ember.Open(t.TempDir(), ember.WithSync(ember.SyncEverySecond), ember.WithMaxMemory(1<<20, ember.AllKeysLRU)))
		r := must(s.Replicate())
		feed := must(s.Changes(ember.FeedOptions{}))
		require.NoError(t, s.SetEx("soon", "v", time.Hour))
		require.NoError(t, s.SetEx("late", "v", 1000*time.Hour))
		blocked := make(chan error)
		go func() {
			_, _, err := s.BLPop(context.Background(), "queue")
			blocked <- err
		}()
		time.Sleep(24 * time.Hour)
		require.Equal(t, 1, must(r.DBSize()))
		require.NoError(t, s.Close())
		require.ErrorIs(t, <-blocked, ember.ErrClosed)
		for range 3 {
			must(feed.Next(t.Context()))
		}
		require.ErrorIs(t, errOf(feed.Next(t.Context())), ember.ErrClosed)
	})
}

func TestAPromotedReplicaGetsThePrimarysPresentLimit(t *testing.T) {
	s, _ := newStore(t, ember.WithMaxMemory(20_000, ember.AllKeysLFU))
	first, durable := replicaOf(t, s), replicaOf(t, s)
	own := replicaOf(t, s, ember.WithMaxMemory(3<<20, ember.AllKeysLRU))
	chained, late := replicaOf(t, first), replicaOf(t, first)
	require.NoError(t, s.SetMaxMemory(1<<20, ember.NoEviction))
	for i := range 1000 {
		require.NoError(t, s.Set(numbered("k", i), "v"))
	}
	check := func(promoted *ember.Store, limit int64) *ember.Store {
		t.Cleanup(func() { require.NoError(t, promoted.Close()) })
		require.Equal(t, 1000, must(promoted.DBSize()))
		require.Equal(t, limit, must(promoted.Stats()).MaxBytes)
		return promoted
	}
	check(must(chained.Promote()), 1<<20)
	check(must(durable.PromoteTo(t.TempDir())), 1<<20)
	check(must(own.Promote()), 3<<20)
	require.NoError(t, check(must(first.Promote()), 1<<20).SetMaxMemory(2<<20, ember.NoEviction))
	check(must(late.Promote()), 2<<20)
}

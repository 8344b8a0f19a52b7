package ember_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ember/ember"
	"github.com/stretchr/testify/require"
)

// A source is a loader that takes a second, and numbers its answers.
type source struct {
	loads, cancelled atomic.Int32
	fail             func() error
}

func (s *source) load(ctx context.Context, key string) (string, error) {
	n := s.loads.Add(1)
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
		s.cancelled.Add(1)
		return "", ctx.Err()
	}
	if s.fail != nil {
		return "", s.fail()
	}
	return numbered(key, int(n)), nil
}

type cacheRig struct {
	*ember.Cache[string]
	store  *ember.Store
	source *source
}

type cacheReply struct {
	value string
	err   error
}

// ask starts a Get, and returns once it is waiting or done.
func (r cacheRig) ask(ctx context.Context, key string) <-chan cacheReply {
	reply := make(chan cacheReply, 1)
	go func() {
		value, err := r.Get(ctx, key)
		reply <- cacheReply{value, err}
	}()
	synctest.Wait()
	return reply
}

func inCacheBubble(t *testing.T, o ember.CacheOptions[string], test func(*testing.T, cacheRig)) {
	synctest.Test(t, func(t *testing.T) {
		r := cacheRig{store: ember.New(), source: new(source)}
		defer r.store.Close()
		o.Prefix, o.Load = "c:", r.source.load
		r.Cache = must(ember.NewCache(r.store, o))
		test(t, r)
	})
}

func TestMissesShareALoadThatOutlivesItsFirstCaller(t *testing.T) {
	inCacheBubble(t, ember.CacheOptions[string]{TTL: time.Minute}, func(t *testing.T, r cacheRig) {
		ctx, cancel := context.WithCancel(t.Context())
		first, second, third := r.ask(ctx, "k"), r.ask(t.Context(), "k"), r.ask(t.Context(), "k")
		cancel()
		require.ErrorIs(t, (<-first).err, context.Canceled)
		require.Equal(t, cacheReply{value: "k1"}, <-second)
		require.Equal(t, cacheReply{value: "k1"}, <-third)
		require.Equal(t, "k1", must(r.Get(t.Context(), "k")))
		require.Equal(t, time.Minute, must(r.store.TTL("c:k")))
		require.EqualValues(t, 1, r.source.loads.Load())
	})
}

func TestALoadEndsWhenNobodyWaitsOrTheStoreCloses(t *testing.T) {
	inCacheBubble(t, ember.CacheOptions[string]{}, func(t *testing.T, r cacheRig) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		require.ErrorIs(t, (<-r.ask(ctx, "k")).err, context.DeadlineExceeded)
		waiting := r.ask(t.Context(), "k")
		require.NoError(t, r.store.Close())
		require.EqualValues(t, 2, r.source.cancelled.Load())
		require.ErrorIs(t, (<-waiting).err, ember.ErrClosed)
	})
}

func TestALoadOvertakenByAnyWriteIsDiscarded(t *testing.T) {
	for name, write := range map[string]func(cacheRig) error{
		"Del":      func(r cacheRig) error { return errOf(r.Del("k")) },
		"GetDel":   func(r cacheRig) error { _, _ = r.store.GetDel("c:k"); return nil },
		"Expire":   func(r cacheRig) error { return errOf(r.store.Expire("c:k", 0)) },
		"FlushAll": func(r cacheRig) error { return r.store.FlushAll() },
		"SwapDB":   func(r cacheRig) error { return r.store.SwapDB(1, 0) },
		"in Update": func(r cacheRig) error {
			return r.store.Update(func(tx *ember.Tx) error { return errOf(tx.Del("c:k")) })
		},
		"short Set": func(r cacheRig) error { return r.SetEx("k", "set", time.Millisecond) },
	} {
		t.Run(name, func(t *testing.T) {
			inCacheBubble(t, ember.CacheOptions[string]{}, func(t *testing.T, r cacheRig) {
				early := r.ask(t.Context(), "k")
				require.NoError(t, write(r))
				time.Sleep(time.Second / 2)
				late := r.ask(t.Context(), "k")
				require.Equal(t, "k1", (<-early).value)
				require.ErrorIs(t, errOf(r.store.Get("c:k")), ember.ErrNotFound)
				require.Equal(t, "k2", (<-late).value)
				require.Equal(t, "k2", must(r.store.Get("c:k")))
			})
		})
	}
}

func TestALoadersFailureReachesItsCallersAndIsNotCached(t *testing.T) {
	inCacheBubble(t, ember.CacheOptions[string]{AbsentTTL: time.Minute}, func(t *testing.T, r cacheRig) {
		down := errors.New("down")
		for _, fail := range []func() error{func() error { return down }, func() error { panic(down) }} {
			r.source.fail = fail
			a, b := r.ask(t.Context(), "k"), r.ask(t.Context(), "k")
			require.ErrorIs(t, (<-a).err, down)
			require.ErrorIs(t, (<-b).err, down)
		}
		r.source.fail = func() error { runtime.Goexit(); return nil }
		var panicked *ember.PanicError
		require.ErrorAs(t, errOf(r.Get(t.Context(), "k")), &panicked)
		require.Contains(t, panicked.Stack, "cache_test.go")
		r.source.fail = nil
		require.Equal(t, "k4", must(r.Get(t.Context(), "k")))
	})
}

func TestAbsenceIsRememberedUntilItsTTLOrAWrite(t *testing.T) {
	inCacheBubble(t, ember.CacheOptions[string]{AbsentTTL: time.Minute}, func(t *testing.T, r cacheRig) {
		r.source.fail = func() error { return ember.ErrNotFound }
		for _, loads := range []int32{1, 1, 2} {
			require.ErrorIs(t, errOf(r.Get(t.Context(), "k")), ember.ErrNotFound)
			require.Equal(t, loads, r.source.loads.Load())
			time.Sleep(40 * time.Second)
		}
		require.NoError(t, r.store.Set("c:k", "arrived"))
		require.Equal(t, "arrived", must(r.Get(t.Context(), "k")))

		must(r.store.SAdd("c:set", "a user's own"))
		require.ErrorIs(t, errOf(r.Get(t.Context(), "set")), ember.ErrWrongType)
	})
}

func TestRefreshAheadNeverMakesACallerWait(t *testing.T) {
	inCacheBubble(t, ember.CacheOptions[string]{TTL: time.Minute, RefreshAhead: 10 * time.Second}, func(t *testing.T, r cacheRig) {
		must(r.Get(t.Context(), "k"))
		for range 1200 {
			before := time.Now()
			must(r.Get(t.Context(), "k"))
			require.Equal(t, before, time.Now())
			time.Sleep(100 * time.Millisecond)
		}
		require.Equal(t, "k3", must(r.Get(t.Context(), "k")))
	})
}

func TestCodecsAndJitter(t *testing.T) {
	type user struct{ Name string }
	s, _ := newStore(t)
	users := must(ember.NewCache(s, ember.CacheOptions[user]{DB: 2, Prefix: "u:", TTL: time.Hour, Jitter: time.Minute}))
	ttls := map[time.Duration]bool{}
	for range 20 {
		require.NoError(t, users.Set("1", user{"Ada"}))
		ttl := must(s.DB(2).TTL("u:1"))
		require.InDelta(t, time.Hour-time.Minute/2, ttl, float64(time.Minute/2))
		ttls[ttl] = true
	}
	require.Greater(t, len(ttls), 15)
	require.JSONEq(t, `{"Name":"Ada"}`, must(s.DB(2).Get("u:1")))
	require.Equal(t, user{"Ada"}, must(users.Get(t.Context(), "1")))
	require.ErrorIs(t, errOf(users.Get(t.Context(), "2")), ember.ErrNotFound)
	require.NoError(t, s.DB(2).Set("u:1", "{"))
	require.ErrorContains(t, errOf(users.Get(t.Context(), "1")), `decoding cached "u:1"`)

	blobs, blob := must(ember.NewCache(s, ember.CacheOptions[[]byte]{})), []byte(strings.Repeat("\xff", 5000))
	require.NoError(t, blobs.Set("b", blob))
	must(blobs.Get(t.Context(), "b"))[0] = 0
	require.Equal(t, string(blob), must(s.Get("b")))
}

func TestCacheOptionsThatMakeNoSenseAreRefused(t *testing.T) {
	s, _ := newStore(t)
	load := new(source).load
	for _, o := range []ember.CacheOptions[string]{
		{DB: 16}, {TTL: -time.Second}, {Jitter: time.Second}, {TTL: time.Second, Jitter: time.Second},
		{AbsentTTL: time.Second}, {Load: load, RefreshAhead: 1}, {Load: load, TTL: 10, Jitter: 5, RefreshAhead: 5},
	} {
		require.ErrorIs(t, errOf(ember.NewCache(s, o)), ember.ErrInvalid, "%+v", o)
	}
}

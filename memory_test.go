package ember_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/heap/heaptest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var evictingPolicies = []ember.EvictionPolicy{
	ember.AllKeysLFU, ember.AllKeysLRU, ember.AllKeysLRM, ember.AllKeysRandom,
	ember.VolatileLFU, ember.VolatileLRU, ember.VolatileLRM, ember.VolatileRandom, ember.VolatileTTL,
}

func numbered(prefix string, i int) string { return prefix + strconv.Itoa(i) }

func usedBytes(s *ember.Store) int64 { return must(s.Stats()).Bytes }

func TestEveryPolicyKeepsTheLimitAndTheKeyJustSet(t *testing.T) {
	for _, policy := range evictingPolicies {
		for _, limit := range []int64{20_000, 400_000} {
			t.Run(fmt.Sprint(policy, limit), func(t *testing.T) {
				s, _ := newStore(t, ember.WithMaxMemory(limit, policy))
				r, rng := must(s.Replicate()), rand.New(rand.NewPCG(1, 1))
				defer r.Close()
				for i := range 3000 {
					db, key, value := s.DB(i%3), numbered("k", i), strings.Repeat("v", rng.IntN(8<<rng.IntN(10)))
					require.NoError(t, db.SetEx(key, value, time.Hour))
					require.Equal(t, value, must(db.Get(key)))
					if i%7 == 0 {
						require.LessOrEqual(t, usedBytes(s), limit)
					}
				}
				st := must(s.Stats())
				require.Greater(t, st.Bytes, limit*3/4)
				require.EqualValues(t, 3000, int64(st.Keys)+st.Evictions)
				require.NoError(t, r.Wait(t.Context()))
				require.ElementsMatch(t, must(s.Keys("*")), must(r.Keys("*")))
			})
		}
	}
}

func TestNoEvictionRefusesGrowthAndAllowsDeletes(t *testing.T) {
	s, _ := newStore(t, ember.WithMaxMemory(200_000, ember.NoEviction))
	must(s.RPush("list", "a", "b"))
	stored := 0
	for ; s.Set(numbered("k", stored), strings.Repeat("v", 100)) == nil; stored++ {
		require.Less(t, stored, 2000)
	}
	big := strings.Repeat("v", 5000)
	for name, err := range map[string]error{
		"Set":    s.Set("new", big),
		"MSet":   s.MSet(map[string]string{"a": "1", "b": big}),
		"Append": errOf(s.Append("k1", big)),
		"RPush":  errOf(s.RPush("list", big)),
		"SAdd":   errOf(s.SAdd("new", big)),
		"HSet":   errOf(s.HSet("new", "f", big)),
		"ZAdd":   errOf(s.ZAdd("new", ember.Z{Member: big})),
	} {
		assert.ErrorIs(t, err, ember.ErrOutOfMemory, name)
	}
	require.NoError(t, s.SetMaxMemory(100_000, ember.NoEviction))
	require.ErrorIs(t, errOf(s.SetBit("new", 1, true)), ember.ErrOutOfMemory)
	require.ErrorIs(t, errOf(s.PFAdd("new", "a")), ember.ErrOutOfMemory)
	require.ErrorIs(t, errOf(s.Incr("new")), ember.ErrOutOfMemory)
	require.NoError(t, s.SetMaxMemory(200_000, ember.NoEviction))
	require.Equal(t, stored+1, must(s.DBSize()))
	require.Equal(t, "b", must(s.RPop("list")))
	for i := range 100 {
		require.Equal(t, 1, must(s.Del(numbered("k", i))))
	}
	require.NoError(t, s.Set("new", big))
	require.Zero(t, must(s.Stats()).Evictions)
}

func TestATransactionCannotOutgrowTheLimit(t *testing.T) {
	s, _ := newStore(t, ember.WithMaxMemory(100_000, ember.NoEviction))
	err := s.Update(func(tx *ember.Tx) (err error) {
		for i := 0; i < 10_000 && err == nil; i++ {
			err = tx.Set(numbered("k", i), "value")
		}
		return err
	})
	require.ErrorIs(t, err, ember.ErrOutOfMemory)
	require.Zero(t, must(s.DBSize()))
	require.NoError(t, s.Set("k", "v"))
}

func TestAValueLargerThanTheLimitEvictsNothing(t *testing.T) {
	s, _ := newStore(t, ember.WithMaxMemory(1<<20, ember.AllKeysLFU))
	for i := range 100 {
		require.NoError(t, s.Set(numbered("k", i), "v"))
	}
	require.ErrorIs(t, s.Set("big", strings.Repeat("v", 1<<20)), ember.ErrOutOfMemory)
	require.Equal(t, 100, must(s.DBSize()))

	for name, grow := range map[string]func(part string) error{
		"string": func(part string) error { return errOf(s.Append("string", part)) },
		"list":   func(part string) error { return errOf(s.RPush("list", part)) },
		"set":    func(part string) error { return errOf(s.SAdd("set", part)) },
		"hash":   func(part string) error { return errOf(s.HSet("hash", part, "v")) },
		"zset":   func(part string) error { return errOf(s.ZAdd("zset", ember.Z{Member: part})) },
	} {
		var err error
		for i := 0; err == nil; i++ {
			err = grow(numbered(strings.Repeat("v", 10_000), i))
			require.Less(t, i, 120, name)
		}
		require.ErrorIs(t, err, ember.ErrOutOfMemory, name)
		require.Greater(t, must(s.MemoryUsage(name)), int64(900_000), name)
	}
}

func TestAVolatilePolicyEvictsOnlyKeysWithADeadline(t *testing.T) {
	s, _ := newStore(t, ember.WithMaxMemory(300_000, ember.VolatileTTL))
	value := strings.Repeat("v", 200)
	for i := range 600 {
		require.NoError(t, s.SetEx(numbered("timed", i), value, time.Duration(i+1)*time.Hour))
	}
	stored := 0
	for ; must(s.Stats()).Evictions < 200; stored++ {
		require.NoError(t, s.Set(numbered("kept", stored), value))
	}
	require.Len(t, must(s.Keys("timed5??")), 100, "those that expire last stay")
	for ; s.Set(numbered("kept", stored), value) == nil; stored++ {
		require.Less(t, stored, 2000)
	}
	require.Len(t, must(s.Keys("kept*")), stored)
	require.Equal(t, stored, must(s.DBSize()))

	for i := range 10 {
		must(s.Expire(numbered("kept", i), time.Hour))
	}
	require.NoError(t, s.Set("more", value))
}

// hitRatio replays requests on a cache of about 4,000 keys, and measures the second half.
func hitRatio(t *testing.T, policy ember.EvictionPolicy, requests int, key func(i int) int) float64 {
	s, _ := newStore(t, ember.WithMaxMemory(300_000, policy))
	hits := 0
	for i := range requests {
		k := numbered("key:", key(i))
		if _, err := s.Get(k); err != nil {
			require.NoError(t, s.Set(k, "sixteen bytes..."))
		} else if i >= requests/2 {
			hits++
		}
	}
	return float64(hits) / float64(requests/2)
}

func TestLFUResistsScansAndLoopsAndFollowsTheHotSet(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	scans := func(i int) int {
		if i/6000%2 == 0 {
			return rng.IntN(2000)
		}
		return 10_000 + i
	}
	assert.Greater(t, hitRatio(t, ember.AllKeysLFU, 72_000, scans), 0.48, "of a possible 0.5")
	assert.Less(t, hitRatio(t, ember.AllKeysLRU, 72_000, scans), 0.4)
	assert.Greater(t, hitRatio(t, ember.AllKeysLFU, 60_000, func(i int) int { return i % 10_000 }), 0.3)
	moved := func(i int) int { return min(i/30_000, 1)*10_000 + rng.IntN(3000) }
	assert.Greater(t, hitRatio(t, ember.AllKeysLFU, 140_000, moved), 0.9)
}

func TestAFewLargeValuesAreEvictedByTheirUse(t *testing.T) {
	for _, policy := range []ember.EvictionPolicy{ember.AllKeysLFU, ember.AllKeysLRU} {
		s, _ := newStore(t, ember.WithMaxMemory(500_000, policy))
		value := strings.Repeat("v", 10_000)
		for i := range 500 {
			require.NoError(t, s.Set(numbered("k", i), value))
			for hot := range min(i, 5) {
				require.NoError(t, errOf(s.Get(numbered("k", hot))), "%v, after %d", policy, i)
			}
		}
	}
}

func TestLoweringTheLimitEvictsAtOnceAndIsHeard(t *testing.T) {
	s, _ := newStore(t)
	evicted := must(s.KeyEvents("*", ember.OpEvicted))
	defer evicted.Close()
	for i := range 5000 {
		require.NoError(t, s.Set(numbered("k", i), "v"))
	}
	require.NoError(t, s.SetMaxMemory(100_000, ember.AllKeysLFU))
	require.InDelta(t, 95_000, usedBytes(s), 5000)
	require.ErrorIs(t, errOf(s.Get(must(evicted.Next(t.Context())).Key)), ember.ErrNotFound)

	f := must(s.Fork())
	defer f.Close()
	require.Zero(t, must(f.Stats()).MaxBytes)
	require.ErrorIs(t, s.SetMaxMemory(-1, ember.NoEviction), ember.ErrInvalid)
	require.ErrorIs(t, s.SetMaxMemory(1, 99), ember.ErrInvalid)
}

func TestConcurrentWritersStayUnderTheLimit(t *testing.T) {
	s, _ := newStore(t, ember.WithMaxMemory(200_000, ember.AllKeysLFU))
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			for i := range 5000 {
				assert.NoError(t, s.Set(numbered("k", i*g), strings.Repeat("v", i%300)))
				assert.NoError(t, errOf(s.SAdd(numbered("s", i%50), numbered("m", i))))
				_, _ = s.Get(numbered("k", i))
			}
		})
	}
	wg.Wait()
	require.InDelta(t, 190_000, usedBytes(s), 10_000)
}

func TestTheLimitIsInRealBytesForEveryType(t *testing.T) {
	const limit = 2 << 20
	for name, add := range map[string]func(s *ember.Store, key, member string, i int) error{
		"string": func(s *ember.Store, _, m string, i int) error { return s.Set(m, m[:i%len(m)]) },
		"list":   func(s *ember.Store, k, m string, _ int) error { return errOf(s.RPush(k, m)) },
		"set":    func(s *ember.Store, k, m string, _ int) error { return errOf(s.SAdd(k, m)) },
		"hash":   func(s *ember.Store, k, m string, _ int) error { return errOf(s.HSet(k, m, "v")) },
		"zset":   func(s *ember.Store, k, m string, i int) error { return errOf(s.ZIncrBy(k, float64(i), m)) },
		"bitmap": func(s *ember.Store, k, _ string, i int) error { return errOf(s.SetBit(k, int64(i*977%100_000), true)) },
		"hll":    func(s *ember.Store, k, m string, i int) error { return errOf(s.PFAdd(k+m[len(m)-1:], m, k, m[1:])) },
	} {
		before := heaptest.Live()
		s := ember.New(ember.WithMaxMemory(limit, ember.AllKeysLFU))
		for i, key, left := 0, "", 0; i%1000 != 0 || must(s.Stats()).Evictions < 200; i, left = i+1, left-1 {
			if left == 0 {
				key, left = numbered("k", i), 1<<(i%11)
			}
			require.NoError(t, add(s, key, fmt.Sprintf("member:%025d", i), i))
		}
		assert.InDelta(t, 0.975, float64(heaptest.Live()-before)/limit, 0.125, name)
		require.NoError(t, s.Close())
	}
}

func TestMemoryComesBackAfterExpiryUnread(t *testing.T) {
	s, clock := newStore(t)
	for i := range 50_000 {
		require.NoError(t, s.SetEx(numbered("k", i), "v", time.Minute))
	}
	full := usedBytes(s)
	clock.Advance(time.Minute)
	st := must(s.Stats())
	require.EqualValues(t, 50_000, st.Expirations)
	require.Less(t, st.Bytes, full/50)
}

func TestIdleTimeAndFrequency(t *testing.T) {
	s, clock := newStore(t)
	require.NoError(t, s.Set("k", "v"))
	require.ErrorIs(t, errOf(s.ObjectIdleTime("k")), ember.ErrInvalid)
	require.NoError(t, s.SetMaxMemory(0, ember.AllKeysLRU))
	require.ErrorIs(t, errOf(s.ObjectFreq("k")), ember.ErrInvalid)
	must(s.Get("k"))
	for range 5000 {
		clock.Advance(time.Second)
		require.NoError(t, s.Set("busy", "v"))
	}
	must(s.Exists("k"))
	require.Equal(t, 5000*time.Second, must(s.ObjectIdleTime("k")))
	must(s.Touch("k"))
	clock.Advance(7 * time.Second)
	require.Equal(t, 7*time.Second, must(s.ObjectIdleTime("k")))

	require.NoError(t, s.SetMaxMemory(0, ember.AllKeysLFU))
	must(s.MGet("k", "k", "k"))
	require.Equal(t, 3, must(s.ObjectFreq("k")))
	require.ErrorIs(t, errOf(s.ObjectFreq("absent")), ember.ErrNotFound)
}

func TestPolicyNames(t *testing.T) {
	var p ember.EvictionPolicy
	require.NoError(t, p.UnmarshalText([]byte("AllKeys-LFU")))
	require.Equal(t, "allkeys-lfu", string(must(p.MarshalText())))
	require.ErrorContains(t, p.UnmarshalText([]byte("lfu")), "none of noeviction, allkeys-lfu")
}

func TestMemoryComesBackAfterMassDeletionForEveryType(t *testing.T) {
	const n, keepEvery = 20_000, 200
	type step func(s *ember.Store, member string, i int) error
	for name, steps := range map[string][2]step{
		"keys": {
			func(s *ember.Store, m string, _ int) error { return s.Set(m, m+m+m) },
			func(s *ember.Store, m string, _ int) error { return errOf(s.Del(m)) },
		},
		"list": {
			func(s *ember.Store, m string, _ int) error { return errOf(s.RPush("k", m)) },
			func(s *ember.Store, _ string, _ int) error { return errOf(s.LPop("k")) },
		},
		"set": {
			func(s *ember.Store, m string, _ int) error { return errOf(s.SAdd("k", m)) },
			func(s *ember.Store, m string, _ int) error { return errOf(s.SRem("k", m)) },
		},
		"hash": {
			func(s *ember.Store, m string, _ int) error { return errOf(s.HSet("k", m, m)) },
			func(s *ember.Store, m string, _ int) error { return errOf(s.HDel("k", m)) },
		},
		"zset": {
			func(s *ember.Store, m string, i int) error { return errOf(s.ZIncrBy("k", float64(i), m)) },
			func(s *ember.Store, m string, _ int) error { return errOf(s.ZRem("k", m)) },
		},
		"stream": {
			func(s *ember.Store, m string, _ int) error { return errOf(s.XAdd("k", "f", m)) },
			func(s *ember.Store, _ string, i int) error {
				return errOf(s.XDel("k", ember.StreamID{Ms: uint64(start.UnixMilli()), Seq: uint64(i)}))
			},
		},
		"bitmap": {
			func(s *ember.Store, _ string, i int) error { return errOf(s.SetBit("k", int64(i*1000), true)) },
			func(s *ember.Store, _ string, i int) error { return errOf(s.SetBit("k", int64(i*1000), false)) },
		},
	} {
		s, _ := newStore(t)
		empty := heaptest.Live()
		for i := range n {
			require.NoError(t, steps[0](s, fmt.Sprintf("member:%025d", i), i))
		}
		full := heaptest.Live() - empty
		for i := range n {
			// What stays is scattered, but in a bitmap each bit would keep its page.
			if i%keepEvery != 0 || name == "bitmap" {
				require.NoError(t, steps[1](s, fmt.Sprintf("member:%025d", i), i))
			}
		}
		assert.Less(t, heaptest.Live()-empty, full/10, name)
	}
}

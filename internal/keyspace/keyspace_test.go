package keyspace

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/heap/heaptest"
)

const testSeed = Seed(7)

type record struct {
	value    string
	deadline int64
}

// A pair is a shard and the map that it should equal.
type pair struct {
	shard *Shard
	model map[string]record
}

func newPair() pair {
	p := pair{new(Shard), map[string]record{}}
	p.shard.Init(testSeed)
	return p
}

func (p pair) put(key string, r record) {
	store(p.shard, key, r)
	p.model[key] = r
}

// store edits the key's entry if it can, as the engine does.
func store(s *Shard, key string, r record) {
	var at Place
	if s.Locate(&at, 0, testSeed.Hash(key), key); at.Entry != nil {
		if at.Entry.Borrow() == r.value && s.Retime(&at, r.deadline) {
			return
		}
		if room, ok := s.Reopen(&at, len(r.value), 0, r.deadline); ok {
			copy(room, r.value)
			return
		}
	}
	e, room := s.NewInline(key, len(r.value), 0, r.deadline, true)
	copy(room, r.value)
	s.Put(&at, e)
}

func (p pair) delete(key string) {
	if _, ok := p.model[key]; ok {
		p.shard.Remove(0, testSeed.Hash(key), key)
		delete(p.model, key)
	}
}

func (p pair) fork() pair {
	child := pair{new(Shard), maps.Clone(p.model)}
	p.shard.Fork(child.shard)
	return child
}

func (p pair) expire(t *testing.T, now int64) {
	for due := p.shard.Due(0, now, nil); len(due) > 0; due = p.shard.Due(0, now, nil) {
		for _, e := range due {
			require.LessOrEqual(t, e.Deadline(), now)
			p.delete(e.Key())
		}
	}
	for key, r := range p.model {
		if r.deadline != 0 && r.deadline <= now {
			t.Fatalf("%q was due at %d, and is still there at %d", key, r.deadline, now)
		}
	}
	next, _ := p.shard.NextDue()
	require.Greater(t, next, now)
}

func (p pair) check(t *testing.T) {
	require.NoError(t, p.shard.Check())
	got := map[string]record{}
	for e := range p.shard.All(0) {
		got[e.Key()] = record{e.Borrow(), e.Deadline()}
	}
	require.True(t, maps.Equal(p.model, got))
	require.Nil(t, p.shard.Get(0, testSeed.Hash("absent"), "absent"))
}

func TestShardsAndTheirForksMatchMaps(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pairs := []pair{newPair()}
	for now := int64(1); now < 120; now++ {
		p, keys := pairs[rng.IntN(len(pairs))], 1<<rng.IntN(14)
		switch rng.IntN(6) {
		case 0:
			pairs = append(pairs[max(0, len(pairs)-3):], p.fork())
		case 1:
			p.expire(t, now)
		case 2:
			for key := range maps.Clone(p.model) {
				if testSeed.Hash(key)%16 != uint64(now%16) {
					p.delete(key)
				}
			}
		default:
			for range keys {
				r := record{value: strconv.Itoa(rng.IntN(1000))[1:]}
				if rng.IntN(3) == 0 {
					r.deadline = now + rng.Int64N(30)
				}
				p.put(strconv.Itoa(rng.IntN(2*keys)), r)
			}
		}
		for _, p := range pairs {
			p.check(t)
		}
	}
}

func TestAValueIsEditedOnlyUntilItIsLent(t *testing.T) {
	p := newPair()
	entry := func() *Entry { return p.shard.Get(0, testSeed.Hash("k"), "k") }
	p.put("k", record{"one", 5})
	first := entry()
	p.put("k", record{"three", 4})
	require.Same(t, first, entry())

	lent := first.Lend()
	p.put("k", record{"three", 3})
	require.Same(t, first, entry(), "a deadline is not lent")
	p.put("k", record{"seven", 3})
	require.Equal(t, "three", lent)
	p.check(t)
}

func TestKeysOfEveryLengthAreToldApart(t *testing.T) {
	const hash = 1 // the same for all, so that only their bytes differ
	p := newPair()
	for n := range 20 {
		key := strings.Repeat("k", n)
		require.Nil(t, p.shard.Get(0, hash, key))
		e, _ := p.shard.NewInline(key, 0, 0, 0, false)
		if n > 0 {
			p.shard.Remove(0, hash, key[1:])
		}
		p.shard.Store(0, hash, e)
		require.Same(t, e, p.shard.Get(0, hash, key))
		for i := range n {
			require.Nil(t, p.shard.Get(0, hash, key[:i]))
			require.Nil(t, p.shard.Get(0, hash, key[:i]+"x"+key[i+1:]))
		}
	}
}

func TestScanSeesWhatStaysOnceAcrossResizes(t *testing.T) {
	p, seen := newPair(), map[string]int{}
	for i := range 2000 {
		p.put("stays"+strconv.Itoa(i), record{})
	}
	pages := 0
	for at := Cursor(0); at.Shard() == 0; pages++ {
		visited := 0
		at = p.shard.Scan(0, at, 50, func(e *Entry) { seen[e.Key()]++; visited++ })
		require.Less(t, visited, 80)
		for i := range 6000 {
			if key := strconv.Itoa(i); pages%4 == 0 {
				p.put(key, record{})
			} else if pages%4 == 2 {
				p.delete(key)
			}
		}
	}
	require.Greater(t, pages, 30)
	for i := range 2000 {
		require.Equal(t, 1, seen["stays"+strconv.Itoa(i)])
	}
}

func TestKeysThatCrowdOneRangeLeaveTheDirectorySmall(t *testing.T) {
	p := newPair()
	for i := 0; len(p.model) < 1000; i++ {
		if key := strconv.Itoa(i); positionOf(testSeed.Hash(key))>>(positionBits-11) == 0 {
			p.put(key, record{})
		}
	}
	p.check(t)
	require.LessOrEqual(t, len(p.shard.tables[0].Load().dir), 1000)
}

func TestRandomReachesEveryKey(t *testing.T) {
	p, rng, seen := newPair(), rand.New(rand.NewPCG(3, 4)), map[string]record{}
	for i := range 1000 {
		p.put(strconv.Itoa(i), record{})
	}
	for range 30_000 {
		seen[p.shard.Random(0, rng).Key()] = record{}
	}
	require.Equal(t, slices.Sorted(maps.Keys(p.model)), slices.Sorted(maps.Keys(seen)))
}

func TestBytesIsTheRealHeapAndComesBack(t *testing.T) {
	const n = 100_000
	key := func(i int) string { return fmt.Sprintf("key:%012d", i) }
	var s Shard
	s.Init(testSeed)
	before := heaptest.Live()
	for i := range n {
		store(&s, key(i), record{key(i) + key(i), 1})
	}
	require.InEpsilon(t, heaptest.Live()-before, s.Bytes(), 0.02)
	require.LessOrEqual(t, s.Bytes(), int64(87*n))
	for i := range n {
		s.Remove(0, testSeed.Hash(key(i)), key(i))
	}
	require.Less(t, s.Bytes(), int64(1000))
}

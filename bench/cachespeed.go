package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/report"
)

const cacheSpeedMethod = `Every cache has its limit on (Ember with ` + "`AllKeysLFU`" + `), and is alone in the heap during its turn.
Keys are uniformly random, and all fit, except where the row evicts: there each Set is of a new key. The mix is 90% Get and
10% Set on Zipf keys, and gives elapsed time over the calls of both goroutines. Ember and freecache copy what they store,
while otter and ristretto keep the caller's strings. freecache is read with ` + "`GetFn`" + `, which copies nothing. A Set that
ristretto drops is sent again, and work that a cache has put off is waited for. ristretto has no atomic increment.
Ember overwrites a value in place unless it is a key's first or a Get has returned it. So at 10k keys a Set seldom allocates, but in the mix it does.`

// cacheCalls is the length of one round.
const cacheCalls = 600_000

// A cacheOp gives the nanoseconds per call on a cache that holds the first n keys.
type cacheOp struct {
	name string
	time func(c cache, n, calls int) float64
}

func cacheSpeed(r *run) {
	var calls, evicting measure.Sheet
	for _, n := range []int{r.size(10_000), r.size(1_000_000)} {
		roomy := cacheConfig{entries: 2 * n, bytes: max(1<<20, 200*int64(n))}
		expiring, counters := roomy, roomy
		expiring.expiring, counters.counters = true, true
		for _, part := range []struct {
			sheet  *measure.Sheet
			config cacheConfig
			ratio  float64
			ops    []cacheOp
		}{
			{&calls, roomy, 1.2, []cacheOp{{"Get", timeGets}, {"Set", timeSets}, {"90/10 mix on two goroutines", timeMix}}},
			{&calls, expiring, 1.2, []cacheOp{{"Set with a TTL", timeSets}}},
			{&calls, counters, 1.2, []cacheOp{{"Incr", timeIncrs}}},
			{&evicting, cacheConfig{entries: n, bytes: max(64<<10, 72*int64(n))}, 2, []cacheOp{{"Set while evicting", timeEvictions}}},
		} {
			for range r.rounds(2) {
				for _, kind := range cacheKinds() {
					c := kind.filled(part.config, n)
					for _, op := range part.ops {
						name := fmt.Sprintf("%s, %s keys", op.name, measure.Count(n))
						if r.doing(name, kind.name); c.incr != nil || !part.config.counters {
							part.sheet.Record(name, report.Nanoseconds, report.Times(part.ratio), kind.name, op.time(c, n, r.size(cacheCalls)))
						}
					}
					c.close()
				}
			}
		}
	}
	r.add(calls.Table("With room for every key", 2), evicting.Table("At the limit", 0))
}

func timeGets(c cache, n, calls int) float64 {
	keys, hits := measure.RandomKeys(calls, n), 0
	took := measure.Time(func() {
		for i := range calls {
			if c.get(keys.At(i)) {
				hits++
			}
		}
	})
	measure.Require(hits == calls, "a cache with room for every key missed", calls-hits, "times")
	return took / float64(calls)
}

func timeSets(c cache, n, calls int) float64 { return setEach(c, measure.RandomKeys(calls, n)) }

func timeEvictions(c cache, n, calls int) float64 {
	return setEach(c, measure.NewKeys(calls, func(int) int { return n + rand.IntN(1<<30) }))
}

func setEach(c cache, keys measure.Keys) float64 {
	return measure.Time(func() {
		for i := range keys.Len() {
			c.set(keys.At(i), measure.Value)
		}
		c.settle()
	}) / float64(keys.Len())
}

func timeIncrs(c cache, n, calls int) float64 {
	keys, lost := measure.RandomKeys(calls, n), 0
	took := measure.Time(func() {
		for i := range calls {
			if c.incr(keys.At(i)) < 2 {
				lost++
			}
		}
		c.settle()
	})
	measure.Require(lost == 0, "a cache lost", lost, "counters")
	return took / float64(calls)
}

func timeMix(c cache, n, calls int) float64 {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(rand.Uint64(), 0)), 1.01, 1, uint64(n-1))
	var keys [2]measure.Keys
	for g := range keys {
		keys[g] = measure.NewKeys(calls, func(int) int { return int(zipf.Uint64()) })
	}
	return measure.Time(func() {
		measure.Together(len(keys), func(g int) {
			misses := 0
			for i := range calls {
				if i%10 == 0 {
					c.set(keys[g].At(i), measure.Value)
				} else if !c.get(keys[g].At(i)) {
					misses++
				}
			}
			measure.Require(misses == 0, "a cache with room for every key missed", misses, "times")
		})
		c.settle()
	}) / float64(len(keys)*calls)
}

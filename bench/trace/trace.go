// Package trace makes seeded sequences of cache requests.
package trace

import (
	"math"
	"math/rand/v2"
	"sort"
)

// A Trace is a sequence of requests for keys, which are numbered from 0.
type Trace struct {
	Name     string
	Requests []int32
	// Keys is the number of distinct keys that cache sizes are a share of.
	Keys int
	// ValueSize returns the bytes of a key's value.
	ValueSize func(key int32) int
}

// All returns the five traces, each of so many requests over about so many keys.
func All(requests, keys int, seed uint64) []Trace {
	rng := rand.New(rand.NewPCG(seed, 0))
	skewed, hotSet := zipf(keys, 0.9, rng), zipf(keys/4, 0.8, rng)
	scanned := int32(keys)
	small := func(int32) int { return 32 }
	build := func(name string, size func(int32) int, request func(i int) int32) Trace {
		t := Trace{Name: name, Requests: make([]int32, requests), Keys: keys, ValueSize: size}
		for i := range t.Requests {
			t.Requests[i] = request(i)
		}
		return t
	}
	return []Trace{
		build("skewed", small, func(int) int32 { return skewed() }),
		// A quarter of the time goes to scans of keys that are never asked for again.
		build("skewed with scans", small, func(i int) int32 {
			if i/(keys/4)%4 == 3 {
				scanned++
				return scanned
			}
			return skewed()
		}),
		build("loop", small, func(i int) int32 { return int32(i % (keys / 2)) }),
		// Eight phases, which share no key.
		build("moving hot set", small, func(i int) int32 { return int32(i/(requests/8)*(keys/4)) + hotSet() }),
		build("mixed sizes", mixedSize, func(int) int32 { return skewed() }),
	}
}

// mixedSize is log-uniform from 16 bytes to 4 KB, and has nothing to do with how popular the key is.
func mixedSize(key int32) int {
	return int(16 * math.Pow(256, rand.New(rand.NewPCG(uint64(key), 1)).Float64()))
}

// zipf draws key k in proportion to 1/(k+1)^s. The standard library's needs s > 1, which is more skewed than caches see.
func zipf(keys int, s float64, rng *rand.Rand) func() int32 {
	cumulative, sum := make([]float64, keys), 0.0
	for k := range cumulative {
		sum += math.Pow(float64(k+1), -s)
		cumulative[k] = sum
	}
	return func() int32 { return int32(sort.SearchFloat64s(cumulative, rng.Float64()*sum)) }
}

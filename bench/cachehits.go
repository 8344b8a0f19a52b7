package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/report"
	"github.com/ember/ember/bench/trace"
)

const cacheHitsMethod = `Five [synthetic traces](../bench/trace/trace.go) of 600,000 requests over about 100,000 keys; a miss is followed by a Set.
otter is sized to hold 5%, 10% or 25% of the keys, and its live heap is then measured. For **the same heap** that is Ember's limit,
and ristretto and freecache are sized until their live heap is the same, and left out if they cannot come within 15% of it. For **the same entries**, on the traces of one value size,
Ember's limit is lowered until it holds as many keys as otter. Each peer's policy sees every call before the next.
Under churn, collections of 1 to 300 elements are written until the store has evicted twice what it holds.`

// minLimit leaves room for the largest value of a trace, even in a quick run.
const minLimit = 32 << 10

func cacheHits(r *run) {
	sameHeap, sameEntries := report.Table{Title: "Hit ratio in the same heap"}, report.Table{Title: "Hit ratio with the same entries"}
	behind, kinds := 0.0, cacheKinds()
	for _, t := range trace.All(r.size(600_000), max(1000, r.size(100_000)), rand.Uint64()) {
		for _, percent := range []int{5, 10, 25} {
			name, entries := fmt.Sprintf("%s, %d%%", t.Name, percent), t.Keys*percent/100
			r.doing(name)
			config := cacheConfig{entries: entries, inStep: true, overhead: 100, weighted: t.ValueSize(0) != t.ValueSize(1)}
			for key := range int32(entries) {
				config.bytes += int64(config.overhead + measure.KeyBytes + t.ValueSize(key))
			}
			hits, heap := replay(kinds[1], config, t)
			otter := report.Figure{Peer: kinds[1].name, Value: hits}

			row := report.Row{Name: name, Unit: report.Percent, Peers: []report.Figure{otter}, Target: report.AtLeast(otter.Value)}
			row.Ember, _ = replay(kinds[0], cacheConfig{bytes: max(minLimit, int64(heap))}, t)
			for _, kind := range kinds[2:] {
				if hits, took := replay(kind, fitHeap(kind, config, t, heap), t); took < 1.15*heap {
					row.Peers = append(row.Peers, report.Figure{Peer: kind.name, Value: hits})
				}
			}
			sameHeap.Rows = append(sameHeap.Rows, row)
			if !config.weighted {
				hits, _ := replay(kinds[0], cacheConfig{bytes: limitFor(entries)}, t)
				sameEntries.Rows = append(sameEntries.Rows, report.Row{Name: name, Unit: report.Percent, Ember: hits, Peers: []report.Figure{otter}})
				behind += otter.Value - hits
			}
		}
	}
	sameEntries.Rows = append(sameEntries.Rows, report.Row{
		Name: "Points ahead of otter, on average", Unit: report.Number, Ember: -behind / float64(len(sameEntries.Rows)), Target: report.AtLeast(-2),
	})
	r.add(sameHeap, sameEntries, churn(r), massExpiry(r))
}

// replay returns a cache's hit ratio on a trace, and its live heap at the end.
func replay(kind cacheKind, config cacheConfig, t trace.Trace) (percent, heap float64) {
	before, hits := measure.Heap(), 0
	c := kind.new(config)
	defer c.close()
	for _, request := range t.Requests {
		if key := measure.Key(int(request)); c.get(key) {
			hits++
		} else {
			c.set(key, strings.Repeat("v", t.ValueSize(request)-1)+"v") // the sum is a string of its own, as a loaded value is
		}
	}
	c.settle()
	heap = measure.Heap() - before
	runtime.KeepAlive(c)
	runtime.KeepAlive(t)
	return 100 * float64(hits) / float64(len(t.Requests)), heap
}

// fitHeap scales a peer's limit until, when full, it takes this much heap.
func fitHeap(kind cacheKind, config cacheConfig, t trace.Trace, want float64) cacheConfig {
	t.Requests = make([]int32, 3*config.entries)
	for i := range t.Requests {
		t.Requests[i] = int32(i)
	}
	for range 2 {
		_, heap := replay(kind, config, t)
		scale := min(2, max(0.1, want/heap))
		config.bytes, config.entries = max(1, int64(float64(config.bytes)*scale)), max(1, int(float64(config.entries)*scale))
	}
	return config
}

// limitFor returns the memory limit at which Ember holds no more than about so many keys.
func limitFor(entries int) int64 {
	limit := max(minLimit, 100*int64(entries))
	for range 4 {
		s := ember.New(ember.WithMaxMemory(limit, ember.AllKeysLFU))
		fill(s.Commands, 3*entries)
		limit = max(minLimit, limit+75*int64(entries-measure.Must(s.DBSize())))
		measure.Check(s.Close())
	}
	return limit
}

func churn(r *run) report.Table {
	limit, t := max(1<<20, int64(r.size(16<<20))), report.Table{Title: "Live heap over the limit, under churn"}
	for _, kind := range []struct {
		name string
		add  func(s *ember.Store, key, member string)
	}{
		{"Strings", func(s *ember.Store, _, member string) { measure.Check(s.Set(member, measure.Value)) }},
		{"Hashes", func(s *ember.Store, key, member string) { measure.Must(s.HSet(key, member, measure.Value)) }},
		{"Lists", func(s *ember.Store, key, _ string) { measure.Must(s.RPush(key, measure.Value)) }},
		{"Sets", func(s *ember.Store, key, member string) { measure.Must(s.SAdd(key, member)) }},
		{"Sorted sets", func(s *ember.Store, key, member string) {
			measure.Must(s.ZAdd(key, ember.Z{Member: member, Score: rand.Float64()}))
		}},
		{"Streams", func(s *ember.Store, key, _ string) { measure.Must(s.XAdd(key, "f", measure.Value)) }},
		{"Bitmaps", func(s *ember.Store, key, _ string) { measure.Must(s.SetBit(key, rand.Int64N(1<<18), true)) }},
		{"HyperLogLogs", func(s *ember.Store, key, member string) { measure.Must(s.PFAdd(key, member, member+"a", member+"b")) }},
	} {
		r.doing("churn", kind.name)
		limit := limit
		if kind.name == "HyperLogLogs" { // an element adds two bytes
			limit = max(1<<19, limit/8)
		}
		before := measure.Heap()
		s := ember.New(ember.WithMaxMemory(limit, ember.AllKeysLFU))
		for i, stats := 0, (ember.Stats{}); stats.Evictions <= 2*int64(stats.Keys); stats = measure.Must(s.Stats()) {
			key := measure.Key(i)
			for range 1 + rand.IntN(300) {
				kind.add(s, key, measure.Key(i))
				i++
			}
		}
		t.Rows = append(t.Rows, report.Row{Name: kind.name, Unit: report.Number, Ember: (measure.Heap() - before) / float64(limit), Target: report.Between(0.85, 1.1)})
		measure.Check(s.Close())
	}
	return t
}

func massExpiry(r *run) report.Table {
	r.doing("mass expiry")
	n, probes := r.size(1_000_000), measure.NewKeys(64, func(i int) int { return 1<<30 + i })
	before, s := measure.Heap(), ember.New()
	defer s.Close()
	loading := time.Duration(measure.Time(func() { fill(s.Commands, n) }))
	deadline := time.Now().Add(2*loading + 200*time.Millisecond)
	for i := range n {
		measure.Must(s.ExpireAt(measure.Key(i), deadline))
	}
	full := measure.Heap() - before
	time.Sleep(time.Until(deadline))

	stall := 0.0
	for measure.Must(s.Stats()).ExpiringKeys > 0 {
		measure.Require(time.Since(deadline) < time.Minute, "keys did not expire")
		for i := range 1000 {
			stall = max(stall, measure.Time(func() { measure.Check(s.Set(probes.At(i%probes.Len()), measure.Value)) }))
		}
	}
	took := time.Since(deadline)
	return report.Table{Title: measure.Count(n) + " keys expire together, unread", Rows: []report.Row{
		{Name: "Until all are reclaimed", Unit: report.Nanoseconds, Ember: float64(took), Target: report.AtMost(2 * time.Second)},
		{Name: "Longest Set meanwhile", Unit: report.Nanoseconds, Ember: stall, Target: report.AtMost(5 * time.Millisecond)},
		{Name: "Share of the heap that is back then", Unit: report.Percent, Ember: 100 - 100*(measure.Heap()-before)/full},
	}}
}

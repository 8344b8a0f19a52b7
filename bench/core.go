package main

import (
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/report"
	"github.com/ember/ember/bench/sweep"
	"github.com/ember/ember/bench/wire"
)

const coreMethod = `Typed calls on one goroutine, on a store with no memory limit. A server's figure is its **own time**: the CPU
time of its main thread per command of a deep pipeline or, for a command of more than 10 µs, its duration as the server
counts it. Neither has the network's or the client's time. Combined sets share half of their members, and bitmaps are random.
Memory is Go's live heap after a collection, and a server's ` + "`used_memory`."

const kernelsMethod = `Typed calls, beside the servers' own time. The HyperLogLog keys are dense, and the bitmaps are random.`

// careful is the effort for a row that has a target of its own. Its batches are long enough to leave the CPU's caches.
func (r *run) careful() sweep.Effort {
	return sweep.Effort{Rounds: r.rounds(4), Calls: r.size(100_000), Batch: time.Duration(r.size(50e6)), Patience: 600 * time.Millisecond}
}

// A goal is a workload of the sweep, the name of its row, and the ratio that it should reach.
type goal struct {
	workload, row string
	ratio         float64
}

// beside times workloads on one family's data, and returns their rows and the memory that an element takes.
func (r *run) beside(family string, shape sweep.Shape, goals ...goal) (rows []report.Row, footprint report.Row) {
	r.doing("loading", family)
	sweep.With(family, shape, r.careful(), func(rig *sweep.Rig) {
		footprint = rig.Footprint
		for _, g := range goals {
			r.doing(g.row)
			rows = append(rows, rig.Time(g.workload).Row(g.row, report.Times(g.ratio)))
		}
	})
	return rows, footprint
}

func core(r *run) {
	n := r.size(1_000_000)
	speed, memory := report.Table{Title: "Speed", Rows: besideOtter(r)}, report.Table{Title: "Memory"}
	on := func(call string) string { return fmt.Sprintf("%s, %s elements", call, measure.Count(n)) }
	of := func(call string) string { return fmt.Sprintf("%s of two %s sets", call, measure.Count(n)) }
	for _, part := range []struct {
		family, element string
		copies, bytes   int
		goals           []goal
	}{
		{"string", "A key", 1, 81, nil},
		{"expiring", "A key with a TTL", 1, 87, nil},
		{"sorted set", "A member of a sorted set", 1, 77, []goal{{"ZADD", on("ZAdd"), 3}, {"ZRANK", on("ZRank"), 3}}},
		{"hash", "A field of a hash", 1, 70, []goal{{"HSET", on("HSet"), 2}, {"HGET", on("HGet"), 2}}},
		{"list", "An element of a list", 1, 34, []goal{{"LPUSH", on("LPush"), 2}, {"RPOP", on("RPop"), 2}}},
		{"set", "A member of a set", 2, 38, []goal{
			{"SADD", on("SAdd"), 2}, {"SISMEMBER", on("SIsMember"), 2},
			{"SINTERSTORE", of("SInterStore"), 3}, {"SUNIONSTORE", of("SUnionStore"), 3}, {"SDIFFSTORE", of("SDiffStore"), 3},
		}},
	} {
		rows, footprint := r.beside(part.family, sweep.Shape{Size: n, Copies: part.copies}, part.goals...)
		footprint.Name = part.element + ", among " + measure.Count(n)
		if part.goals == nil { // a server adds an idle time to each key
			served := footprint
			served.Name += ", served"
			memory.Rows, footprint.Ember = append(memory.Rows, served), keyBytes(n, part.family == "expiring")
		}
		footprint.Target = report.AtMost(part.bytes)
		speed.Rows, memory.Rows = append(speed.Rows, rows...), append(memory.Rows, footprint)
	}
	size := r.size(12_500_000)
	bytes := report.Bytes.Format(float64(size))
	rows, _ := r.beside("bitmap", sweep.Shape{Size: size, Copies: 10},
		goal{"BITCOUNT", "BitCount of " + bytes, 10}, goal{"BITOP AND, then BITCOUNT", "AND of ten maps of " + bytes + ", and its count", 2})
	speed.Rows = append(speed.Rows, rows...)
	r.add(speed, memory, report.Table{Title: "Limits", Rows: append(forkAndAllocations(n), lastBit(r))})
}

func kernels(r *run) {
	sketches, _ := r.beside("hyperloglog", sweep.Shape{Size: 10_000, Copies: 30},
		goal{"PFCOUNT of several", "PFCount of 30 keys", 2}, goal{"PFMERGE", "PFMerge of 30 keys", 2})
	size := r.size(25_000_000)
	bitmaps, _ := r.beside("bitmap", sweep.Shape{Size: size}, goal{"BITOP OR", "OR of two maps of " + report.Bytes.Format(float64(size)), 2})
	r.add(report.Table{Title: "HyperLogLog and bitmaps", Rows: append(sketches, bitmaps...)})
}

func besideOtter(r *run) []report.Row {
	var sheet measure.Sheet
	for _, n := range []int{r.size(10_000), r.size(1_000_000)} {
		for range r.rounds(2) {
			for _, kind := range cacheKinds()[:2] {
				r.doing(kind.name, measure.Count(n)+" keys")
				c := kind.filled(cacheConfig{entries: 2 * n, unlimited: true}, n)
				for _, op := range []cacheOp{{"Get", timeGets}, {"Set", timeSets}} {
					name := fmt.Sprintf("%s, %s keys", op.name, measure.Count(n))
					sheet.Record(name, report.Nanoseconds, report.Times(2), kind.name, op.time(c, n, r.size(cacheCalls)))
				}
				c.close()
			}
		}
	}
	return sheet.Rows
}

func fill(c ember.Commands, n int) {
	var key []byte
	for i := range n {
		key = measure.AppendKey(key[:0], i)
		measure.Check(c.Set(view(key), measure.Value))
	}
}

// keyBytes returns the heap that each of n keys takes in a plain store.
func keyBytes(n int, expiring bool) float64 {
	store, ttl := ember.New(), ember.NoExpiry
	defer store.Close()
	if expiring {
		ttl = time.Hour
	}
	before := measure.Heap()
	var key []byte
	for i := range n {
		key = measure.AppendKey(key[:0], i)
		measure.Check(store.SetEx(view(key), measure.Value, ttl))
	}
	return (measure.Heap() - before) / float64(n)
}

func forkAndAllocations(n int) []report.Row {
	store, keys, next := ember.New(), measure.RandomKeys(1001, n), 0
	defer store.Close()
	fill(store.Commands, n)
	allocations := testing.AllocsPerRun(1000, func() {
		measure.Must(store.Get(keys.At(next)))
		next++
	})
	best := math.Inf(1)
	for range 5 {
		var fork *ember.Store
		best = min(best, measure.Time(func() { fork = measure.Must(store.Fork()) }))
		measure.Require(measure.Must(fork.DBSize()) == n, "a fork lacks keys")
		measure.Check(fork.Close())
		for i := range keys.Len() { // so that the next fork is not of an unchanged store
			measure.Check(store.Set(keys.At(i), measure.Value))
		}
	}
	return []report.Row{
		{Name: "Allocations in a Get", Unit: report.Number, Ember: allocations, Target: report.AtMost(0)},
		{Name: "Fork of " + measure.Count(n) + " keys", Unit: report.Nanoseconds, Ember: best, Target: report.AtMost(time.Millisecond)},
	}
}

func lastBit(r *run) report.Row {
	offset := int64(r.size(1<<29))*8 - 1
	store := ember.New()
	defer store.Close()
	before := measure.Heap()
	measure.Must(store.SetBit("bits", offset, true))
	row := report.Row{Name: fmt.Sprint("Memory of one bit at offset ", offset), Unit: report.Bytes, Ember: max(1, measure.Heap()-before), Target: report.AtMost(1e6)}
	runtime.KeepAlive(store)
	for _, name := range []string{wire.Redis, wire.Valkey} {
		s := wire.Start(name)
		defer s.Close()
		s.Do("SETBIT", "bits", fmt.Sprint(offset), "1")
		row.Peers = append(row.Peers, report.Figure{Peer: name, Value: float64(s.Do("MEMORY", "USAGE", "bits").Int)})
	}
	return row
}

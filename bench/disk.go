package main

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/tidwall/buntdb"

	"github.com/ember/ember"
	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/report"
	"github.com/ember/ember/bench/wire"
)

const diskMethod = `All files are in the system's temporary folder, so these figures depend on its disk. Ember and buntdb are called from
goroutines; the servers have ` + "`appendfsync always`, and are driven by `redis-benchmark`" + ` with as many connections. Saving is ` + "`Snapshot`" + `
beside ` + "`SAVE`" + ` without compression, and loading is ` + "`Open` beside `DEBUG RELOAD NOSAVE`" + ` on an empty server, from the page cache.
The stall is the longest write of one busy writer, in the better of two snapshots. Peaks are sampled every millisecond.`

func disk(r *run) {
	var speed measure.Sheet
	durableWrites(r, &speed)
	saveAndLoad(r, &speed)
	n, huge := r.size(1_000_000), r.size(10_000_000)
	r.add(speed.Table("Speed", 0), report.Table{Title: "Stalls and space", Rows: []report.Row{
		stall(r, measure.Count(huge)+" keys", huge, setKey),
		stall(r, "a sorted set of "+measure.Count(huge), huge, addMember),
		diskUse(r),
		loadPeak(r, measure.Count(n)+" keys", n, setKey),
		loadPeak(r, "a sorted set of "+measure.Count(n), n, addMember),
	}})
}

func durableWrites(r *run, sheet *measure.Sheet) {
	for _, part := range []struct {
		name                        string
		always                      bool
		writers, writes, buntWrites int
		ratio                       float64
	}{
		{"One writer, fsync every second", false, 1, 500_000, 100_000, 2},
		{"64 writers, fsync before every return", true, 64, 64_000, 1920, 2},
		{"One writer, fsync before every return", true, 1, 2000, 2000, 1},
	} {
		r.doing(part.name)
		policy, buntPolicy := ember.SyncEverySecond, buntdb.SyncPolicy(buntdb.EverySecond)
		if part.always {
			policy, buntPolicy = ember.SyncAlways, buntdb.Always
		}
		record := func(who string, rate float64) {
			sheet.Record(part.name, report.PerSecond, report.Times(part.ratio), who, rate)
		}
		for range r.rounds(2) {
			s := measure.Must(ember.Open(r.newDir(), ember.WithSync(policy)))
			record(measure.Ember, writeRate(part.writers, r.size(part.writes), func(key string) error { return s.Set(key, measure.Value) }))
			measure.Check(s.Close())

			db := measure.Must(buntdb.Open(filepath.Join(r.newDir(), "db")))
			measure.Check(db.SetConfig(buntdb.Config{SyncPolicy: buntPolicy, AutoShrinkDisabled: true}))
			record("buntdb", writeRate(part.writers, r.size(part.buntWrites), func(key string) error {
				return db.Update(func(tx *buntdb.Tx) error { _, _, err := tx.Set(key, measure.Value, nil); return err })
			}))
			measure.Check(db.Close())
			if part.always {
				eachReal(wire.AppendOnly("always"), func(s *wire.Server) {
					record(s.Name, redisBenchmark(s, "SET", load{clients: part.writers, depth: 1, requests: r.size(part.writes), keys: writtenKeys}))
				})
			}
		}
	}
}

const writtenKeys = 10_000

func writeRate(writers, writes int, set func(key string) error) float64 {
	each := max(1, writes/writers)
	keys := measure.RandomKeys(each*writers, writtenKeys)
	return 1e9 * float64(keys.Len()) / measure.Time(func() {
		measure.Together(writers, func(w int) {
			for i := range each {
				measure.Check(set(keys.At(w*each + i)))
			}
		})
	})
}

// eachReal runs f on a new Redis, and then on a new Valkey.
func eachReal(args []string, f func(*wire.Server)) {
	for _, name := range []string{wire.Redis, wire.Valkey} {
		func() {
			s := wire.Start(name, args...)
			defer s.Close()
			f(s)
		}()
	}
}

// eachRDB gives f the times in which each real server saves and loads n keys, twice.
func eachRDB(r *run, n int, f func(s *wire.Server, save, load float64)) {
	var keys wire.Pipeline
	for i := range n {
		keys.Add("SET", measure.Key(i), measure.Value)
	}
	eachReal([]string{"--rdbcompression", "no"}, func(s *wire.Server) {
		r.doing("saving and loading", s.Name)
		s.Run(&keys)
		for range r.rounds(2) {
			save := measure.Time(func() { s.Do("SAVE") })
			s.Do("FLUSHALL", "SYNC")
			load := measure.Time(func() { s.Do("DEBUG", "RELOAD", "NOSAVE") })
			measure.Require(s.Do("DBSIZE").Int == int64(n), s.Name, "did not load its keys")
			f(s, save, load)
		}
	})
}

func saveAndLoad(r *run, sheet *measure.Sheet) {
	n := r.size(1_000_000)
	record := func(who string, save, load float64) {
		sheet.Record("Save "+measure.Count(n)+" keys", report.Nanoseconds, report.Times(2), who, save)
		sheet.Record("Load "+measure.Count(n)+" keys", report.Nanoseconds, report.Times(2), who, load)
	}
	s, dir := durable(r, n, setKey)
	defer func() { s.Close() }()
	eachRDB(r, n, func(peer *wire.Server, save, load float64) {
		record(peer.Name, save, load)
		measure.Check(setKey(s.Commands, measure.Key(0))) // so that there is something new to save
		save = measure.Time(func() { measure.Check(s.Snapshot()) })
		measure.Check(s.Close())
		runtime.GC()
		load = measure.Time(func() { s = measure.Must(ember.Open(dir)) })
		measure.Require(measure.Must(s.DBSize()) == n, "Ember did not load its keys")
		record(measure.Ember, save, load)
	})
}

type write func(c ember.Commands, key string) error

func setKey(c ember.Commands, key string) error { return c.Set(key, measure.Value) }

func addMember(c ember.Commands, member string) error {
	_, err := c.ZAdd("z", ember.Z{Member: member, Score: rand.Float64()})
	return err
}

// durable returns a store that has been given n writes, and has a snapshot of them.
func durable(r *run, n int, w write) (s *ember.Store, dir string) {
	memory, dir := ember.New(), filepath.Join(r.newDir(), "store")
	defer memory.Close()
	var key []byte
	for i := range n {
		key = measure.AppendKey(key[:0], i)
		measure.Check(w(memory.Commands, view(key)))
	}
	measure.Check(memory.Backup(dir))
	return measure.Must(ember.Open(dir, ember.WithSync(ember.SyncEverySecond))), dir
}

func stall(r *run, what string, n int, w write) report.Row {
	r.doing("snapshots of " + what)
	s, dir := durable(r, n, w)
	defer os.RemoveAll(dir)
	defer s.Close()
	keys, best := measure.RandomKeys(n/10, n), math.Inf(1)
	for range r.rounds(2) {
		measure.Check(w(s.Commands, keys.At(0)))
		runtime.GC()
		done, longest := make(chan error, 1), 0.0
		go func() { done <- s.Snapshot() }()
		for i := 0; i == 0 || len(done) == 0; i++ {
			longest = max(longest, measure.Time(func() { measure.Check(w(s.Commands, keys.At(i%keys.Len()))) }))
		}
		measure.Check(<-done)
		best = min(best, longest)
	}
	return report.Row{Name: "Longest write during a snapshot of " + what, Unit: report.Nanoseconds, Ember: best, Target: report.AtMost(5 * time.Millisecond)}
}

// peak returns the highest reading of gauge while f runs.
func peak(gauge func() float64, f func()) (highest float64) {
	ticker, done := time.NewTicker(time.Millisecond), make(chan error, 1)
	defer ticker.Stop()
	go func() { done <- measure.Try(f) }()
	for {
		select {
		case <-ticker.C:
			highest = max(highest, gauge())
		case err := <-done:
			measure.Check(err)
			return max(highest, gauge())
		}
	}
}

func diskUse(r *run) report.Row {
	r.doing("overwriting")
	n := r.size(100_000)
	s, dir := durable(r, n, setKey)
	defer s.Close()
	keys := measure.RandomKeys(n, n)
	used := peak(func() (bytes float64) {
		for _, entry := range measure.Must(os.ReadDir(dir)) {
			if info, err := entry.Info(); err == nil { // compaction may have removed it
				bytes += float64(info.Size())
			}
		}
		return bytes
	}, func() {
		for i := range 50 * n {
			measure.Check(s.Set(keys.At(i%n), measure.Value))
		}
	})
	live := n * (measure.KeyBytes + len(measure.Value))
	return report.Row{Name: "Peak disk use over " + measure.Count(50*n) + " overwrites of " + measure.Count(n) + " keys", Unit: report.Bytes, Ember: used, Target: report.AtMost(3*live + 64<<20)}
}

func loadPeak(r *run, what string, n int, w write) report.Row {
	r.doing("loading " + what)
	s, dir := durable(r, n, w)
	measure.Check(s.Close())
	s = nil
	before, sample := measure.Heap(), []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	highest := peak(func() float64 {
		metrics.Read(sample)
		return float64(sample[0].Value.Uint64())
	}, func() { s = measure.Must(ember.Open(dir)) })
	defer s.Close()
	return report.Row{Name: "Peak heap over the loaded heap, " + what, Unit: report.Number, Ember: (highest - before) / (measure.Heap() - before), Target: report.AtMost(1.3)}
}

package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/report"
	"github.com/ember/ember/bench/sweep"
	"github.com/ember/ember/bench/wire"
)

const widerMethod = `Streams and geo are typed calls beside the servers' own time; a search finds about 30 places. The script releases a lock, and is
sent over TCP in one deep pipeline. asynq has ten producers and then ten workers. Ember imports the file that each server saved,
and its export is synced to disk, as theirs is. The follower's primary is a Redis under pipelined ` + "`redis-benchmark`" + `; its lag is
the time from the last write until ` + "`WAIT`" + ` returns.`

func wider(r *run) {
	shape := sweep.Shape{Size: r.size(1_000_000)}
	on := ", " + shape.String() + " entries"
	streams, _ := r.beside("stream", shape, goal{"XRANGE of 10", "XRange of 10" + on, 2}, goal{"XADD", "XAdd" + on, 2})
	geo, _ := r.beside("geo", shape, goal{"GEOSEARCH", "GeoSearch" + on, 2})
	sheet := measure.Sheet{Rows: append(streams, geo...)}
	r.doing("EVALSHA")
	sweep.With("script", sweep.Shape{Size: r.size(100_000)}, r.careful(), func(rig *sweep.Rig) {
		t := rig.Time("EVALSHA")
		sheet.Rows = append(sheet.Rows, report.Row{Name: "Pipelined EVALSHA", Unit: report.Nanoseconds, Ember: t.TCP, Peers: t.OverTCP, Target: report.Times(1)})
	})
	program := wire.BuildEmber(r.scratch)
	for range r.rounds(2) {
		withServers(program, func(servers []*wire.Server) {
			for _, s := range servers {
				r.doing("asynq", s.Name)
				sheet.Record("asynq jobs", report.PerSecond, report.Times(1), s.Name, asynqJobs(s, r.size(5000)))
			}
		})
	}
	importAndExport(r, &sheet)
	r.add(sheet.Table("Speed", 0), report.Table{Title: "Following a primary", Rows: []report.Row{followerLag(r, program)}})
}

func importAndExport(r *run, sheet *measure.Sheet) {
	n := r.size(1_000_000)
	record := func(who string, save, load float64) {
		sheet.Record("Import "+measure.Count(n)+" keys", report.Nanoseconds, report.Times(1), who, load)
		sheet.Record("Export "+measure.Count(n)+" keys", report.Nanoseconds, report.Times(1), who, save)
	}
	eachRDB(r, n, func(peer *wire.Server, save, load float64) {
		record(peer.Name, save, load)
		s := ember.New()
		defer s.Close()
		in := measure.Must(os.Open(filepath.Join(peer.Dir, "dump.rdb")))
		defer in.Close()
		out := measure.Must(os.Create(filepath.Join(r.newDir(), "dump.rdb")))
		defer out.Close()
		runtime.GC()
		load = measure.Time(func() { measure.Must(s.ImportRDB(in, ember.ImportOptions{})) })
		measure.Require(measure.Must(s.DBSize()) == n, "Ember did not import every key")
		save = measure.Time(func() {
			measure.Must(s.ExportRDB(out, ember.ExportOptions{}))
			measure.Check(out.Sync())
		})
		record(measure.Ember, save, load)
	})
}

func followerLag(r *run, program string) report.Row {
	r.doing("following")
	primary := wire.Start(wire.Redis, "--repl-diskless-sync-delay", "0")
	defer primary.Close()
	follower := wire.Serve(program, "--replicaof", strings.Replace(primary.Addr, ":", " ", 1))
	defer follower.Close()
	catchUp := func() {
		primary.Do("INCR", "marker")
		measure.Require(primary.Do("WAIT", "1", "30000").Int == 1, "the follower did not catch up")
	}
	catchUp()
	writes := r.size(2_000_000)
	rate := redisBenchmark(primary, "SET", load{clients: 50, depth: 64, requests: writes, keys: 1_000_000})
	lag := measure.Time(catchUp)
	measure.Require(follower.Do("DBSIZE").Int == primary.Do("DBSIZE").Int, "the follower lacks keys")
	name := "Lag after " + measure.Count(writes) + " writes at " + report.PerSecond.Format(rate)
	return report.Row{Name: name, Unit: report.Nanoseconds, Ember: lag, Target: report.AtMost(100 * time.Millisecond)}
}

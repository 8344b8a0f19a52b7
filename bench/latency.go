package main

import (
	"slices"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/report"
)

const latencyMethod = `One goroutine sets new keys in an empty store, and every call is timed. The collector runs with its default settings.`

func latency(r *run) {
	r.doing("growing")
	times, s := make([]float32, r.size(10_000_000)), ember.New()
	defer s.Close()
	var key []byte
	for i := range times {
		key = measure.AppendKey(key[:0], i)
		times[i] = float32(measure.Time(func() { measure.Check(s.Set(view(key), measure.Value)) }))
	}
	measure.Require(measure.Must(s.DBSize()) == len(times), "keys are missing")
	slices.Sort(times)
	at := func(name string, share float64, target report.Target) report.Row {
		return report.Row{Name: name, Unit: report.Nanoseconds, Ember: float64(times[int(share*float64(len(times)-1))]), Target: target}
	}
	none := report.Target{}
	r.add(report.Table{Title: "Set, while growing to " + measure.Count(len(times)) + " keys", Rows: []report.Row{
		at("Median", 0.5, none), at("99th percentile", 0.99, none),
		at("99.99th percentile", 0.9999, report.AtMost(200*time.Microsecond)), at("Longest", 1, none),
	}})
}

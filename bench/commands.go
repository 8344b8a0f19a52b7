package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/sweep"
)

func sweepMethod() string {
	text := `Every data command in the server's table, on collections (or a keyspace, or a bitmap's bytes) of 10, 10,000 and
1,000,000 elements. Integer members, values of 8 B, 1 KB and 64 KB, and a log that every server syncs once a second are each
tried at the smaller sizes, on the commands that they bear on. The [workloads](../bench/sweep) are one line each.

The servers' own time is defined [above](#core-commands-and-memory). It includes parsing and replying, which a typed call
has no need of; their ` + "`commandstats`" + ` leave those out. An ` + "`Update`" + ` holds 100 calls. Over ` + "`Dial`" + ` and TCP, one client sends one
deep pipeline, and the figure is elapsed time per command; Ember's server and miniredis share the client's process. Batches are short,
so the best of them seldom includes a garbage collection. A call of more than 5 ms is timed typed and over TCP only, and the
longest only once. A server that lacks a command is left out of its row. These are not timed:
`
	for _, omitted := range sweep.Omitted() {
		text += fmt.Sprintf("\n- %s: %s.", omitted[0], omitted[1])
	}
	return text
}

func sweepCommands(r *run) {
	plan := sweep.Plan{Sizes: []int{10, 10_000, 1_000_000}, Match: r.match, Progress: func(row string) { r.doing(row) }}
	plan.Effort = sweep.Effort{Rounds: 3, Calls: 1000, Batch: 2 * time.Millisecond, Patience: 40 * time.Millisecond, AllPaths: true}
	if r.quick {
		plan.Sizes, plan.Effort.Rounds, plan.Effort.Calls = []int{10, 1000}, 1, 4
	}
	if r.sizes != nil {
		plan.Sizes = slices.Compact(slices.Sorted(slices.Values(r.sizes)))
	}
	tables, err := sweep.Run(plan)
	r.add(tables...)
	measure.Check(err)
}

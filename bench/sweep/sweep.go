package sweep

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/report"
	"github.com/ember/ember/internal/resp"
)

// A Plan selects what a sweep times.
type Plan struct {
	Sizes    []int
	Match    *regexp.Regexp // of a row's name; nil is every row
	Effort   Effort
	Progress func(row string)
}

// shapes covers each dimension with the families that it bears on. The product of them all would take an hour.
func (p Plan) shapes(f *family) (shapes []Shape) {
	for _, size := range p.Sizes {
		shapes = append(shapes, Shape{Size: size})
		small, large := size < 1000, size > 100_000
		if f.name == "set" && !large {
			shapes = append(shapes, Shape{Size: size, Integers: true})
		}
		switch {
		case small && f.values:
			shapes = append(shapes, Shape{Size: size, ValueBytes: 8}, Shape{Size: size, ValueBytes: 64 << 10})
		case !small && !large && f.values:
			shapes = append(shapes, Shape{Size: size, ValueBytes: 1 << 10}, Shape{Size: size, Durable: true})
		case !small && !large:
			shapes = append(shapes, Shape{Size: size, Durable: true})
		}
	}
	return shapes
}

// A cell is one workload on one shape.
type cell struct {
	workload string
	shape    Shape
	Timing
}

func (c cell) name() string { return fmt.Sprintf("%s (%s)", c.workload, c.shape) }

// Run sweeps the commands. A workload that fails costs only the rest of its rig, so there are tables even with an error.
func Run(p Plan) ([]report.Table, error) {
	table := commandTable()
	failures := []error{uncovered(table)}
	var cells []cell
	for _, f := range families() {
		for _, shape := range p.shapes(f) {
			chosen := slices.DeleteFunc(f.workloads(), func(w *workload) bool {
				return shape.Durable && !table[w.tableName()].writes ||
					shape.ValueBytes > 0 && !w.carriesValues() ||
					p.Match != nil && !p.Match.MatchString(cell{workload: w.name(), shape: shape}.name())
			})
			if len(chosen) == 0 {
				continue
			}
			effort := p.Effort
			effort.Miniredis = shape == Shape{Size: shape.Size} && shape.Size < 1000
			p.Progress(fmt.Sprintf("loading %s (%s)", f.name, shape))
			failures = append(failures, measure.Try(func() {
				With(f.name, shape, effort, func(r *Rig) {
					for _, w := range chosen {
						p.Progress(r.label(w))
						cells = append(cells, cell{w.name(), shape, r.time(w)})
					}
				})
			}))
		}
	}
	if len(cells) == 0 {
		failures = append(failures, errors.New("no row was timed"))
	}
	return tables(cells), errors.Join(failures...)
}

func tables(cells []cell) (all []report.Table) {
	add := func(title string, mean, each float64, pick func(Timing) (float64, []report.Figure)) {
		t := report.Table{Title: title, MeanTarget: mean}
		for _, c := range cells {
			if own, peers := pick(c.Timing); own > 0 && len(peers) > 0 {
				t.Rows = append(t.Rows, report.Row{Name: c.name(), Unit: report.Nanoseconds, Ember: own, Peers: peers, Target: report.Times(each)})
			}
		}
		all = append(all, t)
	}
	add("Typed, beside the servers' own time", 4, 1, func(t Timing) (float64, []report.Figure) { return t.Typed, t.Own })
	add("Typed, beside the servers' commandstats", 0, 0, func(t Timing) (float64, []report.Figure) { return t.Typed, t.Executing })
	add("Inside Update, beside the servers' own time", 0, 0, func(t Timing) (float64, []report.Figure) { return t.Update, t.Own })
	add("Over Dial, beside the servers over TCP", 0, 0, func(t Timing) (float64, []report.Figure) { return t.Dial, t.OverTCP })
	add("Over TCP, beside the servers", 0, 0, func(t Timing) (float64, []report.Figure) { return t.TCP, t.OverTCP })
	add("Over TCP, beside miniredis", 0, 0, func(t Timing) (float64, []report.Figure) { return t.TCP, t.Miniredis })
	return slices.DeleteFunc(append(all, growth(cells)), func(t report.Table) bool { return len(t.Rows) == 0 })
}

// growth compares how much dearer a call gets from one size to the next. Cache misses weigh more on a call that starts
// out cheap, so a row is flagged only if it grows four times as fast as the peer's: a worse complexity shows as far more.
func growth(cells []cell) report.Table {
	t, last := report.Table{Title: "Growth of a typed call's time with the size"}, map[string]cell{}
	for _, c := range cells {
		if c.shape != (Shape{Size: c.shape.Size}) || c.Typed == 0 || len(c.Own) == 0 {
			continue
		}
		if was, ok := last[c.workload]; ok {
			best := func(c cell) float64 { return c.Row("", report.Target{}).Best().Value }
			t.Rows = append(t.Rows, report.Row{
				Name: fmt.Sprintf("%s (%s to %s)", c.workload, was.shape, c.shape), Unit: report.Number, Ember: c.Typed / was.Typed,
				Peers: []report.Figure{{Peer: "faster server", Value: best(c) / best(was)}}, Target: report.Times(0.25),
			})
		}
		last[c.workload] = c
	}
	return t
}

// carriesValues reports whether the size of a value bears on the work.
func (w *workload) carriesValues() bool {
	return w.uses("$v") || w.uses("$w") || slices.Contains(strings.Fields("GET MGET DIGEST DUMP LINDEX LRANGE HGET HGETALL XRANGE"), w.command())
}

func hasText(list resp.Value, text string) bool {
	return slices.ContainsFunc(list.Elems, func(v resp.Value) bool { return v.Str == text })
}

// Package report holds measurements, judges them against their targets, and writes them as
// plain text, as a Markdown page and as SVG charts.
package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Unit is what a figure counts.
type Unit string

// The units. More is better in PerSecond and Percent, and less in the others.
const (
	Nanoseconds Unit = "ns"
	Bytes       Unit = "bytes"
	PerSecond   Unit = "/s"
	Percent     Unit = "%"
	Number      Unit = "number"
)

// Format writes v with about three digits.
func (u Unit) Format(v float64) string {
	switch u {
	case Nanoseconds:
		return scaled(v, " ns", " µs", " ms", " s")
	case Bytes:
		return scaled(v, " B", " kB", " MB", " GB")
	case PerSecond:
		return scaled(v, "/s", "k/s", "M/s")
	case Percent:
		return fmt.Sprintf("%.1f%%", v)
	}
	return scaled(v, "")
}

func scaled(v float64, suffixes ...string) string {
	for v >= 999.5 && len(suffixes) > 1 {
		v, suffixes = v/1000, suffixes[1:]
	}
	decimals := 2
	if size := math.Abs(v); size >= 99.95 || v == math.Trunc(v) {
		decimals = 0
	} else if size >= 9.995 {
		decimals = 1
	}
	return strconv.FormatFloat(v, 'f', decimals, 64) + suffixes[0]
}

// Advantage is how many times better a is than b.
func (u Unit) Advantage(a, b float64) float64 {
	switch {
	case a == b:
		return 1
	case u == PerSecond || u == Percent:
		return a / b
	}
	return b / a
}

// A Figure is what one peer measured.
type Figure struct {
	Peer  string
	Value float64
}

// A Target is what Ember's figure should be. The zero value asks nothing.
type Target struct {
	Ratio    float64  `json:",omitempty"` // at least so many times better than the best peer
	Min, Max *float64 `json:",omitempty"` // bounds, in the row's unit
}

// Times asks for at least ratio times the best peer.
func Times(ratio float64) Target { return Target{Ratio: ratio} }

// AtMost asks for a figure of limit or less.
func AtMost[N ~int | ~int64 | ~float64](limit N) Target { return Target{Max: new(float64(limit))} }

// AtLeast asks for a figure of limit or more.
func AtLeast(limit float64) Target { return Target{Min: &limit} }

// Between asks for a figure from lo to hi.
func Between(lo, hi float64) Target { return Target{Min: &lo, Max: &hi} }

// A Row is one piece of work, as Ember and its peers did it.
type Row struct {
	Name   string
	Unit   Unit
	Ember  float64
	Peers  []Figure `json:",omitempty"`
	Target Target
}

// Best returns the best peer's figure. The row must have a peer.
func (r Row) Best() Figure {
	return slices.MaxFunc(r.Peers, func(a, b Figure) int { return cmp.Compare(r.Unit.Advantage(a.Value, b.Value), 1) })
}

// Ratio is how many times better Ember is than the best peer, or NaN if there is none.
func (r Row) Ratio() float64 {
	if len(r.Peers) == 0 {
		return math.NaN()
	}
	return r.Unit.Advantage(r.Ember, r.Best().Value)
}

// Missed reports whether the row has a target that it does not meet.
func (r Row) Missed() bool {
	t := r.Target
	return t.Ratio > 0 && !(r.Ratio() >= t.Ratio) || t.Min != nil && r.Ember < *t.Min || t.Max != nil && r.Ember > *t.Max
}

func (r Row) target() string {
	var parts []string
	if r.Target.Ratio > 0 {
		parts = append(parts, fmt.Sprintf("%gx", r.Target.Ratio))
	}
	if r.Target.Min != nil {
		parts = append(parts, "≥ "+r.Unit.Format(*r.Target.Min))
	}
	if r.Target.Max != nil {
		parts = append(parts, "≤ "+r.Unit.Format(*r.Target.Max))
	}
	return strings.Join(parts, ", ")
}

// cells returns the row's text under the heads that columns gives.
func (r Row) cells() []string {
	var peers []string
	for _, f := range r.Peers {
		peers = append(peers, f.Peer+" "+r.Unit.Format(f.Value))
	}
	target := r.target()
	if target != "" {
		target += " " + verdict(r.Missed())
	}
	return []string{r.Name, times(r.Ratio()), r.Unit.Format(r.Ember), strings.Join(peers, ", "), target}
}

func columns() []string { return []string{"Work", "Ratio", "Ember", "Peers", "Target"} }

func verdict(missed bool) string {
	if missed {
		return "MISSED"
	}
	return "met"
}

func times(ratio float64) string {
	switch {
	case math.IsNaN(ratio):
		return ""
	case math.IsInf(ratio, 0):
		return "∞"
	}
	return scaled(ratio, "x")
}

// A Table is rows of one kind.
type Table struct {
	Title      string
	Rows       []Row
	MeanTarget float64 `json:",omitempty"` // for the geometric mean of the ratios
}

// ratios returns the rows that have a finite ratio above zero.
func (t Table) ratios() []Row {
	return slices.DeleteFunc(slices.Clone(t.Rows), func(r Row) bool { return !(r.Ratio() > 0) || math.IsInf(r.Ratio(), 0) })
}

// Mean is the geometric mean of the ratios, or NaN if there are none.
func (t Table) Mean() float64 {
	rows, sum := t.ratios(), 0.0
	for _, r := range rows {
		sum += math.Log(r.Ratio())
	}
	return math.Exp(sum / float64(len(rows)))
}

func (t Table) meanText() string {
	if t.MeanTarget == 0 {
		return times(t.Mean())
	}
	return fmt.Sprintf("%s (%gx %s)", times(t.Mean()), t.MeanTarget, verdict(!(t.Mean() >= t.MeanTarget)))
}

// score counts the rows that have a target, those that meet it, and those in which a peer is better.
func (t Table) score() (targets, met, losses int) {
	for _, r := range t.Rows {
		if r.Target != (Target{}) {
			targets++
			if !r.Missed() {
				met++
			}
		}
		if r.Ratio() < 1 {
			losses++
		}
	}
	return targets, met, losses
}

// worstFirst orders the rows by ratio. Of those that have none, the missed come first and the others last.
func (t Table) worstFirst() []Row {
	rank := func(r Row) float64 {
		if len(r.Peers) == 0 && !r.Missed() {
			return math.Inf(1)
		}
		return r.Ratio() // cmp.Compare puts NaN first
	}
	return slices.SortedStableFunc(slices.Values(t.Rows), func(a, b Row) int { return cmp.Compare(rank(a), rank(b)) })
}

// A Result is one run of a section.
type Result struct {
	Tables  []Table
	Date    time.Time
	Took    time.Duration
	Commit  string
	Machine string
	Failure string `json:",omitempty"` // why rows are missing
}

// A Section is a part of the page.
type Section struct {
	Name, Title, Method string
	Result
}

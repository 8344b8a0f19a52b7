// Package measure has what all sections share: inputs, clocks, the heap, and taking turns.
package measure

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ember/ember/bench/report"
)

// Ember is the name under which Ember takes its turns.
const Ember = "Ember"

// KeyBytes is the length of a key or a member, and Value is a value of the usual length.
const (
	KeyBytes = 16
	Value    = "0123456789abcdefghijklmnopqrstuv"
)

// AppendKey appends the i-th key. Keys sort as their numbers do.
func AppendKey(b []byte, i int) []byte {
	b = append(b, "key:000000000000"...)
	for at := len(b) - 1; i > 0; at, i = at-1, i/10 {
		b[at] = '0' + byte(i%10)
	}
	return b
}

// Key returns the i-th key.
func Key(i int) string { return string(AppendKey(make([]byte, 0, KeyBytes), i)) }

// Keys are keys laid end to end, so that reading the next one costs no cache miss and the collector no time.
type Keys string

// NewKeys returns n keys, numbered by pick.
func NewKeys(n int, pick func(i int) int) Keys {
	b := make([]byte, 0, n*KeyBytes)
	for i := range n {
		b = AppendKey(b, pick(i))
	}
	return Keys(b)
}

// RandomKeys draws n of the first so many keys.
func RandomKeys(n, among int) Keys { return NewKeys(n, func(int) int { return rand.IntN(among) }) }

// Len returns the number of keys.
func (k Keys) Len() int { return len(k) / KeyBytes }

// At returns the i-th key.
func (k Keys) At(i int) string { return string(k[i*KeyBytes : (i+1)*KeyBytes]) }

// Count writes n as in 10, 10k and 12.5M.
func Count(n int) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%gM", float64(n)/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%gk", float64(n)/1e3)
	}
	return strconv.Itoa(n)
}

// Time returns the nanoseconds that f takes.
func Time(f func()) float64 {
	began := time.Now()
	f()
	return float64(time.Since(began))
}

// Heap returns the bytes that are still in use after a collection.
func Heap() float64 {
	runtime.GC()
	runtime.GC() // pools and finalizers let go one cycle late
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

// A Sheet keeps the best figure of each contender in each row. Rows stay in the order of their first figure.
type Sheet struct{ Rows []report.Row }

// Record notes one round's figure for the row that has this name, unit and target.
func (s *Sheet) Record(name string, unit report.Unit, target report.Target, who string, value float64) {
	i := slices.IndexFunc(s.Rows, func(r report.Row) bool { return r.Name == name })
	if i < 0 {
		i, s.Rows = len(s.Rows), append(s.Rows, report.Row{Name: name, Unit: unit, Target: target})
	}
	row := &s.Rows[i]
	best := &row.Ember
	if who != Ember {
		p := slices.IndexFunc(row.Peers, func(f report.Figure) bool { return f.Peer == who })
		if p < 0 {
			p, row.Peers = len(row.Peers), append(row.Peers, report.Figure{Peer: who})
		}
		best = &row.Peers[p].Value
	}
	if *best == 0 || unit.Advantage(value, *best) > 1 {
		*best = value
	}
}

// Table returns the rows under a title.
func (s *Sheet) Table(title string, meanTarget float64) report.Table {
	return report.Table{Title: title, Rows: s.Rows, MeanTarget: meanTarget}
}

// A failure carries an error from Check to Try.
type failure struct{ error }

// Check ends the enclosing Try if err is not nil, as t.Fatal ends a test. A measurement has no use for a half result.
func Check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Must is Check for a call that also returns a value.
func Must[T any](v T, err error) T {
	Check(err)
	return v
}

// Require is Check for a condition, which shows that the work was really done.
func Require(ok bool, complaint ...any) {
	if !ok {
		Check(fmt.Errorf("%s", strings.TrimSpace(fmt.Sprintln(complaint...))))
	}
}

// Try runs f, and returns the error with which Check ended it.
func Try(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	f()
	return nil
}

// Together runs f(0) to f(n-1) at once, and passes the first failure on.
func Together(n int, f func(i int)) {
	var group errgroup.Group
	for i := range n {
		group.Go(func() error { return Try(func() { f(i) }) })
	}
	Check(group.Wait())
}

// Package sweep times commands through each of Ember's interfaces, beside Redis, Valkey and miniredis.
//
// A workload is one line: a command as typed into redis-cli, and the typed call that does the same.
// Its placeholders are the fields of [call], drawn afresh for every call. Untimed commands may come
// before and after each batch, so that a deletion finds something to delete and the data keeps its size.
package sweep

import (
	"errors"
	"slices"
	"strings"

	"github.com/ember/ember"
	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/internal/resp"
)

type (
	db       = ember.Commands
	typed    func(c db, a *call) error
	template []string
)

type workload struct {
	timed, setUp, tearDown, prelude []template

	typed    typed // nil if the command exists on the wire only
	note     string
	mayIdle  bool // zero or nothing is a proper answer
	drifting bool // it changes the data for good, so it comes last in its family
}

func parse(lines ...string) []template {
	templates := make([]template, len(lines))
	for i, line := range lines {
		templates[i] = measure.Must(resp.Split(line))
	}
	return templates
}

func do(line string, f typed) *workload { return &workload{timed: parse(line), typed: f} }

func (w *workload) and(line string) *workload   { w.timed = append(w.timed, parse(line)...); return w }
func (w *workload) first(s ...string) *workload { w.setUp = append(w.setUp, parse(s...)...); return w }
func (w *workload) then(s ...string) *workload {
	w.tearDown = append(w.tearDown, parse(s...)...)
	return w
}
func (w *workload) once(line string) *workload { w.prelude = parse(line); return w }
func (w *workload) as(note string) *workload   { w.note = note; return w }
func (w *workload) orZero() *workload          { w.mayIdle = true; return w }
func (w *workload) drifts() *workload          { w.drifting = true; return w }
func (w *workload) stores() *workload          { return w.then("DEL $d") }
func (w *workload) name() string               { return strings.TrimSpace(w.command() + " " + w.note) }

// command returns the name of the timed command, as in "GET" and "XINFO STREAM".
func (w *workload) command() string {
	words := w.timed[0]
	if slices.Contains([]string{"MEMORY", "OBJECT", "XGROUP", "XINFO"}, words[0]) {
		return words[0] + " " + words[1]
	}
	return words[0]
}

// tableName is the command's name in the replies to COMMAND.
func (w *workload) tableName() string {
	return strings.ToLower(strings.ReplaceAll(w.command(), " ", "|"))
}

func (w *workload) uses(placeholder string) bool {
	return slices.ContainsFunc(slices.Concat(w.timed, w.setUp, w.tearDown), func(t template) bool { return slices.Contains(t, placeholder) })
}

var errIdle = errors.New("the call found nothing, or did nothing")

// some checks that a typed call returned something other than zero.
func some[T comparable](v T, err error) error {
	if err == nil && v == *new(T) {
		return errIdle
	}
	return err
}

// many checks that a typed call returned elements.
func many[T any](v []T, err error) error { return some(len(v), err) }

// present checks that a typed call found its first element.
func present[T any](v []ember.Optional[T], err error) error {
	return some(len(v) > 0 && v[0].Found, err)
}

// done and done2 are for calls whose every result is proper.
func done[T any](_ T, err error) error          { return err }
func done2[T, U any](_ T, _ U, err error) error { return err }

// page checks a page of a scan.
func page[T any](elements []T, _ uint64, err error) error { return many(elements, err) }

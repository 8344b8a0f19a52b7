package fuzz

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/ember/ember/internal/probe"
)

// A step is a jump of the clock, or the commands of one line of a grammar.
type step struct {
	advance  time.Duration
	commands []probe.Command
	wrap     wrapper // or nil
}

// A wrapper runs commands in some other context. Session.Apply must be able to see through it.
type wrapper func([]probe.Command) []probe.Command

func inMulti(commands []probe.Command) []probe.Command {
	return slices.Concat([]probe.Command{{"MULTI"}}, commands, []probe.Command{{"EXEC"}})
}

func inEval(commands []probe.Command) (wrapped []probe.Command) {
	for _, c := range commands {
		wrapped = append(wrapped, append(probe.Command{"EVAL", probe.CallScript, "0"}, c...))
	}
	return wrapped
}

// sent returns the commands as they go on the wire.
func (s step) sent() []probe.Command {
	commands := prepareSorts(s.commands)
	switch {
	case s.has(subscribes):
		return append(commands, probe.Command{"RESET"})
	case s.wrap != nil:
		return s.wrap(commands)
	case s.has(growsUnseen):
		return append(commands, probe.Command{"UNWATCH"})
	}
	return commands
}

func (s step) has(kind func(probe.Command) bool) bool { return slices.ContainsFunc(s.commands, kind) }

// A generator draws steps from grammars.
type generator struct {
	lines      []term // each as often as its weight
	background []term // the common lines, which keep keys of every type about
	junk       term
	wrappers   []wrapper
}

// newGenerator leaves out the common lines and the wrappers whose commands the subject does not know.
func newGenerator(common grammar, selected []grammar, known []string) *generator {
	g := &generator{junk: common.words["junk"]}
	for _, l := range common.lines {
		if slices.Contains(known, strings.ToLower(l.name)) {
			g.background = append(g.background, slices.Repeat([]term{l.term}, l.weight)...)
		}
	}
	for _, s := range selected {
		for _, l := range s.lines {
			g.lines = append(g.lines, slices.Repeat([]term{l.term}, l.weight)...)
		}
	}
	if slices.Contains(known, "multi") {
		g.wrappers = append(g.wrappers, inMulti)
	}
	if slices.Contains(known, "eval") {
		g.wrappers = append(g.wrappers, inEval)
	}
	return g
}

func (g *generator) steps(r *rand.Rand, n int) []step {
	jumps := []time.Duration{1, 1, 499, 500, 999, 1000, 1001, 5000}
	steps := make([]step, 0, n)
	for len(steps) < n {
		if r.IntN(60) == 0 {
			steps = append(steps, step{advance: jumps[r.IntN(len(jumps))] * time.Millisecond})
		} else if s := g.step(r); !s.has(avoided) {
			steps = append(steps, s)
		}
	}
	return steps
}

func (g *generator) step(r *rand.Rand) step {
	s := step{commands: g.line(r)}
	if len(s.commands) == 1 && r.IntN(12) == 0 {
		s.commands[0] = g.mangle(r, s.commands[0])
	}
	switch {
	case s.has(subscribes) || s.has(transacts):
	case s.has(blocks):
		s.wrap = inMulti
	case len(g.wrappers) > 0 && r.IntN(10) == 0:
		s.wrap = g.wrappers[r.IntN(len(g.wrappers))]
		for !s.has(pops) && r.IntN(2) == 0 {
			if more := (step{commands: g.line(r)}); !more.has(subscribes) && !more.has(transacts) {
				s.commands = append(s.commands, more.commands...)
			}
		}
	}
	return s
}

func (g *generator) line(r *rand.Rand) []probe.Command {
	if len(g.background) > 0 && r.IntN(12) == 0 {
		return draw(choice(g.background), r)
	}
	return draw(choice(g.lines), r)
}

// mangle makes one of the mistakes that people make.
func (g *generator) mangle(r *rand.Rand, c probe.Command) probe.Command {
	junk := draw(g.junk, r)[0][0]
	if len(c) == 1 {
		return append(c, junk)
	}
	i, j := 1+r.IntN(len(c)-1), 1+r.IntN(len(c)-1)
	switch r.IntN(8) {
	case 0:
		return c[:i]
	case 1:
		return slices.Delete(c, i, i+1)
	case 2:
		return slices.Insert(c, i+1, junk)
	case 3:
		return append(c, c[i:]...)
	case 4:
		c[i], c[j] = c[j], c[i]
	case 5:
		c[i] = junk
	case 6:
		c[i], c[j] = junk, draw(g.junk, r)[0][0] // two faults show the order of the checks
	default:
		for i, arg := range c {
			if lower := strings.ToLower(arg); lower != arg {
				keep := r.IntN(2)
				c[i] = arg[:keep] + strings.ToLower(arg[keep:])
			}
		}
	}
	return c
}

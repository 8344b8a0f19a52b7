package fuzz

import (
	"errors"
	"slices"
	"time"
)

// shrinkTime bounds the search, which is slow if the subject hangs.
const shrinkTime = 15 * time.Second

// shrink drops the steps, commands and arguments without which the sides still differ.
func (o Options) shrink(r round, found *mismatch) (round, *mismatch) {
	deadline := time.Now().Add(shrinkTime)
	try := func(smaller round) bool {
		if time.Now().After(deadline) {
			return false
		}
		m, differs := errors.AsType[*mismatch](o.play(smaller, unobserved))
		if differs {
			r, found = smaller, m
		}
		return differs
	}
	replace := func(i, j int, steps ...step) bool {
		smaller := r
		smaller.steps = slices.Concat(r.steps[:i], steps, r.steps[j:])
		return try(smaller)
	}
	dropSteps := func() {
		for size := max(1, len(r.steps)/2); size > 0; size /= 2 {
			for end := len(r.steps); end > 0; end -= size {
				replace(max(0, end-size), end)
			}
		}
	}

	dropSteps()
	for i := range r.steps {
		for slices.ContainsFunc(r.steps[i].simpler(), func(s step) bool { return replace(i, i+1, s) }) {
			continue
		}
	}
	dropSteps()
	try(round{protocol: r.protocol, steps: r.steps})
	try(round{protocol: 2, tiny: r.tiny, steps: r.steps})
	return r, found
}

// simpler returns the steps that are s less its wrapper, a command, or some arguments.
func (s step) simpler() (steps []step) {
	if s.has(transacts) {
		return nil // a part of a transaction would swallow the steps after it
	}
	if s.wrap != nil && !s.has(blocks) {
		steps = append(steps, step{commands: s.commands})
	}
	for i, c := range s.commands {
		if len(s.commands) > 1 {
			steps = append(steps, step{wrap: s.wrap, commands: slices.Delete(slices.Clone(s.commands), i, i+1)})
		}
		for _, size := range []int{32, 8, 2, 1} {
			for end := len(c); end-size >= 2; end -= size {
				shorter := step{wrap: s.wrap, commands: slices.Clone(s.commands)}
				shorter.commands[i] = slices.Concat(c[:end-size], c[end:])
				steps = append(steps, shorter)
			}
		}
	}
	return steps
}

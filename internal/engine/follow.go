package engine

import "github.com/ember/ember/internal/errs"

// A Term is one spell of following a primary whose commands arrive from outside. The zero Term is none.
type Term uint64

// Follow makes the engine refuse writes, and stop expiring and evicting. Callers blocked to write get ReadOnly.
// Only a session that has the term returned may write, until the next Follow or Promote.
func (g *Engine) Follow() (term Term, err error) {
	err = g.exclusively(func() {
		g.term++
		term, g.leading = g.term, false
		g.following.Store(true)
		g.applyLimit()
		g.failWaiters(errs.ReadOnly, func(w *waiter) bool { return !w.readOnly })
	})
	return term, err
}

// Promote undoes Follow.
func (g *Engine) Promote() error {
	return g.lead(func() {
		g.term++
		g.following.Store(false)
	})
}

// Following reports whether Follow is in force.
func (g *Engine) Following() bool { return g.following.Load() }

// FromPrimary reports whether the scope runs a primary's commands.
func (sc Scope) FromPrimary() bool { return sc.session != nil && sc.session.Term != 0 }

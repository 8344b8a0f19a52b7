// Package seam lets the server reach what the public API does not show.
//
// ember.Commands embeds a [Port]. The port's methods are unexported, so they
// appear in no documentation and only this package can call them, on anything
// that embeds a Commands:
//
//	scope := seam.ScopeOf(store)       // its session, and through that the engine
//	var c ember.Commands
//	seam.Bind(&c, session.In(3))       // commands that run in a session of one's own
//	seam.WireOf(c).IncrByFloat(...)    // the wire's variants of typed commands
package seam

import (
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/number"
)

// Wire lists the commands whose arguments or results the wire has more exactly
// than the typed API. The root package implements it, with the logic that its typed methods use.
type Wire interface {
	// IncrByFloat is INCRBYFLOAT, with the increment and the sum as text.
	IncrByFloat(scope engine.Scope, key, delta string) (string, error)
	// IncrExFloat is INCREX with BYFLOAT, in 80 bits throughout.
	IncrExFloat(scope engine.Scope, key string, in Increment, x Expiry) (value, added number.Long, err error)
	// HIncrByFloat is HINCRBYFLOAT, likewise.
	HIncrByFloat(scope engine.Scope, key, field, delta string) (string, error)
}

// A Port holds a scope. W is the root package's Wire, whose zero value works.
type Port[W Wire] struct{ scope engine.Scope }

func (p Port[W]) get() engine.Scope       { return p.scope }
func (p *Port[W]) set(scope engine.Scope) { p.scope = scope }

func (Port[W]) wire() Wire {
	var w W
	return w
}

// New returns a port for scope.
func New[W Wire](scope engine.Scope) Port[W] { return Port[W]{scope} }

// Open returns the scope of p. It is ScopeOf for the root package, where it costs nothing.
func Open[W Wire](p Port[W]) engine.Scope { return p.scope }

// ScopeOf returns the scope in which the commands of c run.
func ScopeOf(c interface{ get() engine.Scope }) engine.Scope { return c.get() }

// Bind makes the commands of c run in scope.
func Bind(c interface{ set(engine.Scope) }, scope engine.Scope) { c.set(scope) }

// WireOf returns the wire's variants of the commands.
func WireOf(c interface{ wire() Wire }) Wire { return c.wire() }

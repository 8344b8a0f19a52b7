package ember

import (
	"errors"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/seam"
)

// Commands is every data command, on one database. [Store], [Database], [Tx] and
// [Replica] embed it, so a function that takes a Commands works with all four.
// It is a small handle, to be passed by value.
type Commands struct{ port }

type port = seam.Port[wire]

// wire holds the variants of commands that only the server calls.
type wire struct{}

func commandsIn(scope engine.Scope) Commands { return Commands{seam.New[wire](scope)} }

func (c Commands) scope() engine.Scope { return seam.Open(c.port) }

// in returns the same commands on another database.
func (c Commands) in(db int) Commands { return commandsIn(c.scope().Session().In(db)) }

func (c Commands) read(key string, fn func(engine.View) error) error { return c.scope().Read(key, fn) }

func (c Commands) write(key string, fn func(*engine.Edit) error) error {
	return c.scope().Write(key, fn)
}

// keys claims several keys, for a Read, a Write or a Block.
func (c Commands) keys(keys ...string) engine.Claim { return c.scope().Keys(keys...) }

// alive returns why no command can run, such as ErrClosed, or nil.
func (c Commands) alive() error { return c.keys().Read(func(engine.View) error { return nil }) }

// An Optional is one result of a command that looks up several things, some of which may be absent.
type Optional[T any] struct {
	Value T
	Found bool
}

// optional turns ErrNotFound into an Optional that was not found.
func optional[T any](value T, err error) (Optional[T], error) {
	if err == nil {
		return Optional[T]{value, true}, nil
	}
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return Optional[T]{}, err
}

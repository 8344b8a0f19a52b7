package seam

import (
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/number"
)

// An Increment is the arguments of INCREX but its expiry, with its numbers in 80 bits.
type Increment struct {
	Delta, Min, Max number.Long
	Saturate        bool
	OnlyFirstExpiry bool
}

var (
	errBounds   = errs.Case(errs.Invalid, "Min is above Max", "ERR LBOUND can't be greater than UBOUND")
	errNoExpiry = errs.Case(errs.Invalid, "OnlyFirstExpiry needs a deadline", "ERR ENX flag requires an expiration")
)

// Check refuses arguments that contradict each other, given whether they come with a deadline.
func (in *Increment) Check(timed bool) error {
	switch {
	case in.Min.Cmp(in.Max) > 0:
		return errBounds
	case in.OnlyFirstExpiry && !timed:
		return errNoExpiry
	}
	return nil
}

// An Expiry stands for the root package's, which cannot be named here. The zero value keeps a deadline.
type Expiry struct {
	// Millis is a Unix time, or a TTL if Relative.
	Millis   int64
	Relative bool
	Persist  bool
}

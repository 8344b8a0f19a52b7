package ember

import (
	"math"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/heap"
)

// maxGathered bounds the values that one call reads by name. Names can repeat, so the size of the data does not.
const maxGathered = 1 << 30

var errGatheredTooMuch = errs.Case(errs.TooLarge, "the values come to more than 1 GB", "ERR the values come to more than 1 GB")

// detach replaces n views into a container with copies that stay valid for ever, in few allocations.
func detach(n int, view func(i int) *string) { detachUpTo(math.MaxInt, n, view) }

// detachUpTo is detach for a container whose longer strings are no views.
func detachUpTo(longest, n int, view func(i int) *string) {
	var c heap.Copier
	for i := range n {
		if s := *view(i); len(s) <= longest {
			c.Expect(s)
		}
	}
	for i := range n {
		if s := view(i); len(*s) <= longest {
			*s = c.Copy(*s)
		}
	}
}

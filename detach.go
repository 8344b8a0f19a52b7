package ember

import (
	"math"
	"strings"

	"github.com/ember/ember/internal/errs"
)

// maxGathered bounds the values that one call reads by name. Names can repeat, so the size of the data does not.
const maxGathered = 1 << 30

var errGatheredTooMuch = errs.Case(errs.TooLarge, "the values come to more than 1 GB", "ERR the values come to more than 1 GB")

// detachBytes is the size of the buffers that results share, and so about the most that keeping one of them retains.
const detachBytes = 64 << 10

// detach replaces n views into a container with copies that stay valid for ever, in few allocations.
func detach(n int, view func(i int) *string) { detachUpTo(math.MaxInt, n, view) }

// detachUpTo is detach for a container whose longer strings are no views.
func detachUpTo(longest, n int, view func(i int) *string) {
	var left int64
	for i := range n {
		if size := len(*view(i)); size <= longest {
			left += int64(size)
		}
	}
	var buf strings.Builder
	for i := range n {
		s := view(i)
		if len(*s) > longest {
			continue
		}
		if buf.Cap()-buf.Len() < len(*s) {
			buf.Reset()
			buf.Grow(max(len(*s), int(min(left, detachBytes))))
		}
		buf.WriteString(*s)
		left -= int64(len(*s))
		*s = buf.String()[buf.Len()-len(*s):]
	}
}

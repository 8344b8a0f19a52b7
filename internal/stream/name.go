package stream

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/ordered"
)

// A name is that of a group, consumer, producer or message, as the key of an index.
type name string

func (n name) Less(other name) bool { return n < other }
func (n name) size() int64          { return heap.Size(len(n)) }

func (n name) Search(sorted []name) (int, bool) {
	if len(sorted) == 1 && sorted[0] == n { // as for most streams' groups
		return 0, true
	}
	return slices.BinarySearch(sorted, n)
}

// keep returns a copy of s, whose size it adds to o's.
func keep(o *ordered.Owner, s string) name {
	o.Bytes += name(s).size()
	return name(strings.Clone(s))
}

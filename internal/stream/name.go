package stream

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/ordered"
)

// A name is that of a group, consumer, producer or message, as the key of an index.
type name string

func (n name) Less(other name) bool             { return n < other }
func (n name) Search(sorted []name) (int, bool) { return slices.BinarySearch(sorted, n) }
func (n name) size() int64                      { return heap.Size(len(n)) }

// keep returns a copy of s, whose size it adds to o's.
func keep(o *ordered.Owner, s string) name {
	o.Bytes += name(s).size()
	return name(strings.Clone(s))
}

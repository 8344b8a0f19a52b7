package hash

import (
	"iter"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/ember/ember/internal/hashtable"
	"github.com/ember/ember/internal/packed"
)

// LongestView returns the length above which a string that was read from h is no view, and stays valid for ever.
func (h *Hash) LongestView() int {
	if h.IsPacked() {
		return math.MaxInt
	}
	return hashtable.MaxInline
}

// Keep returns a string that was just read from h in a form that stays valid for ever.
func (h *Hash) Keep(s string) string {
	if len(s) > h.LongestView() {
		return s
	}
	return strings.Clone(s)
}

// All yields every field with its value.
func (h *Hash) All() iter.Seq2[string, string] {
	return func(yield func(field, value string) bool) { h.each(yield) }
}

func (h *Hash) each(yield func(field, value string) bool) {
	switch {
	case h == nil:
	case h.large != nil:
		h.large.values.All()(yield)
	default:
		for at, end := packed.Pos(0), h.small.End(); at < end; {
			var field, value string
			if field, value, at = h.small.NextPair(at); !yield(field, value) {
				return
			}
			if h.timed {
				_, at = h.small.Next(at)
			}
		}
	}
}

// Copies is All with strings that stay valid for ever. Those that are near each other share an allocation.
func (h *Hash) Copies(yield func(field, value string) bool) {
	switch {
	case h == nil:
	case h.large != nil:
		h.large.values.Copies(yield)
	default:
		frozen := Hash{small: h.small.Clone(), timed: h.timed}
		frozen.each(yield)
	}
}

// Fields returns the fields in the order of All. They stay valid for ever.
func (h *Hash) Fields() []string {
	fields := make([]string, 0, h.Len())
	if !h.IsPacked() {
		return h.large.values.AppendKeys(fields)
	}
	for field := range h.Copies {
		fields = append(fields, field)
	}
	return fields
}

// Scan calls fn with about count fields, and returns the next page's cursor, or 0
// after the last. A packed hash is one page, whatever the cursor.
func (h *Hash) Scan(cursor uint64, count int, fn func(field, value string)) (next uint64) {
	if !h.IsPacked() {
		return h.large.values.Scan(cursor, count, fn)
	}
	for field, value := range h.All() {
		fn(field, value)
	}
	return 0
}

// Random returns a field, each with the same chance. The hash must not be empty.
func (h *Hash) Random(r *rand.Rand) (field, value string) {
	if h.large != nil {
		return h.large.values.Random(r)
	}
	field, value, _ = h.small.NextPair(h.small.Seek(r.IntN(h.Len()) * h.stride()))
	return field, value
}

// Sample calls fn with n distinct fields chosen at random, or with all if there are no more.
func (h *Hash) Sample(r *rand.Rand, n int, fn func(field, value string)) {
	if !h.IsPacked() {
		h.large.values.Sample(r, n, fn)
		return
	}
	left := h.Len()
	for field, value := range h.All() {
		if n <= 0 {
			return
		}
		if r.IntN(left) < n {
			fn(field, value)
			n--
		}
		left--
	}
}

// Draw calls fn with n fields, each chosen at random from all. The hash must not be empty.
func (h *Hash) Draw(r *rand.Rand, n int, fn func(field, value string)) {
	if h.large != nil {
		for range n {
			fn(h.Random(r))
		}
		return
	}
	places := make([]packed.Pos, 1, 64)
	for len(places) < h.Len() {
		places = append(places, h.small.Skip(places[len(places)-1], h.stride()))
	}
	for range n {
		field, value, _ := h.small.NextPair(places[r.IntN(len(places))])
		fn(field, value)
	}
}

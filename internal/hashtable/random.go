package hashtable

import "math/rand/v2"

// maxDarts is how many random slots Random tries. A quarter or more of them hit
// as a rule; far fewer only after deletions in the order of a scan.
const maxDarts = 128

// Random returns an entry, each with exactly the same chance. The table must
// not be empty.
func (t *Table) Random(r *rand.Rand) (key, value string) {
	// Each slot of the table is named by exactly one pair of a directory element
	// that starts a run and a number below width. Other pairs are misses.
	width := int(t.widest)
	if t.depth == 0 {
		width = len(t.dir[0].slots)
	}
	for range maxDarts {
		dart := r.Uint64N(uint64(width) << t.depth)
		i, j := int(dart&uint64(len(t.dir)-1)), int(dart>>t.depth)
		if s := t.dir[i]; i&(t.span(s.depth)-1) == 0 && j < len(s.slots) && s.slots[j] != 0 {
			return s.at(s.slots[j].offset())
		}
	}
	return t.nth(r.IntN(t.n))
}

// nth returns the entry that All yields after n others.
func (t *Table) nth(n int) (key, value string) {
	for s := range t.segments(0, len(t.dir)) {
		if n >= int(s.n) {
			n -= int(s.n)
			continue
		}
		for offset := range s.records {
			if n--; n < 0 {
				return s.at(offset)
			}
		}
	}
	return "", ""
}

// Sample calls fn with n distinct entries, or with all if there are no more.
// Every choice of n entries has the same chance.
func (t *Table) Sample(r *rand.Rand, n int, fn func(key, value string)) {
	// A random pick costs about as much as passing sixteen entries in a walk.
	if n > t.n/16 {
		left := t.n
		for key, value := range t.All() {
			if r.IntN(left) < n {
				fn(key, value)
				n--
			}
			left--
		}
		return
	}
	seen := make(map[string]struct{}, max(n, 0))
	for len(seen) < n {
		key, value := t.Random(r)
		before := len(seen)
		if seen[key] = struct{}{}; len(seen) > before {
			fn(key, value)
		}
	}
}

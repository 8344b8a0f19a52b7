package geo

import (
	"math/bits"
	"slices"

	"github.com/ember/ember/internal/radix"
)

// UsualHits is how many hits a search should hold without an allocation.
const UsualHits = 64

// Rank returns the n nearest hits, or the n farthest, in order. It reorders hits.
//
// Members often share a position, so it matters how ties fall. When Redis keeps
// every result, ties stay as they were found. Otherwise they fall as Bentley and
// McIlroy's quicksort leaves them ("Engineering a Sort Function", 1993).
func Rank(hits []Hit, n int, farthest bool) []Hit {
	order := slices.Grow(make([]radix.Item, 0, UsualHits), len(hits))
	for i := range hits {
		key := radix.Float(hits[i].Metres)
		if farthest {
			key = ^key
		}
		order = append(order, radix.Item{Key: key, Index: i})
	}
	if n = min(n, len(hits)); n == len(hits) {
		radix.Sort(order, n, radix.Order{})
	} else {
		sortPrefix(order, n, 4*bits.Len(uint(len(order))))
	}
	radix.Arrange(hits, order)
	return hits[:n]
}

// sortPrefix puts the least n in their places. Running out of depth takes input
// that was made to be slow, and then ties fall otherwise.
func sortPrefix(r []radix.Item, n, depth int) {
	switch {
	case n <= 0:
	case len(r) < 7:
		for i := range r {
			for ; i > 0 && r[i].Key < r[i-1].Key; i-- {
				r[i], r[i-1] = r[i-1], r[i]
			}
		}
	case depth == 0:
		radix.Sort(r, n, radix.Order{})
	default:
		equal, greater := partition(r)
		sortPrefix(r[:equal], n, depth-1)
		sortPrefix(r[greater:], n-greater, depth-1)
	}
}

// partition splits r around a pivot, and returns where the equal keys and the
// greater ones start. Equal keys gather at both ends, and then move to the middle.
func partition(r []radix.Item) (equal, greater int) {
	swap := func(i, j int) { r[i], r[j] = r[j], r[i] }
	swap(0, pivotOf(r))
	pivot, last := r[0].Key, len(r)-1
	front, up, down, back := 1, 1, last, last
	for {
		for ; up <= down && r[up].Key <= pivot; up++ {
			if r[up].Key == pivot {
				swap(front, up)
				front++
			}
		}
		for ; up <= down && r[down].Key >= pivot; down-- {
			if r[down].Key == pivot {
				swap(down, back)
				back--
			}
		}
		if up > down {
			break
		}
		swap(up, down)
		up, down = up+1, down-1
	}
	less, more := up-front, back-down
	for i, n := 0, min(front, less); i < n; i++ {
		swap(i, up-n+i)
	}
	for i, n := 0, min(more, last-back); i < n; i++ {
		swap(up+i, len(r)-n+i)
	}
	return less, len(r) - more
}

// pivotOf picks the middle, the median of three, or the median of three such medians.
func pivotOf(r []radix.Item) int {
	median := func(i, j, k int) int {
		switch a, b, c := r[i].Key, r[j].Key, r[k].Key; {
		case a < b && b < c, a >= b && b > c:
			return j
		case (a < b) == (a < c):
			return k
		}
		return i
	}
	middle, last, step := len(r)/2, len(r)-1, len(r)/8
	switch {
	case len(r) == 7:
		return middle
	case len(r) <= 40:
		return median(0, middle, last)
	}
	return median(median(0, step, 2*step), median(middle-step, middle, middle+step), median(last-2*step, last-step, last))
}

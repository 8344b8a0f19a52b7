package hll

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/ember/ember/internal/heap"
)

// A Union holds the highest value of each register among some sketches. The
// zero Union is that of none.
type Union struct {
	registers   [registers]byte
	anyDense    bool
	sparseBytes int // about how long a sparse body of the union is
	// raised has a bit for each register that a sparse sketch has raised, and inUse for each of its words that has any.
	raised [registers / 64]uint64
	inUse  [registers / 64 / 64]uint64
}

// Add takes in the sketch s. After an error the union is of no use.
func (u *Union) Add(s string) error {
	if err := CheckHeader(s, len(s)); err != nil {
		return err
	}
	if s[encodingAt] == dense {
		u.addDense(s)
		return nil
	}
	u.sparseBytes = min(u.sparseBytes+len(s)-HeaderLen, denseBody)
	return eachValue(asBytes(s[HeaderLen:]), func(first int, r run) {
		for i := first; i < first+r.count; i++ {
			u.raise(i, r.value)
		}
	})
}

func (u *Union) raise(index int, rank byte) {
	u.registers[index] = max(u.registers[index], rank)
	u.raised[index/64] |= 1 << (index % 64)
	u.inUse[index/64/64] |= 1 << (index / 64 % 64)
}

func (u *Union) addDense(s string) {
	u.anyDense = true
	merge(&u.registers, (*[denseBody]byte)(asBytes(s[HeaderLen:])))
}

// sparseValues yields the registers that are not zero, in order, if no sketch is dense.
func (u *Union) sparseValues(yield func(index int, rank byte) bool) {
	for i, words := range &u.inUse {
		for ; words != 0; words &= words - 1 {
			w := i*64 + bits.TrailingZeros64(words)
			for word := u.raised[w]; word != 0; word &= word - 1 {
				if index := w*64 + bits.TrailingZeros64(word); !yield(index, u.registers[index]) {
					return
				}
			}
		}
	}
}

// Count estimates how many distinct elements the sketches have seen.
func (u *Union) Count() int64 {
	var h histogram
	if u.anyDense {
		tally(&h, &u.registers)
		return h.estimate()
	}
	h[0] = registers
	for _, rank := range u.sparseValues {
		h[0]--
		h[rank]++
	}
	return h.estimate()
}

// Onto returns what the sketch dest becomes when it takes in the union, to which
// it must have been added; an empty dest stands for a new sketch. The result is
// dense if any sketch of the union is, or if it outgrows sparseMax bytes.
func (u *Union) Onto(dest string, sparseMax int) (*Sketch, error) {
	s, dest := new(Sketch), cmp.Or(dest, emptySketch)
	if u.anyDense {
		s.data = u.packed(dest)
	} else {
		s.data = append(slices.Grow(s.data, max(len(dest), min(HeaderLen+u.sparseBytes, sparseMax))), dest...)
		var from cursor
		for index, rank := range u.sparseValues {
			if _, err := s.raiseSparse(&from, index, rank, sparseMax, nil); err != nil {
				return nil, err
			}
			if s.data[encodingAt] == dense {
				pack((*[denseBody]byte)(s.data[HeaderLen:]), &u.registers)
				break
			}
		}
	}
	s.data[staleAt] |= staleBit
	return s, nil
}

// packed returns the registers as a dense string, with the header of like.
func (u *Union) packed(like string) []byte {
	data := heap.Uncleared(HeaderLen + denseBody)
	copy(data, like[:HeaderLen])
	data[encodingAt] = dense
	pack((*[denseBody]byte)(data[HeaderLen:]), &u.registers)
	return data
}

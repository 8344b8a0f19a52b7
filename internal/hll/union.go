package hll

import "cmp"

// A Union holds the highest value of each register among some sketches. The
// zero Union is that of none.
type Union struct {
	registers [registers]byte
	anyDense  bool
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
	return eachValue(asBytes(s[HeaderLen:]), func(first int, r run) {
		for i := first; i < first+r.count; i++ {
			u.registers[i] = max(u.registers[i], r.value)
		}
	})
}

func (u *Union) addDense(s string) {
	u.anyDense = true
	merge(&u.registers, (*[denseBody]byte)(asBytes(s[HeaderLen:])))
}

// Count estimates how many distinct elements the sketches have seen.
func (u *Union) Count() int64 {
	var h histogram
	tally(&h, &u.registers)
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
		s.data = clone(dest)
		var from cursor
		for index, rank := range &u.registers {
			if rank == 0 {
				continue
			}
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
	data := make([]byte, HeaderLen+denseBody)
	copy(data, like[:HeaderLen])
	data[encodingAt] = dense
	pack((*[denseBody]byte)(data[HeaderLen:]), &u.registers)
	return data
}

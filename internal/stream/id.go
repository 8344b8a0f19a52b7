package stream

import (
	"math"
	"math/bits"
	"strconv"
)

// An ID names an entry. IDs are ordered by Ms, then by Seq.
type ID struct{ Ms, Seq uint64 }

// MaxID returns the greatest ID.
func MaxID() ID { return ID{math.MaxUint64, math.MaxUint64} }

// Less reports whether id comes before other.
func (id ID) Less(other ID) bool { return id.Ms < other.Ms || id.Ms == other.Ms && id.Seq < other.Seq }

// Search returns how many of some sorted IDs come before id, and whether the next is id.
func (id ID) Search(sorted []ID) (index int, found bool) {
	for n := uint(len(sorted)); n > 0; n /= 2 {
		half := int(n - n/2)
		other := &sorted[index+half-1]
		_, before := bits.Sub64(other.Seq, id.Seq, 0) // a borrow, as a branch here cannot be predicted
		_, before = bits.Sub64(other.Ms, id.Ms, before)
		index += half & -int(before)
	}
	return index, index < len(sorted) && sorted[index] == id
}

// Next returns the ID after id, or false if id is the greatest.
func (id ID) Next() (ID, bool) {
	if id.Seq < math.MaxUint64 {
		return ID{id.Ms, id.Seq + 1}, true
	}
	return ID{id.Ms + 1, 0}, id.Ms < math.MaxUint64
}

// Prev returns the ID before id, or false if id is 0-0.
func (id ID) Prev() (ID, bool) {
	if id.Seq > 0 {
		return ID{id.Ms, id.Seq - 1}, true
	}
	return ID{id.Ms - 1, math.MaxUint64}, id.Ms > 0
}

// Append appends id to b as "ms-seq".
func (id ID) Append(b []byte) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(b, id.Ms, 10), '-'), id.Seq, 10)
}

// String returns id as "ms-seq".
func (id ID) String() string { return string(id.Append(make([]byte, 0, 41))) }

// Package lcs finds a longest common subsequence of two strings.
//
// The textbook fills a table whose cell (i, j) is the answer's length for a[:i]
// and b[:j]. Along a row that length rises by 0 or 1, so a row is kept as one
// bit per cell, clear where it rises, and the next row follows from it by one
// long addition (Crochemore, Iliopoulos, Pinzon and Reid, 2001). That is 64 cells
// to an instruction, in a thirty-second of the memory.
package lcs

import (
	"math/bits"
	"slices"
)

// A Match is a run of bytes that the subsequence takes from both strings.
type Match struct {
	// A and B are its offsets in the two strings.
	A, B int
	// Len is its length.
	Len int
}

// A stepper computes each row from the one before.
type stepper struct {
	words int
	// places has, for each byte that is in both strings, the bits of where it is in b.
	places [256][]uint64
}

func newStepper(a, b string) *stepper {
	s := &stepper{words: (len(b) + 63) / 64}
	var inA [256]bool
	for i := range len(a) {
		inA[a[i]] = true
	}
	for j := range len(b) {
		if c := b[j]; inA[c] {
			if s.places[c] == nil {
				s.places[c] = make([]uint64, s.words)
			}
			s.places[c][j/64] |= 1 << (j % 64)
		}
	}
	return s
}

func (s *stepper) firstRow() []uint64 { return slices.Repeat([]uint64{^uint64(0)}, s.words) }

// step turns a row into the next, for the byte c of a.
func (s *stepper) step(row []uint64, c byte) {
	var sum, carry uint64
	for w, places := range s.places[c] {
		sum, carry = bits.Add64(row[w], row[w]&places, carry)
		row[w] = sum | row[w]&^places
	}
}

// Len returns the length of a longest common subsequence.
func Len(a, b string) (n int) {
	s := newStepper(a, b)
	row := s.firstRow()
	for i := range len(a) {
		s.step(row, a[i])
	}
	for _, word := range row {
		n += bits.OnesCount64(^word)
	}
	return n
}

// Matches returns the runs of a longest common subsequence, the last first. Of
// several it picks the one that Redis does. It takes a word of memory for each
// byte of a and 64 bytes of b.
func Matches(a, b string) (matches []Match) {
	s := newStepper(a, b)
	row, table := s.firstRow(), make([]uint64, 0, len(a)*s.words)
	for i := range len(a) {
		s.step(row, a[i])
		table = append(table, row...)
	}
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; {
		n := 0
		for ; i >= 0 && j >= 0 && a[i] == b[j]; i, j = i-1, j-1 {
			n++
		}
		switch {
		case n > 0:
			matches = append(matches, Match{i + 1, j + 1, n})
		case table[i*s.words+j/64]>>(j%64)&1 == 0: // the answer would be shorter without b[j]
			i--
		default:
			j--
		}
	}
	return matches
}

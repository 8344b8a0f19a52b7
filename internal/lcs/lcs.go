// Package lcs finds a longest common subsequence of two strings.
//
// The textbook fills a table whose cell (i, j) is the answer's length for a[:i]
// and b[:j]. Along a row that length rises by 0 or 1, so a row is kept as one
// bit per cell, set where it rises, and the next row follows from it by one
// long addition (Crochemore, Iliopoulos, Pinzon and Reid, 2001). That is 64 cells
// to an instruction, in a thirty-second of the memory.
package lcs

import "math/bits"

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
	// rank numbers the bytes that are in both strings, from 1.
	rank [256]uint16
	// places has, for each of those in turn, a row with the bits of where it is in b.
	places []uint64
}

// smallWords is the memory that short strings find on the stack.
const smallWords = 64

// prepare returns a stepper's places, which are in buf if they fit.
func (s *stepper) prepare(a, b string, buf []uint64) []uint64 {
	var inA [256]bool
	for i := range len(a) {
		inA[a[i]] = true
	}
	shared := 0
	for j := range len(b) {
		if c := b[j]; inA[c] && s.rank[c] == 0 {
			shared++
			s.rank[c] = uint16(shared)
		}
	}
	s.words = (len(b) + 63) / 64
	places := zeros(buf, shared*s.words)
	for j := range len(b) {
		if rank := int(s.rank[b[j]]); rank > 0 {
			places[(rank-1)*s.words+j/64] |= 1 << (j % 64)
		}
	}
	return places
}

// zeros returns n words: those of buf, which are zeros, if it has enough.
func zeros(buf []uint64, n int) []uint64 {
	if n > len(buf) {
		return make([]uint64, n)
	}
	return buf[:n]
}

// step makes next the row after row, for the byte c of a. They may be the same.
func (s *stepper) step(next, row []uint64, c byte) {
	rank := int(s.rank[c])
	if rank == 0 {
		copy(next, row)
		return
	}
	var sum, carry uint64
	for w, places := range s.places[(rank-1)*s.words:][:s.words] {
		flat := ^row[w]
		sum, carry = bits.Add64(flat, flat&places, carry)
		next[w] = ^(sum | flat&^places)
	}
}

// Len returns the length of a longest common subsequence.
func Len(a, b string) (n int) {
	var s stepper
	s.places = s.prepare(a, b, make([]uint64, smallWords))
	row := make([]uint64, s.words)
	for i := range len(a) {
		s.step(row, row, a[i])
	}
	for _, word := range row {
		n += bits.OnesCount64(word)
	}
	return n
}

// AppendMatches appends the runs of a longest common subsequence, the last first. Of
// several it picks the one that Redis does. It takes a word of memory for each
// byte of a and 64 bytes of b.
func AppendMatches(matches []Match, a, b string) []Match {
	var s stepper
	s.places = s.prepare(a, b, make([]uint64, smallWords))
	table := zeros(make([]uint64, smallWords), (len(a)+1)*s.words)
	for i := range len(a) {
		s.step(table[(i+1)*s.words:], table[i*s.words:][:s.words], a[i])
	}
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; {
		n := 0
		for ; i >= 0 && j >= 0 && a[i] == b[j]; i, j = i-1, j-1 {
			n++
		}
		switch {
		case n > 0:
			matches = append(matches, Match{i + 1, j + 1, n})
		case table[(i+1)*s.words+j/64]>>(j%64)&1 == 1: // the answer would be shorter without b[j]
			i--
		default:
			j--
		}
	}
	return matches
}

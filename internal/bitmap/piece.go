package bitmap

import (
	"sync/atomic"
	"unsafe"

	"github.com/ember/ember/internal/heap"
)

// A Piece is a string in one allocation. It is read with no copy, and edited in place
// until a reader takes it to keep. It allows many readers or one writer. The zero Piece is empty.
type Piece struct {
	// text starts an allocation of heap.Size(len(text)) bytes, and zeros follow it to the end of a word.
	text string
	lent atomic.Bool
}

// Set makes the piece a copy of s.
func (p *Piece) Set(s string) { copy(p.renew(len(s)), s) }

// renew gives the piece n new bytes, which the caller must fill in.
func (p *Piece) renew(n int) []byte {
	p.text = asString(heap.Uncleared(int(heap.Size(n))))
	if p.lent.Load() {
		p.lent.Store(false)
	}
	return p.resize(n, n)
}

// resize sets the length to n, which the allocation must hold, and zeroes the bytes from an offset on.
func (p *Piece) resize(from, n int) []byte {
	data := unsafe.Slice(unsafe.StringData(p.text), wordsFor(n)*8)
	clear(data[from:])
	p.text = asString(data[:n])
	return data[:n]
}

// Edit returns the bytes to be written, padded with zeros to n or more.
func (p *Piece) Edit(n int) []byte {
	old := p.text
	if n = max(n, len(old)); p.lent.Load() || int64(n) > p.Size() {
		copy(p.renew(n), old)
	}
	return p.resize(len(old), n)
}

// Len returns the length in bytes.
func (p *Piece) Len() int { return len(p.text) }

// Size returns the heap bytes of the string.
func (p *Piece) Size() int64 { return heap.Size(len(p.text)) }

// View returns the string, which is valid only until the next write.
func (p *Piece) View() string { return p.text }

// Lend returns the string, which stays valid for ever. It counts as a read.
func (p *Piece) Lend() string {
	if !p.lent.Load() {
		p.lent.Store(true)
	}
	return p.text
}

// Share makes the piece the same string as another, until one of them is written.
func (p *Piece) Share(other *Piece) {
	p.text = other.Lend()
	p.lent.Store(true)
}

// Source returns p as a Source.
func (p *Piece) Source() Source { return Source{flat: p.text, borrowed: !p.lent.Load()} }

// words returns the string with the zeros that follow it.
func (p *Piece) words() []uint64 { return firstWords(asBytes(p.text), wordsFor(len(p.text))) }

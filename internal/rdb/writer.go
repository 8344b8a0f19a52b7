package rdb

import (
	"encoding/binary"
	"io"
	"math"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/number"
)

// A Writer writes a file or a payload. It compresses nothing, and writes collections element
// by element, which every loader packs again by its own settings. Err and Close report a failure.
//
// A value starts with the method named after its kind, and exactly as many elements as that was told must follow.
type Writer struct {
	to      io.Writer // nil for a payload, which stays in buf
	buf     []byte
	written int64
	sum     uint64
	err     error

	version Version
	key     string
	// earliest is the least deadline in the hash being written, or 0.
	earliest int64
	node     packer
}

// flushBytes is the size at which the buffer is written out.
const flushBytes = 256 << 10

// NewWriter starts a file.
func NewWriter(to io.Writer, v Version) *Writer {
	return &Writer{to: to, version: v, buf: []byte(v.magic())}
}

// NewPayloadWriter starts a payload, which takes one value or any number of libraries.
func NewPayloadWriter(v Version) *Writer { return &Writer{version: v} }

// Version returns the version that is being written.
func (w *Writer) Version() Version { return w.version }

// Offset returns how many bytes have been written or buffered.
func (w *Writer) Offset() int64 { return w.written + int64(len(w.buf)) }

// Err returns the destination's first error.
func (w *Writer) Err() error { return w.err }

// Close writes the end of a file, and its checksum. It does not close the destination.
func (w *Writer) Close() error {
	w.buf = append(w.buf, opEnd)
	w.int64(int64(checksum(w.sum, w.buf)))
	w.send()
	return w.err
}

// Payload ends a payload, and returns it. Nothing may be written afterwards.
func (w *Writer) Payload() string {
	w.buf = binary.LittleEndian.AppendUint16(w.buf, uint16(w.version))
	w.int64(int64(checksum(0, w.buf)))
	return view(w.buf)
}

// expect makes room for a payload that is a string of n bytes.
func (w *Writer) expect(n int) {
	const typeAndLength = 6
	if w.to == nil {
		w.buf = heap.Uncleared(typeAndLength + n + footerBytes)[:0]
	}
}

func (w *Writer) send() {
	if w.err == nil {
		_, w.err = w.to.Write(w.buf)
	}
	w.written, w.buf = w.Offset(), w.buf[:0]
}

// Bytes adds a part of a string that LongString began.
func (w *Writer) Bytes(s string) {
	for len(w.buf)+len(s) > flushBytes && w.to != nil {
		n := max(flushBytes-len(w.buf), 0)
		w.buf, s = append(w.buf, s[:n]...), s[n:]
		w.sum = checksum(w.sum, w.buf)
		w.send()
	}
	w.buf = append(w.buf, s...)
}

func (w *Writer) int64(n int64) { w.buf = binary.LittleEndian.AppendUint64(w.buf, uint64(n)) }

func (w *Writer) count(n int) { w.length(uint64(n)) }

func (w *Writer) length(n uint64) {
	switch {
	case n < 1<<6:
		w.buf = append(w.buf, byte(n))
	case n < 1<<14:
		w.buf = append(w.buf, length14|byte(n>>8), byte(n))
	case n < 1<<32:
		w.buf = binary.BigEndian.AppendUint32(append(w.buf, length32), uint32(n))
	default:
		w.buf = binary.BigEndian.AppendUint64(append(w.buf, length64), n)
	}
}

func (w *Writer) text(s string) {
	switch n, isInt := number.ParseInt(s); {
	case !isInt || !within(n, 32):
		w.count(len(s))
		w.Bytes(s)
		return
	case within(n, 8):
		w.buf = append(w.buf, stringInt8, byte(n))
	case within(n, 16):
		w.buf = binary.LittleEndian.AppendUint16(append(w.buf, stringInt8+1), uint16(n))
	default:
		w.buf = binary.LittleEndian.AppendUint32(append(w.buf, stringInt8+2), uint32(n))
	}
	w.Bytes("") // which flushes
}

// Aux writes a fact about the file.
func (w *Writer) Aux(name, value string) {
	w.buf = append(w.buf, opAux)
	w.text(name)
	w.text(value)
}

// Library writes the source of a library of functions.
func (w *Writer) Library(source string) {
	w.buf = append(w.buf, opLibrary)
	w.text(source)
}

// Select starts a database that has about so many keys, and so many with a deadline.
func (w *Writer) Select(db, keys, timed int) {
	w.buf = append(w.buf, opSelect)
	w.count(db)
	w.buf = append(w.buf, opSizes)
	w.count(keys)
	w.count(timed)
}

// Key names the next value of a file. A deadline of 0 is none. No key may come twice: that crashes Redis.
func (w *Writer) Key(key string, deadline int64) {
	if w.key = key; deadline != 0 {
		w.buf = append(w.buf, opDeadline)
		w.int64(deadline)
	}
}

func (w *Writer) begin(code byte) {
	if w.buf = append(w.buf, code); w.to != nil {
		w.text(w.key)
	}
}

// String writes a string.
func (w *Writer) String(s string) {
	w.expect(len(s))
	w.begin(typeString)
	w.text(s)
}

// LongString starts a string of n bytes, which Bytes supplies.
func (w *Writer) LongString(n int) {
	w.expect(n)
	w.begin(typeString)
	w.count(n)
}

// List starts a list of n elements, which Item supplies.
func (w *Writer) List(n int) {
	w.begin(typeList)
	w.count(n)
}

// Set starts a set of n members, which Item supplies.
func (w *Writer) Set(n int) {
	w.begin(typeSet)
	w.count(n)
}

// Item writes an element of a list or a member of a set.
func (w *Writer) Item(s string) { w.text(s) }

// ZSet starts a sorted set of n members, which Scored supplies. Redis loads them fastest from the greatest down.
func (w *Writer) ZSet(n int) {
	w.begin(typeZSet)
	w.count(n)
}

// Scored writes a member of a sorted set.
func (w *Writer) Scored(member string, score float64) {
	w.text(member)
	w.int64(int64(math.Float64bits(score)))
}

// Hash starts a hash of n fields, which Field supplies. Earliest is the least of their
// deadlines, or 0 if they have none, as they may not unless the version holds them.
func (w *Writer) Hash(n int, earliest int64) {
	switch w.earliest = earliest; {
	case earliest == 0:
		w.begin(typeHash)
	case w.version == Valkey9:
		w.begin(typeHashTimedValue)
	default:
		w.begin(typeHashTimed)
		w.int64(earliest)
	}
	w.count(n)
}

// Field writes a field of a hash. A deadline of 0 is none.
func (w *Writer) Field(field, value string, deadline int64) {
	switch {
	case w.earliest == 0 || w.version == Valkey9:
	case deadline == 0:
		w.length(0)
	default:
		w.length(uint64(deadline - w.earliest + 1))
	}
	w.text(field)
	w.text(value)
	if w.earliest != 0 && w.version == Valkey9 {
		if deadline == 0 {
			deadline = -1
		}
		w.int64(deadline)
	}
}

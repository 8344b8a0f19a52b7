package resp

import (
	"math"
	"slices"
	"strconv"

	"github.com/ember/ember/internal/number"
)

// A Writer appends replies to a buffer. Its methods are named for the types of RESP3, and write what Redis writes in
// their place in RESP2. The zero value writes RESP2.
type Writer struct {
	Buf   []byte // what has been written
	RESP3 bool

	// A bulk or verbatim string that would take Buf past a positive Limit is left out, and sets Overflowed.
	Limit      int64
	Overflowed bool
}

// fits makes room for a string, unless it is too large.
func (w *Writer) fits(size int) bool {
	if w.Limit > 0 && int64(len(w.Buf))+int64(size) > w.Limit {
		w.Overflowed = true
		return false
	}
	w.grow(size + framing)
	return true
}

// framing is more than a string takes beside its text.
const framing = 20

// grow makes room for n more bytes. It at least doubles the buffer, where append would copy a long reply five times over.
func (w *Writer) grow(n int) {
	if n > cap(w.Buf)-len(w.Buf) {
		w.Buf = slices.Grow(w.Buf, max(n, len(w.Buf)))
	}
}

// AppendCommand appends a request to b.
func AppendCommand(b []byte, args ...string) []byte {
	w := Writer{Buf: b}
	w.Strings(args)
	return w.Buf
}

func appendHeader(b []byte, kind Kind, n int64) []byte {
	switch {
	case uint64(n) < 10:
		return append(b, byte(kind), byte('0'+n), '\r', '\n')
	case uint64(n) < 100:
		return append(b, byte(kind), byte('0'+n/10), byte('0'+n%10), '\r', '\n')
	}
	return append(strconv.AppendInt(append(b, byte(kind)), n, 10), '\r', '\n')
}

// line writes text with blanks for its CRs and LFs, so that an echoed argument cannot forge a second reply.
func (w *Writer) line(kind Kind, text string) {
	b := append(append(w.Buf, byte(kind)), text...)
	for i := len(b) - len(text); i < len(b); i++ {
		if b[i] == '\r' || b[i] == '\n' {
			b[i] = ' '
		}
	}
	w.Buf = append(b, '\r', '\n')
}

// aggregate writes the header of a RESP3 aggregate, or of the array that stands for it.
func (w *Writer) aggregate(kind Kind, n int) {
	if !w.RESP3 {
		if kind == Map {
			n *= 2
		}
		kind = Array
	}
	w.Buf = appendHeader(w.Buf, kind, int64(n))
}

// OK writes the status OK.
func (w *Writer) OK() { w.Buf = append(w.Buf, "+OK\r\n"...) }

// Status writes a simple string.
func (w *Writer) Status(s string) { w.line(Status, s) }

// Error writes an error, whose text starts with its code: "ERR syntax error".
func (w *Writer) Error(text string) { w.line(Error, text) }

// Int writes an integer.
func (w *Writer) Int(n int64) { w.Buf = appendHeader(w.Buf, Int, n) }

// Bulk writes a binary-safe string.
func (w *Writer) Bulk(s string) {
	if w.fits(len(s)) {
		w.Buf = append(append(appendHeader(w.Buf, Bulk, int64(len(s))), s...), '\r', '\n')
	}
}

// BulkBytes is Bulk for a byte slice.
func (w *Writer) BulkBytes(b []byte) {
	if w.fits(len(b)) {
		w.Buf = append(append(appendHeader(w.Buf, Bulk, int64(len(b))), b...), '\r', '\n')
	}
}

// Null writes an absent string.
func (w *Writer) Null() { w.null(Bulk) }

// NullArray writes an absent array, which only RESP2 tells from an absent string.
func (w *Writer) NullArray() { w.null(Array) }

func (w *Writer) null(kind Kind) {
	if w.RESP3 {
		w.Buf = append(w.Buf, "_\r\n"...)
	} else {
		w.Buf = append(w.Buf, byte(kind), '-', '1', '\r', '\n')
	}
}

// Double writes a float as Redis writes a score.
func (w *Writer) Double(f float64) {
	var scratch [40]byte
	w.DoubleText(number.AppendFloat(scratch[:0], f))
}

// DoubleText is Double for a number that has been formatted.
func (w *Writer) DoubleText(text []byte) {
	if w.RESP3 {
		w.Buf = append(append(append(w.Buf, byte(Double)), text...), '\r', '\n')
	} else {
		w.BulkBytes(text)
	}
}

// Verbatim writes text that is meant for people, such as the reply to INFO.
func (w *Writer) Verbatim(text string) {
	if !w.RESP3 {
		w.Bulk(text)
		return
	}
	if !w.fits(len(text)) {
		return
	}
	const format = "txt:"
	b := appendHeader(w.Buf, Verbatim, int64(len(format)+len(text)))
	w.Buf = append(append(append(b, format...), text...), '\r', '\n')
}

// Array starts an array, whose n elements must follow.
func (w *Writer) Array(n int) { w.Buf = appendHeader(w.Buf, Array, int64(n)) }

// Map starts a map, whose n keys and n values must follow in turn.
func (w *Writer) Map(n int) { w.aggregate(Map, n) }

// Set starts a set, whose n members must follow.
func (w *Writer) Set(n int) { w.aggregate(Set, n) }

// Push starts a message that answers no request, whose n elements must follow.
func (w *Writer) Push(n int) { w.aggregate(Push, n) }

// Strings writes an array of bulk strings.
func (w *Writer) Strings(elems []string) {
	w.Array(len(elems))
	w.Bulks(elems)
}

// Bulks writes bulk strings.
func (w *Writer) Bulks(elems []string) {
	var size int64
	for _, s := range elems {
		size += int64(len(s))
	}
	w.Expect(len(elems), size)
	for _, s := range elems {
		w.Bulk(s)
	}
}

// Expect makes room for n bulk strings that come to size bytes.
func (w *Writer) Expect(n int, size int64) {
	size += int64(n)*int64(len("$99\r\n\r\n")) + size/100 // a longer length has more digits
	if size <= math.MaxInt32-framing && (w.Limit == 0 || size <= w.Limit) {
		w.grow(int(size) + framing)
	}
}

// Mark returns the present position, for Insert.
func (w *Writer) Mark() int { return len(w.Buf) }

// Insert starts an aggregate at an earlier position, for a reply whose length was not known in advance.
func (w *Writer) Insert(mark int, kind Kind, n int) {
	end := len(w.Buf)
	w.aggregate(kind, n)
	var scratch [24]byte
	header := append(scratch[:0], w.Buf[end:]...)
	w.Buf = slices.Insert(w.Buf[:end], mark, header...)
}

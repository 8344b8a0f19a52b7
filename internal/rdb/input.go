package rdb

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"unsafe"

	"github.com/ember/ember/internal/errs"
)

// An input decodes lengths and strings. After its first failure every read
// gives zeros, so a caller need only look at err in a loop and at the end.
type input struct {
	from   *bufio.Reader // nil for a payload, which is all in the window
	window []byte        // all that from has buffered, of which pos bytes are used
	pos    int
	base   int64 // the offset of window
	sum    uint64
	err    error
	// texts backs the strings of one record, and is reused for the next.
	texts []byte
}

func (in *input) offset() int64 { return in.base + int64(in.pos) }

func (in *input) fail(class error, format string, args ...any) {
	if in.err == nil {
		in.err = fmt.Errorf("%w: %s at offset %d", class, fmt.Sprintf(format, args...), in.offset())
	}
	in.window = in.window[:in.pos]
}

func (in *input) corrupt(format string, args ...any) { in.fail(errs.Corrupt, format, args...) }

// release hands the used bytes back, so that from is at the input's offset.
func (in *input) release() {
	in.sum = checksum(in.sum, in.window[:in.pos])
	_, _ = in.from.Discard(in.pos) // they are buffered
	in.base, in.window, in.pos = in.offset(), nil, 0
}

// refill waits for n bytes, at most 16, and no more: on a replication link, none may come.
func (in *input) refill(n int) bool {
	if in.from == nil {
		in.pos = len(in.window)
		in.corrupt("the RDB data is cut short")
	}
	if in.err != nil {
		return false
	}
	in.release()
	if short, err := in.from.Peek(n); err != nil {
		if in.base += int64(len(short)); errors.Is(err, io.EOF) {
			in.corrupt("the RDB data is cut short")
		} else {
			in.fail(err, "reading RDB data")
		}
		return false
	}
	in.window, _ = in.from.Peek(in.from.Buffered())
	return true
}

// take returns the next n bytes, of a file at most 16, which are valid until the next read.
func (in *input) take(n int) []byte {
	if len(in.window)-in.pos < n && !in.refill(n) {
		return make([]byte, n)
	}
	in.pos += n
	return in.window[in.pos-n : in.pos]
}

func (in *input) byte() byte { return in.take(1)[0] }

func (in *input) int64() int64 { return int64(binary.LittleEndian.Uint64(in.take(8))) }

func (in *input) length() uint64 { return in.lengthFrom(in.byte()) }

func (in *input) lengthFrom(first byte) uint64 {
	switch {
	case first < length14:
		return uint64(first)
	case first < length32:
		return uint64(first-length14)<<8 | uint64(in.byte())
	case first == length32:
		return uint64(binary.BigEndian.Uint32(in.take(4)))
	case first == length64:
		return binary.BigEndian.Uint64(in.take(8))
	}
	in.corrupt("no length starts with %#02x", first)
	return 0
}

// times reads a count, and yields that often or until a failure.
func (in *input) times(yield func() bool) {
	for n := in.length(); n > 0 && in.err == nil && yield(); {
		n--
	}
}

// text reads a string, which is valid until forget.
func (in *input) text() string { return in.textUpTo(maxString) }

// blob reads a string that packs others, and so may be longer than any of them.
func (in *input) blob() string { return in.textUpTo(math.MaxInt32) }

func (in *input) textUpTo(limit uint64) string {
	switch first := in.byte(); {
	case first == stringLZF:
		packed, size := in.length(), in.length()
		return in.inflate(in.bytes(packed, limit), size, limit)
	case first >= stringInt8 && first < stringLZF:
		return in.decimal(signed(in.take(1 << (first - stringInt8))))
	default:
		return view(in.bytes(in.lengthFrom(first), limit))
	}
}

func (in *input) fits(size, limit uint64) bool {
	if size > limit {
		in.corrupt("a string claims %d bytes, where the limit is %d", size, limit)
	}
	return in.err == nil
}

// textChunk is the most that is allocated before the bytes to fill it have been read.
const textChunk = 256 << 10

func (in *input) bytes(size, limit uint64) []byte {
	if !in.fits(size, limit) {
		return nil
	}
	n := int(size)
	if in.from == nil {
		if n > len(in.window)-in.pos && !in.refill(n) {
			return nil
		}
		return in.take(n)
	}
	b := in.room(min(n, textChunk))
	for len(b) < n {
		if in.pos == len(in.window) && !in.refill(1) {
			return nil
		}
		if len(b) == cap(b) {
			b = append(make([]byte, 0, len(b)+int(min(int64(n-len(b)), 3*int64(len(b))))), b...)
		}
		copied := copy(b[len(b):cap(b)], in.window[in.pos:])
		b, in.pos = b[:len(b)+copied], in.pos+copied
	}
	return b
}

// room returns an empty slice with a capacity of n.
func (in *input) room(n int) []byte {
	if n > textChunk {
		return make([]byte, 0, n)
	}
	if n > cap(in.texts)-len(in.texts) {
		in.texts = make([]byte, 0, max(n, min(2*cap(in.texts), textChunk), 256))
	}
	at := len(in.texts)
	in.texts = in.texts[:at+n]
	return in.texts[at : at : at+n]
}

// forget ends the life of every string read so far.
func (in *input) forget() { in.texts = in.texts[:0] }

func (in *input) decimal(n int64) string {
	var digits [20]byte
	text := strconv.AppendInt(digits[:0], n, 10)
	return view(append(in.room(len(text)), text...))
}

// maxInflation bounds what a byte of LZF stands for: its longest copy is 264 bytes, and takes 3.
const maxInflation = 88

// inflate undoes LZF. A control byte under 32 is followed by that many bytes and one more. Any other
// has a length in its top 3 bits and the start of a distance in the rest, and copies earlier output.
func (in *input) inflate(packed []byte, size, limit uint64) string {
	if !in.fits(size, min(limit, maxInflation*uint64(len(packed)))) {
		return ""
	}
	out := in.room(int(size))
	for len(packed) > 1 {
		control := int(packed[0])
		if control < 32 {
			n := control + 1
			if n >= len(packed) || n > cap(out)-len(out) {
				break
			}
			out, packed = append(out, packed[1:1+n]...), packed[1+n:]
			continue
		}
		n, used := control>>5+2, 2
		if control>>5 == 7 {
			n, used = n+int(packed[1]), 3
		}
		if used > len(packed) || n > cap(out)-len(out) {
			break
		}
		from := len(out) - (control&31<<8 | int(packed[used-1])) - 1
		if from < 0 {
			break
		}
		for end := len(out) + n; len(out) < end; { // the copy may overlap itself
			out = append(out, out[from:min(len(out), from+end-len(out))]...)
		}
		packed = packed[used:]
	}
	if len(packed) > 0 || len(out) < cap(out) {
		in.corrupt("a compressed string is malformed")
		return ""
	}
	return view(out)
}

// view is sound because the bytes are not written again before forget, when the string's life ends.
func view(b []byte) string {
	if len(b) == 0 {
		return ""
	}
	return unsafe.String(&b[0], len(b))
}

// signed decodes a little-endian integer of 1 to 8 bytes.
func signed[T string | []byte](b T) int64 {
	n := int64(int8(b[len(b)-1]))
	for i := len(b) - 2; i >= 0; i-- {
		n = n<<8 | int64(b[i])
	}
	return n
}

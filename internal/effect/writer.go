package effect

import (
	"encoding/binary"
	"math"
)

// A Writer builds a payload. Every method of a nil Writer does nothing, so code
// that records effects need not ask whether anyone wants them.
type Writer struct {
	buf   []byte
	db    int
	key   string
	keyed bool

	limit int
	spill func(payload []byte) error
	err   error
}

// NewSplitter returns a Writer that hands its payload to spill, and starts
// another, at the first Break after limit bytes. The payload is then reused.
func NewSplitter(limit int, spill func(payload []byte) error) *Writer {
	return &Writer{buf: make([]byte, 0, limit+limit/8), limit: limit, spill: spill}
}

// At makes the effects that follow apply to a key of a database.
func (w *Writer) At(db int, key string) *Writer {
	if w != nil {
		w.at(db, key)
	}
	return w
}

func (w *Writer) at(db int, key string) {
	if db != w.db {
		w.db = db
		w.Add(selectDB).Int(int64(db))
	}
	if !w.keyed || key != w.key {
		w.key, w.keyed = key, true
		w.Add(selectKey).Str(key)
	}
}

// Add starts an effect. Its arguments must follow, as its signature has them.
func (w *Writer) Add(code Code) *Writer {
	if w != nil {
		w.buf = append(w.buf, byte(code))
	}
	return w
}

// Int adds an integer argument.
func (w *Writer) Int(n int64) *Writer {
	if w != nil {
		w.buf = binary.AppendVarint(w.buf, n)
	}
	return w
}

// Float adds a float argument.
func (w *Writer) Float(f float64) *Writer {
	if w != nil {
		w.buf = binary.LittleEndian.AppendUint64(w.buf, math.Float64bits(f))
	}
	return w
}

// Str adds a string argument.
func (w *Writer) Str(s string) *Writer {
	if w != nil {
		w.buf = append(binary.AppendUvarint(w.buf, uint64(len(s))), s...)
	}
	return w
}

// Break marks a place between effects where the value so far is a valid one,
// so that a splitter may end its payload there.
func (w *Writer) Break() {
	if w != nil && w.spill != nil && len(w.buf) >= w.limit {
		w.split()
	}
}

func (w *Writer) split() {
	db, key := w.db, w.key
	w.err = w.Flush()
	w.at(db, key)
}

// Flush ends a splitter's payload, and returns the first error that spill has returned.
func (w *Writer) Flush() error {
	if len(w.buf) > 0 && w.err == nil {
		w.err = w.spill(w.buf)
	}
	w.Reset()
	return w.err
}

// Err returns the first error that spill has returned.
func (w *Writer) Err() error { return w.err }

// Payload returns the effects so far. It is valid until the next write.
func (w *Writer) Payload() []byte { return w.buf }

// keepBytes is the largest buffer that outlives its payload, outside a splitter.
const keepBytes = 16 << 10

// Reset starts a new payload.
func (w *Writer) Reset() {
	w.buf, w.db, w.key, w.keyed = w.buf[:0], 0, "", false
	if w.spill == nil && cap(w.buf) > keepBytes {
		w.buf = nil
	}
}

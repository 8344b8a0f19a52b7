package effect

import (
	"encoding/binary"
	"fmt"
	"math"
	"unsafe"

	"github.com/ember/ember/internal/errs"
)

const databases = 16

// A Reader steps through a payload. Its fields describe the effect that it is on.
type Reader struct {
	Code Code
	DB   int
	Key  string
	// Str, Int and Float hold the arguments of each type, in order. The strings,
	// and Key, are views of the payload.
	Str   [4]string
	Int   [8]int64
	Float float64

	rest  []byte
	run   int  // counts the changes of place and of family
	again bool // Next is to stay on this effect
	err   error
}

// NewReader returns a reader that is before the first effect of payload.
func NewReader(payload []byte) Reader { return Reader{rest: payload} }

// Next moves to the next effect. It returns false at the end, and on damage: see Err.
func (r *Reader) Next() bool {
	if r.again {
		r.again = false
		return true
	}
	family := r.Code.Family()
	for len(r.rest) > 0 {
		if !r.decode() {
			return r.fail()
		}
		switch r.Code {
		case selectDB:
			if uint64(r.Int[0]) >= databases {
				return r.fail()
			}
			r.DB = int(r.Int[0])
		case selectKey:
			r.Key = r.Str[0]
		default:
			if r.Code.Family() != family {
				r.run++
			}
			return true
		}
		r.run++
	}
	return false
}

// NextInRun is Next, but only as long as effects are of the same family and on
// the same key. The effect that ends the run is left for Next.
func (r *Reader) NextInRun() bool {
	run := r.run
	if !r.Next() {
		return false
	}
	r.again = r.run != run
	return !r.again
}

// Err returns an error that matches errs.Corrupt if the reader stopped at damage.
func (r *Reader) Err() error { return r.err }

func (r *Reader) fail() bool {
	r.rest, r.err = nil, fmt.Errorf("%w: malformed effect %#02x", errs.Corrupt, uint8(r.Code))
	return false
}

func (r *Reader) decode() bool {
	r.Code = Code(r.rest[0])
	signature, rest := signatures[r.Code], r.rest[1:]
	if signature == "" {
		return false
	}
	strs, ints := 0, 0
	for i := 1; i < len(signature); i++ {
		if signature[i] == 'f' {
			if len(rest) < 8 {
				return false
			}
			r.Float, rest = math.Float64frombits(binary.LittleEndian.Uint64(rest)), rest[8:]
			continue
		}
		n, size := binary.Uvarint(rest)
		if size <= 0 {
			return false
		}
		rest = rest[size:]
		if signature[i] == 'i' {
			r.Int[ints] = int64(n>>1) ^ -int64(n&1)
			ints++
			continue
		}
		if n > uint64(len(rest)) {
			return false
		}
		// A view is sound because a payload does not change while it is read,
		// and the engine copies every string that it keeps.
		r.Str[strs], rest = unsafe.String(unsafe.SliceData(rest), int(n)), rest[n:]
		strs++
	}
	r.rest = rest
	return true
}

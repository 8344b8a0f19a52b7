package record

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
)

// A Reader reads the frames of a file through a window of its own. Its methods
// report a frame that is not valid by false, and keep errors for failed reads.
type Reader struct {
	file    *File
	size    int64
	ahead   int64
	window  []byte
	start   int64 // of the window in the file
	scratch [FrameSize]byte
}

// NewReader returns a Reader that fetches at least ahead bytes at a time.
func NewReader(f *File, ahead int64) (*Reader, error) {
	size, err := f.Size()
	return &Reader{file: f, size: size, ahead: ahead}, err
}

// Size returns the length of the file.
func (r *Reader) Size() int64 { return r.size }

// view returns n bytes that lie within the file. They are valid until the next call.
func (r *Reader) view(offset, n int64) ([]byte, error) {
	if offset < r.start || offset+n > r.start+int64(len(r.window)) {
		want := min(max(n, r.ahead), r.size-offset)
		if want > math.MaxInt {
			return nil, fmt.Errorf("ember: %s has a record of %d bytes, too large for this platform", r.file.Path, n)
		}
		if want > int64(cap(r.window)) {
			// Some slack, or a run of slightly growing frames would allocate for each.
			r.window = make([]byte, min(want+min(want/4, 1<<20), math.MaxInt))
		}
		r.start, r.window = offset, r.window[:want]
		if got, err := r.file.ReadAt(r.window, offset); got < len(r.window) {
			r.window = r.window[:0]
			return nil, err
		}
	}
	return r.window[offset-r.start:][:n:n], nil
}

// Frame returns the frame at an offset, if its header is valid and its body lies within the file.
func (r *Reader) Frame(offset int64) (Frame, bool, error) {
	if offset > r.size-FrameSize {
		return Frame{}, false, nil
	}
	h, err := r.view(offset, FrameSize)
	if err != nil {
		return Frame{}, false, err
	}
	le := binary.LittleEndian
	length := le.Uint64(h[8:])
	// A header with no seq is never written, so zeros are no frame even if their checksum is zero too.
	if length > uint64(r.size-offset-FrameSize) || le.Uint64(h[16:]) == 0 {
		return Frame{}, false, nil
	}
	fr := Frame{offset, int64(length), le.Uint64(h[16:]), le.Uint64(h[24:]), le.Uint32(h[4:]), le.Uint32(h)}
	copy(r.scratch[:], h)
	return fr, r.file.head(r.scratch[:], offset) == fr.head, nil
}

// Body returns a frame's body, if it passes its checksum. It is valid until the next call on r.
func (r *Reader) Body(fr Frame) ([]byte, bool, error) {
	body, err := r.view(fr.Offset+FrameSize, fr.Length)
	if err != nil {
		return nil, false, err
	}
	return body, crc32.Update(fr.head, castagnoli, body) == fr.Sum, nil
}

// Whole returns the frame at an offset and its body, if both are valid.
func (r *Reader) Whole(offset int64) (Frame, []byte, bool, error) {
	fr, ok, err := r.Frame(offset)
	if !ok {
		return fr, nil, false, err
	}
	body, ok, err := r.Body(fr)
	return fr, body, ok, err
}

// Find returns the first frame with a valid header at or after an offset.
func (r *Reader) Find(offset int64) (Frame, bool, error) {
	for ; offset <= r.size-FrameSize; offset++ {
		if fr, ok, err := r.Frame(offset); ok || err != nil {
			return fr, ok, err
		}
		r.ahead = max(r.ahead, 64<<10)
	}
	return Frame{}, false, nil
}

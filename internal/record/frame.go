package record

import (
	"encoding/binary"
	"hash/crc32"
)

// FrameSize is the length of a frame with no body.
const FrameSize = 32

// A Frame is the header of one frame.
type Frame struct {
	Offset   int64 // of the frame in its file
	Length   int64 // of its body
	Seq, Aux uint64
	Sum      uint32
	head     uint32
}

// End returns the offset just past the frame.
func (fr Frame) End() int64 { return fr.Offset + FrameSize + fr.Length }

// An Extent describes the start of a file, up to the end of some frame.
type Extent struct {
	Size int64
	// Sum adds up the sums of the frames. It tells apart two copies of a file that grew differently.
	Sum uint32
}

// Empty returns the extent of a file with no frames.
func Empty() Extent { return Extent{Size: HeaderSize} }

// Add extends e by a frame.
func (e *Extent) Add(fr Frame) {
	e.Size += FrameSize + fr.Length
	e.Sum += fr.Sum
}

// Seal fills header, which has FrameSize bytes, for a frame that is to stand at an offset of f.
func (f *File) Seal(header []byte, offset int64, seq, aux uint64, body []byte) Frame {
	le := binary.LittleEndian
	le.PutUint64(header[8:], uint64(len(body)))
	le.PutUint64(header[16:], seq)
	le.PutUint64(header[24:], aux)
	head := f.head(header, offset)
	sum := crc32.Update(head, castagnoli, body)
	le.PutUint32(header, head)
	le.PutUint32(header[4:], sum)
	return Frame{Offset: offset, Length: int64(len(body)), Seq: seq, Aux: aux, Sum: sum, head: head}
}

// head returns a header's checksum. It overwrites the two stored checksums with the offset.
func (f *File) head(header []byte, offset int64) uint32 {
	binary.LittleEndian.PutUint64(header, uint64(offset))
	return crc32.Update(f.key, castagnoli, header[:FrameSize])
}

// WriteFrame writes a frame at an offset, without copying its body.
func (f *File) WriteFrame(offset int64, seq, aux uint64, body []byte) (Frame, error) {
	header := make([]byte, FrameSize)
	fr := f.Seal(header, offset, seq, aux, body)
	if _, err := f.WriteAt(header, offset); err != nil {
		return fr, err
	}
	_, err := f.WriteAt(body, offset+FrameSize)
	return fr, err
}

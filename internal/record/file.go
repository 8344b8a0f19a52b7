// Package record is the framing that logs, snapshots and the manifest share.
//
// A file is a header and then frames. Integers are little-endian, and every
// checksum is CRC-32C.
//
//	header   0        8        12     16       24       32       40    44
//	         | magic  | format | kind | store  | number | nonce  | sum |
//	                           \---------- identity ------------/
//
//	frame    0      4      8        16       24       32
//	         | head | sum  | length | seq    | aux    | body ...
//
// The header's sum covers the 40 bytes before it, and the header keeps this
// shape in every later format, so that a newer file is told from a damaged one.
//
// A frame's head is the checksum of the file's identity, the frame's offset (8
// bytes), length, seq and aux. Its sum continues that checksum over the body.
// So a frame is valid only in its own place, a length is verified before it is
// used, and a reader can find the next frame past a hole. The nonce is random,
// so no stored value can pose as a frame. What seq and aux mean depends on the
// kind of file.
package record

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/vfs"
)

const (
	// Format is the newest format that this code reads, and the one that it writes.
	Format = 1
	// HeaderSize is the length of a file's header, and so the offset of its first frame.
	HeaderSize = 44

	magic = "EmberDB\n"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Kind says what a file holds.
type Kind uint32

// The kinds of file.
const (
	Manifest Kind = 1
	Log      Kind = 2
	Snapshot Kind = 3
)

// An Identity tells a file from every other, of any store.
type Identity struct {
	Kind   Kind
	Store  uint64 // random, and shared by the files of one directory
	Number uint64 // the number in the file's name
	Nonce  uint64 // random
}

// Random returns a value for Identity.Store or Identity.Nonce.
func Random() uint64 {
	var b [8]byte
	_, _ = rand.Read(b[:]) // documented never to fail
	return binary.LittleEndian.Uint64(b[:])
}

func (id Identity) append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint32(b, uint32(id.Kind))
	b = binary.LittleEndian.AppendUint64(b, id.Store)
	b = binary.LittleEndian.AppendUint64(b, id.Number)
	return binary.LittleEndian.AppendUint64(b, id.Nonce)
}

// A Damage is a case of errs.Corrupt that says where.
type Damage struct {
	Path    string
	Offset  int64
	Problem string
}

// Error names the file, the offset and the problem.
func (d *Damage) Error() string {
	return fmt.Sprintf("%v: %s at offset %d: %s", errs.Corrupt, d.Path, d.Offset, d.Problem)
}

// Unwrap returns errs.Corrupt.
func (d *Damage) Unwrap() error { return errs.Corrupt }

// A File is an open file of frames.
type File struct {
	vfs.File
	Path string
	ID   Identity
	key  uint32 // the checksum of ID, which every frame's continues
}

// Assume treats f as the file with a given identity, whatever its header says.
func Assume(f vfs.File, path string, id Identity) *File {
	return &File{File: f, Path: path, ID: id, key: crc32.Checksum(id.append(nil), castagnoli)}
}

// Create makes a file and writes its header, without syncing.
func Create(fsys vfs.FS, path string, id Identity) (*File, error) {
	f, err := fsys.Create(path)
	if err != nil {
		return nil, err
	}
	header := id.append(binary.LittleEndian.AppendUint32([]byte(magic), Format))
	header = binary.LittleEndian.AppendUint32(header, crc32.Checksum(header, castagnoli))
	if _, err := f.WriteAt(header, 0); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return Assume(f, path, id), nil
}

// Open opens a file with open, which is an FS's Open or Edit, and verifies its
// header. A file that is missing is a Damage.
func Open(open func(string) (vfs.File, error), path string) (*File, error) {
	f, err := open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &Damage{path, 0, "the file is missing"}
	}
	if err != nil {
		return nil, err
	}
	id, err := readHeader(f, path)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return Assume(f, path, id), nil
}

func readHeader(f vfs.File, path string) (Identity, error) {
	h := make([]byte, HeaderSize)
	n, err := f.ReadAt(h, 0)
	le := binary.LittleEndian
	switch {
	case n < HeaderSize && errors.Is(err, io.EOF):
		return Identity{}, &Damage{path, int64(n), "the file ends inside its header"}
	case n < HeaderSize:
		return Identity{}, err
	case string(h[:8]) != magic:
		return Identity{}, &Damage{path, 0, "this is not an Ember file"}
	case le.Uint32(h[40:]) != crc32.Checksum(h[:40], castagnoli) || le.Uint32(h[8:]) == 0:
		return Identity{}, &Damage{path, 0, "the header fails its checksum"}
	case le.Uint32(h[8:]) > Format:
		return Identity{}, fmt.Errorf("%w: %s has format %d, and this version of Ember reads format %d",
			errs.NewerFormat, path, le.Uint32(h[8:]), Format)
	}
	return Identity{Kind(le.Uint32(h[12:])), le.Uint64(h[16:]), le.Uint64(h[24:]), le.Uint64(h[32:])}, nil
}

// Damage returns the error for a problem at an offset of f.
func (f *File) Damage(offset int64, format string, args ...any) *Damage {
	return &Damage{f.Path, offset, fmt.Sprintf(format, args...)}
}

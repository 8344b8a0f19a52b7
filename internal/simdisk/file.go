package simdisk

import (
	"io"
	"io/fs"
	"slices"

	"github.com/ember/ember/internal/vfs"
)

// A node is a file or a directory.
type node struct {
	dir     bool
	data    []byte   // what a reader sees
	durable []byte   // never edited in place, so that copies of the disk share it
	changes []change // since the last Sync
	handles int
}

// A change is a write or, if data is nil, a truncation.
type change struct {
	offset int
	data   []byte
}

func (c change) apply(b []byte) []byte {
	if c.data == nil {
		return resize(b, c.offset)
	}
	b = resize(b, max(len(b), c.offset+len(c.data)))
	copy(b[c.offset:], c.data)
	return b
}

func resize(b []byte, n int) []byte {
	if n <= len(b) {
		return b[:n]
	}
	return append(b, make([]byte, n-len(b))...)
}

type file struct {
	disk       *Disk
	node       *node
	path       string
	readOnly   bool
	closed     bool
	syncFailed bool
	windows    int
}

// do runs an operation with the disk's lock held, and tells it whether it is to fail.
func (f *file) do(name string, op func(failing bool)) error {
	err := f.disk.before(name, f.path)
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if f.closed || f.readOnly && (Op{Name: name}).Changes() {
		f.disk.misuse = append(f.disk.misuse, name+" on a closed or read-only file: "+f.path)
		return fs.ErrClosed
	}
	op(err != nil)
	return err
}

func (f *file) change(c change) {
	f.node.data = c.apply(f.node.data)
	f.node.changes = append(f.node.changes, c)
}

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.do("ReadAt", func(failing bool) {
		if !failing && offset < int64(len(f.node.data)) {
			n = copy(p, f.node.data[offset:])
		}
	})
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// WriteAt is a short write when it fails: nothing, a third or two thirds of p, by its offset.
func (f *file) WriteAt(p []byte, offset int64) (n int, err error) {
	err = f.do("WriteAt", func(failing bool) {
		if n = len(p); failing {
			n = n / 3 * int(offset%3)
		}
		if n > 0 {
			f.change(change{int(offset), slices.Clone(p[:n])})
		}
	})
	return n, err
}

func (f *file) Size() (size int64, err error) {
	err = f.do("Size", func(bool) { size = int64(len(f.node.data)) })
	return size, err
}

func (f *file) Truncate(size int64) error {
	return f.do("Truncate", func(failing bool) {
		if !failing {
			f.change(change{offset: int(size)})
		}
	})
}

func (f *file) Sync() error {
	return f.do("Sync", func(failing bool) {
		if f.syncFailed {
			f.disk.misuse = append(f.disk.misuse, "a failed Sync was retried: "+f.path)
		}
		n := f.node
		if failing {
			f.syncFailed = true
		} else if len(n.changes) > 0 {
			n.durable = slices.Clone(n.durable)
			for _, c := range n.changes {
				n.durable = c.apply(n.durable)
			}
		}
		n.changes = nil
	})
}

func (f *file) WriteBack(_, _ int64) {}

// Map gives a window whose writes can be cut short and lost as the file's can.
func (f *file) Map(offset, length int64) (w vfs.Window, err error) {
	err = f.do("Map", func(failing bool) {
		if offset+length > int64(len(f.node.data)) {
			f.disk.misuse = append(f.disk.misuse, "mapped past the end: "+f.path)
		}
		if !failing {
			f.windows++
			w = window{f, offset, offset + length}
		}
	})
	return w, err
}

type window struct {
	file       *file
	start, end int64
}

func (w window) WriteAt(p []byte, offset int64) (int, error) {
	if offset < w.start || offset+int64(len(p)) > w.end {
		return 0, fs.ErrInvalid
	}
	return w.file.WriteAt(p, offset)
}

func (w window) Close() error {
	w.file.disk.mu.Lock()
	defer w.file.disk.mu.Unlock()
	w.file.windows--
	return nil
}

func (f *file) Close() error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if f.closed {
		f.disk.misuse = append(f.disk.misuse, "closed twice: "+f.path)
		return fs.ErrClosed
	}
	if f.windows != 0 {
		f.disk.misuse = append(f.disk.misuse, "closed with a window open: "+f.path)
	}
	f.closed = true
	f.node.handles--
	f.disk.handles--
	return nil
}

package vfs

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// Map is a shared mapping. On Linux that is the page cache itself, so a write to it
// outlives the process, is seen by ReadAt, and is flushed by fdatasync.
func (f osFile) Map(offset, length int64) (Window, error) {
	start := offset &^ int64(os.Getpagesize()-1)
	data, err := unix.Mmap(int(f.Fd()), start, int(offset+length-start), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, &os.PathError{Op: "mmap", Path: f.Name(), Err: err}
	}
	// A goroutine that waits in a page fault holds up the collector, and with it the
	// whole program. So the waiting is done here, in a call that the runtime knows of.
	if err := unix.Madvise(data, unix.MADV_POPULATE_WRITE); err != nil {
		return nil, errors.Join(&os.PathError{Op: "madvise", Path: f.Name(), Err: err}, unix.Munmap(data))
	}
	return &mapping{data, start, f.Name()}, nil
}

type mapping struct {
	data  []byte
	start int64
	path  string
}

// WriteAt turns a fault into an error. One comes if the disk is full or failing, or someone has cut the file short.
func (m *mapping) WriteAt(p []byte, offset int64) (n int, err error) {
	old := debug.SetPanicOnFault(true)
	defer func() {
		debug.SetPanicOnFault(old)
		if fault := recover(); fault != nil {
			err = &os.PathError{Op: "write", Path: m.path, Err: fmt.Errorf("%w: %v", unix.EIO, fault)}
		}
	}()
	return copy(m.data[offset-m.start:][:len(p)], p), nil
}

func (m *mapping) Close() error { return unix.Munmap(m.data) }

// Package vfs is the one seam through which Ember reaches files.
//
// OS is the real file system; tests put a simulated disk in its place. The
// contract is the weakest that real systems give: a file's bytes and length are
// durable only after its Sync, and a name that was made, replaced or removed is
// durable only after SyncDir on its directory.
package vfs

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
)

// An FS is a file system. All that it creates is private to the owner.
type FS interface {
	// Create makes a file for reading and writing, and fails if the name exists.
	Create(name string) (File, error)
	// Open opens a file for reading.
	Open(name string) (File, error)
	// Edit opens an existing file for reading and writing.
	Edit(name string) (File, error)
	// Rename moves a file within its directory, atomically replacing any at the new name.
	Rename(from, to string) error
	// Remove deletes a file that is not open.
	Remove(name string) error
	// Mkdir makes one directory.
	Mkdir(dir string) error
	// List returns the sorted names in a directory.
	List(dir string) ([]string, error)
	// SyncDir makes the names in a directory durable.
	SyncDir(dir string) error
	// Lock creates a file if need be and locks it against every other holder,
	// in this process or another. It gives errs.Locked rather than wait.
	Lock(name string) (io.Closer, error)
}

// A File is an open file. Its methods may be called concurrently.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	// Size returns the file's length.
	Size() (int64, error)
	// Truncate sets the file's length.
	Truncate(size int64) error
	// Sync makes the file's bytes and length durable. After a failure the
	// system may have dropped them, and a second call would succeed falsely.
	Sync() error
	// WriteBack hints that a range is final, so that a later Sync has less to wait for.
	WriteBack(offset, length int64)
	// Map opens a window on a range that has been written. An error only means that there is none to be had.
	Map(offset, length int64) (Window, error)
}

// A Window writes to a range of a file as the file's own WriteAt does, with no system call.
// It is for one goroutine at a time, and is closed before its file is closed or cut.
type Window interface {
	io.WriterAt
	io.Closer
}

// MakeDir makes dir and its missing parents, and makes their names durable.
func MakeDir(fsys FS, dir string) error {
	parent := filepath.Dir(dir)
	err := fsys.Mkdir(dir)
	if errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err = MakeDir(fsys, parent); err == nil {
			err = fsys.Mkdir(dir)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return fsys.SyncDir(parent)
}

// Package simdisk is a simulated disk for tests: a vfs.FS in memory that can
// lose power, and fail any one operation.
//
// It promises no more than package vfs does. A power cut keeps what was synced
// and an arbitrary part of the rest: each sector of each write survives, is
// lost or is scrambled by itself, a file's length moves with or without its
// bytes, and each change to a directory survives or not whatever came before
// it. A failed Sync behaves as on Linux: the bytes can still be read, but no
// later Sync will make them durable.
package simdisk

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/vfs"
)

// An Op is one operation, about to be done.
type Op struct {
	// Name is the method: "Create", "WriteAt", "SyncDir", ...
	Name string
	Path string
}

// Changes reports whether the operation can alter what a power cut leaves.
func (op Op) Changes() bool {
	return !slices.Contains([]string{"Open", "Edit", "List", "ReadAt", "Size", "Map"}, op.Name)
}

// A Disk is a vfs.FS. The root of every path exists.
type Disk struct {
	// Before, if set, is called ahead of each operation with no lock held. An
	// error makes the operation fail, possibly after doing part of its work.
	Before func(Op) error

	mu      sync.Mutex
	names   map[string]*node
	durable map[string]*node
	links   []link // changes of names that are not synced
	locks   map[string]bool
	handles int
	misuse  []string
}

// A link is one atomic change to a directory: from, if set, goes, and to, if set, names node.
type link struct {
	from, to string
	node     *node
}

func (l link) dir() string { return filepath.Dir(max(l.from, l.to)) }

func (l link) apply(names map[string]*node) {
	if names[l.from] == l.node {
		delete(names, l.from)
	}
	if l.to != "" {
		names[l.to] = l.node
	}
}

// New returns an empty disk.
func New() *Disk {
	return &Disk{names: map[string]*node{}, durable: map[string]*node{}, locks: map[string]bool{}}
}

// do runs an operation with d.mu held, unless Before fails it.
func (d *Disk) do(name, path string, op func() error) error {
	err := d.before(name, path)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := op(); err != nil {
		return &fs.PathError{Op: name, Path: path, Err: err}
	}
	return nil
}

func (d *Disk) before(name, path string) error {
	if d.Before != nil {
		if err := d.Before(Op{name, path}); err != nil {
			return &fs.PathError{Op: name, Path: path, Err: err}
		}
	}
	return nil
}

func (d *Disk) link(l link) {
	l.apply(d.names)
	d.links = append(d.links, l)
}

// isDir reports whether path is a directory that can be reached from its root.
func isDir(names map[string]*node, path string) bool {
	parent := filepath.Dir(path)
	return parent == path || names[path] != nil && names[path].dir && isDir(names, parent)
}

func (d *Disk) add(path string, n *node) error {
	switch {
	case d.names[path] != nil || isDir(d.names, path):
		return fs.ErrExist
	case !isDir(d.names, filepath.Dir(path)):
		return fs.ErrNotExist
	}
	d.link(link{to: path, node: n})
	return nil
}

// Create implements vfs.FS.
func (d *Disk) Create(name string) (vfs.File, error) { return d.open("Create", name) }

// Open implements vfs.FS.
func (d *Disk) Open(name string) (vfs.File, error) { return d.open("Open", name) }

// Edit implements vfs.FS.
func (d *Disk) Edit(name string) (vfs.File, error) { return d.open("Edit", name) }

func (d *Disk) open(op, name string) (f vfs.File, err error) {
	err = d.do(op, name, func() error {
		if op == "Create" {
			if err := d.add(name, &node{}); err != nil {
				return err
			}
		}
		n := d.names[name]
		if n == nil {
			return fs.ErrNotExist
		}
		n.handles++
		d.handles++
		f = &file{disk: d, node: n, path: name, readOnly: op == "Open"}
		return nil
	})
	return f, err
}

// Rename implements vfs.FS.
func (d *Disk) Rename(from, to string) error { return d.move("Rename", from, to) }

// Remove implements vfs.FS.
func (d *Disk) Remove(name string) error { return d.move("Remove", name, "") }

func (d *Disk) move(op, from, to string) error {
	return d.do(op, from, func() error {
		n := d.names[from]
		if n == nil {
			return fs.ErrNotExist
		}
		if n.handles > 0 || d.names[to] != nil && d.names[to].handles > 0 {
			d.misuse = append(d.misuse, op+" of an open file, which Windows refuses: "+from)
		}
		d.link(link{from, to, n})
		return nil
	})
}

// Mkdir implements vfs.FS.
func (d *Disk) Mkdir(dir string) error {
	return d.do("Mkdir", dir, func() error { return d.add(dir, &node{dir: true}) })
}

// List implements vfs.FS.
func (d *Disk) List(dir string) (names []string, err error) {
	err = d.do("List", dir, func() error {
		if !isDir(d.names, dir) {
			return fs.ErrNotExist
		}
		for _, path := range slices.Sorted(maps.Keys(d.names)) {
			if filepath.Dir(path) == dir {
				names = append(names, filepath.Base(path))
			}
		}
		return nil
	})
	return names, err
}

// SyncDir implements vfs.FS.
func (d *Disk) SyncDir(dir string) error {
	return d.do("SyncDir", dir, func() error {
		d.links = slices.DeleteFunc(d.links, func(l link) bool {
			if l.dir() == dir {
				l.apply(d.durable)
			}
			return l.dir() == dir
		})
		return nil
	})
}

// Lock implements vfs.FS.
func (d *Disk) Lock(name string) (io.Closer, error) {
	err := d.do("Lock", name, func() error {
		if d.locks[name] {
			return errs.Locked
		}
		if d.names[name] == nil {
			if err := d.add(name, &node{}); err != nil {
				return err
			}
		}
		d.locks[name] = true
		return nil
	})
	if err != nil {
		return nil, err
	}
	return lock{d, name}, nil
}

type lock struct {
	disk *Disk
	name string
}

func (l lock) Close() error {
	l.disk.mu.Lock()
	defer l.disk.mu.Unlock()
	delete(l.disk.locks, l.name)
	return nil
}

// Audit returns an error if a file or lock is still held, or if the disk has been misused, as by retrying a failed Sync.
func (d *Disk) Audit() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.handles > 0 || len(d.locks) > 0 || len(d.misuse) > 0 {
		return fmt.Errorf("%d open files, %d locks, misuse %q", d.handles, len(d.locks), d.misuse)
	}
	return nil
}

// Files returns a copy of every file's present bytes, by path.
func (d *Disk) Files() map[string][]byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	files := map[string][]byte{}
	for path, n := range d.names {
		if !n.dir {
			files[path] = slices.Clone(n.data)
		}
	}
	return files
}

// Holding returns a disk on which the given files, and their directories, are durable.
func Holding(files map[string][]byte) *Disk {
	d := New()
	for path, data := range files {
		d.names[path] = &node{data: slices.Clone(data), durable: data}
		for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			d.names[dir] = &node{dir: true}
		}
	}
	d.durable = maps.Clone(d.names)
	return d
}

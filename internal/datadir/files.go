package datadir

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/record"
	"github.com/ember/ember/internal/snapshot"
	"github.com/ember/ember/internal/vfs"
)

const (
	lockName     = "ember.lock"
	manifestName = "ember.manifest"
	draftName    = "ember.manifest.new"
)

// A place is a directory of some file system.
type place struct {
	fs  vfs.FS
	dir string // absolute, so that the program may change its working directory
}

func newPlace(fsys vfs.FS, dir string) (place, error) {
	if dir == "" {
		return place{}, fmt.Errorf("%w: the directory's name is empty", errs.Invalid)
	}
	dir, err := filepath.Abs(dir)
	return place{fsys, dir}, err
}

func (p place) join(name string) string { return filepath.Join(p.dir, name) }

func (p place) path(e entry) string { return p.join(e.name()) }

func (e entry) name() string {
	if e.Kind == record.Snapshot {
		return fmt.Sprintf("ember-%06d.snapshot", e.Number)
	}
	return fmt.Sprintf("ember-%06d.log", e.Number)
}

// claim makes the directory if need be, and locks it.
func (p place) claim() (io.Closer, error) {
	if err := vfs.MakeDir(p.fs, p.dir); err != nil {
		return nil, err
	}
	return p.fs.Lock(p.join(lockName))
}

// settleName syncs the parent of a directory that takes its first store: whoever made it may not have.
func (p place) settleName() error {
	if err := p.fs.SyncDir(filepath.Dir(p.dir)); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

// A listing is what a directory holds of Ember's. Other files are left alone.
type listing struct {
	hasManifest bool
	files       []entry // only Kind and Number are set; by number, a snapshot before its log
}

func (l listing) empty() bool { return !l.hasManifest && len(l.files) == 0 }

func (p place) list() (listing, error) {
	names, err := p.fs.List(p.dir)
	l := listing{hasManifest: slices.Contains(names, manifestName)}
	for _, name := range names {
		digits, _, _ := strings.Cut(strings.TrimPrefix(name, "ember-"), ".")
		number, _ := strconv.ParseUint(digits, 10, 64) // a name that is not ours fails the comparison below
		for _, kind := range []record.Kind{record.Snapshot, record.Log} {
			if e := (entry{Kind: kind, Number: number}); e.name() == name {
				l.files = append(l.files, e)
			}
		}
	}
	slices.SortFunc(l.files, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(b.Kind, a.Kind))
	})
	return l, err
}

// unlisted returns the files that m does not list.
func (l listing) unlisted(m manifest) []entry {
	return slices.DeleteFunc(slices.Clone(l.files), func(file entry) bool {
		return slices.ContainsFunc(m.entries, func(e entry) bool { return e.Kind == file.Kind && e.Number == file.Number })
	})
}

func (p place) size(e entry) (int64, error) {
	f, err := p.fs.Open(p.path(e))
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.Size()
}

// sweep removes the files that m, which is durable, does not list.
func (p place) sweep(m manifest) error {
	l, err := p.list()
	for _, e := range l.unlisted(m) {
		err = errors.Join(err, p.fs.Remove(p.path(e)))
	}
	return err
}

// open opens the file that an entry of m describes.
func (p place) open(open func(string) (vfs.File, error), m manifest, e entry) (*record.File, error) {
	f, err := record.Open(open, p.path(e))
	if err != nil {
		return nil, err
	}
	switch {
	case f.ID.Store != m.store:
		err = f.Damage(0, "the file and the manifest belong to different stores")
	case f.ID != m.identity(e):
		err = f.Damage(0, "this is not the file that the manifest lists under its name")
	default:
		return f, nil
	}
	return nil, errors.Join(err, f.Close())
}

// createLog makes an empty log, synced but for its name. No frame may be written to it until a manifest lists it.
func (p place) createLog(m manifest, number uint64) (*record.File, entry, error) {
	e := entry{Kind: record.Log, Number: number, Nonce: record.Random(), Extent: record.Empty()}
	f, err := record.Create(p.fs, p.path(e), m.identity(e))
	if err != nil {
		return nil, e, err
	}
	if err := f.Sync(); err != nil {
		return nil, e, errors.Join(err, f.Close())
	}
	return f, e, nil
}

// createSnapshot writes a snapshot, synced but for its name.
func (p place) createSnapshot(m manifest, number uint64, src snapshot.Source, workers int) (entry, error) {
	e := entry{Kind: record.Snapshot, Number: number, Nonce: record.Random(), Sealed: 1}
	f, err := record.Create(p.fs, p.path(e), m.identity(e))
	if err != nil {
		return e, err
	}
	e.Extent, err = snapshot.Write(f, src, workers)
	return e, errors.Join(err, f.Close())
}

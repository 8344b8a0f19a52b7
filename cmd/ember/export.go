package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/datadir"
	"github.com/ember/ember/internal/rdb"
	"github.com/ember/ember/internal/vfs"
)

type exportCommand struct {
	Dir    string          `required:"" placeholder:"DIR" help:"The store's directory. No server may be using it."`
	File   string          `arg:"" help:"The RDB file to write, or - for standard output. It replaces an RDB file of that name, and no other."`
	Target ember.RDBTarget `default:"any" placeholder:"SERVER" help:"The oldest server that must load it: any (the default), redis-7.4, redis-8.8 or valkey-9."`
}

// Help is the long description that kong prints.
func (*exportCommand) Help() string {
	return `By default the file is for Redis from 7.0 and every Valkey. If the store has something that those do not all load, such as TTLs on hash fields, the export fails and names the targets that do.

Examples:

  ember export --dir /var/lib/ember dump.rdb
  ember export --dir /var/lib/ember --target valkey-9 dump.rdb`
}

// Validate is called by kong.
func (c *exportCommand) Validate() error { return checkDirFlag(c.Dir) }

// Run exports the store, and prints what it did.
func (c *exportCommand) Run(ctx context.Context, e *env) (err error) {
	exists, err := datadir.Holds(vfs.OS{}, c.Dir)
	if err != nil {
		return err
	}
	if !exists {
		return fmt.Errorf("%s holds no store", c.Dir)
	}
	store, err := ember.Open(c.Dir, ember.WithLogger(e.log))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	var result ember.ExportResult
	export := func(w io.Writer) (err error) {
		result, err = store.ExportRDB(interruptibleWriter{ctx, w}, ember.ExportOptions{Target: c.Target, Progress: logProgress(e, "exporting")})
		return err
	}
	report := e.stdout
	if c.File == "-" {
		report, err = io.Discard, export(e.stdout)
	} else {
		err = replaceRDB(c.File, export)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("%w; see --target", err)
	}
	if err != nil {
		return err
	}
	if result.StreamsWithoutStats > 0 {
		e.log.Warn("the target has no place for consumers' inactive times or totals of idempotent adds; redis-8.8 has", "streams", result.StreamsWithoutStats)
	}
	_, err = fmt.Fprintf(report, "exported  %d keys and %d function libraries to %s: %d bytes\n", result.Keys, result.Libraries, c.File, result.Bytes)
	return err
}

// replaceRDB gives path what write writes, whole and synced, or leaves it as it was.
func replaceRDB(path string, write func(io.Writer) error) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	if err = write(temp); err == nil {
		err = temp.Sync()
	}
	if err = errors.Join(err, temp.Close()); err == nil {
		err = vfs.OS{}.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return vfs.OS{}.SyncDir(filepath.Dir(path))
}

// checkReplaceable lets a slip of the hand cost no file but an earlier export.
func checkReplaceable(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file; name one, or - for standard output", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 9))
	if err == nil && len(start) > 0 && !rdb.IsFile(start) {
		return fmt.Errorf("%s exists and is not an RDB file", path)
	}
	return err
}

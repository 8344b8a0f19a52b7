package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/datadir"
	"github.com/ember/ember/internal/vfs"
)

type importCommand struct {
	Dir             string `required:"" placeholder:"DIR" help:"The store's directory, which is created if need be. No server may be using it."`
	File            string `arg:"" help:"The RDB file, or - for standard input."`
	Overwrite       bool   `xor:"mode" help:"Replace the keys that the store has too. Without this or --replace-all, such a key is an error."`
	ReplaceAll      bool   `xor:"mode" help:"Delete all that the store has."`
	SkipUnsupported bool   `help:"Leave out what Ember cannot hold, and list it: arrays, vector sets, the data of modules, databases past 15."`
}

// Help is the long description that kong prints.
func (*importCommand) Help() string {
	return `An import is all or nothing: if it fails, the store is as it was.

Examples:

  ember import --dir /var/lib/ember dump.rdb
  redis-cli --rdb - | ember import --dir /var/lib/ember -`
}

// Validate is called by kong.
func (c *importCommand) Validate() error { return checkDirFlag(c.Dir) }

// Run imports the file, and prints what it did.
func (c *importCommand) Run(ctx context.Context, e *env) error {
	file := os.Stdin
	if c.File != "-" {
		var err error
		if file, err = os.Open(c.File); err != nil {
			return err
		}
		defer file.Close()
	}
	o := ember.ImportOptions{SkipUnsupported: c.SkipUnsupported, Progress: logProgress(e, "importing")}
	if c.Overwrite {
		o.Mode = ember.ImportOverwrite
	} else if c.ReplaceAll {
		o.Mode = ember.ImportReplaceAll
	}
	result, err := c.load(e, interruptibleReader{ctx, file}, o)
	switch {
	case errors.Is(err, ember.ErrKeyExists):
		return fmt.Errorf("%w; see --overwrite and --replace-all", err)
	case errors.Is(err, errors.ErrUnsupported) && !c.SkipUnsupported:
		return fmt.Errorf("%w; see --skip-unsupported", err)
	case err != nil:
		return err
	}
	for _, skipped := range result.Skipped {
		fmt.Fprintf(e.stdout, "skipped   db %d, key %q: %s\n", skipped.DB, skipped.Key, skipped.What)
	}
	_, err = fmt.Fprintf(e.stdout, "imported  %d keys and %d function libraries into %s; %d keys had expired\n",
		result.Keys, result.Libraries, c.Dir, result.Expired)
	return err
}

// load writes a new store as one snapshot, which takes far less memory than a transaction in its log.
func (c *importCommand) load(e *env, r io.Reader, o ember.ImportOptions) (result ember.ImportResult, err error) {
	exists, err := datadir.Holds(vfs.OS{}, c.Dir)
	if err != nil {
		return result, err
	}
	var store *ember.Store
	if !exists {
		store = ember.New()
	} else if store, err = ember.Open(c.Dir, ember.WithLogger(e.log)); err != nil {
		return result, err
	}
	if result, err = store.ImportRDB(r, o); err == nil && !exists {
		e.log.Info("saving", "keys", result.Keys)
		err = store.Backup(c.Dir)
	}
	return result, errors.Join(err, store.Close())
}

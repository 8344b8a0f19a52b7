package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/clock"
	"github.com/ember/ember/internal/datadir"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/vfs"
)

type checkCommand struct {
	Dir     string `arg:"" help:"The store's directory, which is not changed."`
	Salvage string `placeholder:"NEWDIR" help:"Write all that is intact to a new directory, and list what was lost."`
}

// Run loads the store into an engine that never leads, so that nothing expires and nothing is written.
func (c *checkCommand) Run(ctx context.Context, e *env) error {
	g := engine.New(engine.Config{Clock: clock.System{}, HashSeed: keyspace.Seed(rand.Uint64())})
	work := c.verify
	if c.Salvage != "" {
		work = c.salvage
	}
	done := make(chan error, 1)
	go func() { done <- work(g, e) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err() // safe at any point: a new directory counts only once it is whole
	}
}

func (c *checkCommand) verify(g *engine.Engine, e *env) error {
	sum, err := datadir.Check(vfs.OS{}, c.Dir, g, checkProgress(e))
	if errors.Is(err, ember.ErrCorrupt) {
		fmt.Fprintf(e.stdout, "%s is damaged. To recover what is intact, run this again with --salvage NEWDIR\n", c.Dir)
	}
	if err != nil {
		return err
	}
	if err := g.Check(); err != nil {
		return fmt.Errorf("the files are intact, but the store that they load is not: %w", err)
	}
	state := "closed cleanly"
	if !sum.Clean {
		state = "not closed; the next open drops any unfinished write"
	}
	fmt.Fprintf(e.stdout, "%s is sound\nstate     %s\n", c.Dir, state)
	if sum.Snapshot != "" {
		fmt.Fprintf(e.stdout, "snapshot  %s: %d bytes\n", sum.Snapshot, sum.SnapshotBytes)
	}
	fmt.Fprintf(e.stdout, "log       %s: %d bytes, %d transactions\n", strings.Join(sum.Logs, " "), sum.LogBytes, sum.Transactions)
	if len(sum.Leftovers) > 0 {
		fmt.Fprintf(e.stdout, "leftover  %s: the next open deletes it\n", strings.Join(sum.Leftovers, " "))
	}
	return printKeyCounts(g, e)
}

func (c *checkCommand) salvage(g *engine.Engine, e *env) error {
	losses, err := datadir.Salvage(vfs.OS{}, c.Dir, g, checkProgress(e))
	if err != nil {
		return err
	}
	if err := datadir.Backup(vfs.OS{}, c.Salvage, g); err != nil {
		return err
	}
	for _, loss := range losses {
		fmt.Fprintf(e.stdout, "damage    %s at offset %d: %s\n", loss.Path, loss.Offset, loss.Problem)
	}
	if len(losses) == 0 {
		fmt.Fprintf(e.stdout, "wrote %s; nothing was lost\n", c.Salvage)
	} else {
		fmt.Fprintf(e.stdout, "wrote %s; a key that a lost record touched may be missing, old or incomplete\n", c.Salvage)
	}
	return printKeyCounts(g, e)
}

func printKeyCounts(g *engine.Engine, e *env) error {
	session := engine.Session{Engine: g}
	return session.In(0).All().Read(func(v engine.View) error {
		stats, total := v.Stats(), 0
		for db, keys := range stats.Keys {
			if total += keys; keys > 0 {
				fmt.Fprintf(e.stdout, "db %-6d %d keys, %d with a deadline\n", db, keys, stats.Timed[db])
			}
		}
		_, err := fmt.Fprintf(e.stdout, "total     %d keys, %d bytes in memory\n", total, stats.Bytes)
		return err
	})
}

// Tour loads a folder into Ember, asks it questions, and gets the same answers
// after a restart from disk and from a replica.
//
//	go run ./examples/tour [folder]
//
// The default folder is the source tree of the Go installation.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/ember/ember"
	. "github.com/ember/ember/examples/internal/demo"
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: tour [folder]   (by default, the source of the Go installation)")
	}
	flag.Parse()
	folder, err := folderToLoad()
	if err == nil {
		err = tour(os.Stdout, os.Stderr, folder)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "tour:", err)
		os.Exit(1)
	}
}

func folderToLoad() (string, error) {
	if flag.NArg() > 0 {
		return flag.Arg(0), nil
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return "", fmt.Errorf("cannot find the Go installation, so name a folder: %w", err)
	}
	return filepath.Join(strings.TrimSpace(string(root)), "src"), nil
}

func since(began time.Time) time.Duration {
	took := time.Since(began)
	if took < 10*time.Millisecond {
		return took.Round(time.Microsecond)
	}
	return took.Round(time.Millisecond)
}

func tour(out, progress io.Writer, folder string) error {
	dir, err := os.MkdirTemp("", "ember-tour-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	store, err := ember.Open(dir)
	if err != nil {
		return err
	}
	defer func() { _ = store.Close() }()

	fmt.Fprintf(out, "1. Load %s into a store on disk\n", folder)
	began := time.Now()
	skipped, err := load(store, os.DirFS(folder), func(files int) {
		if files%500 == 0 {
			fmt.Fprintf(progress, "   %d files\r", files)
		}
	})
	if err != nil {
		return fmt.Errorf("loading %s: %w", folder, err)
	}
	stats := Must(store.Stats())
	if stats.Keys == 0 {
		return errors.New(folder + " has no files to load")
	}
	fmt.Fprintf(out, "   %d keys in %d writes, all durable after %v, in %d MB of memory\n", stats.Keys, stats.Seq, since(began), stats.Bytes>>20)
	if skipped > 0 {
		fmt.Fprintf(out, "   (left out: %d unreadable or over %d MB)\n", skipped, maxFile>>20)
	}

	fmt.Fprintln(out, "\n2. Ask")
	began = time.Now()
	answers := ask(store.Commands)
	fmt.Fprintf(out, "%s   all answered in %v\n", answers, since(began))

	fmt.Fprintln(out, "\n3. Close it, and open it again")
	Check(store.Close())
	began = time.Now()
	store = Must(ember.Open(dir))
	fmt.Fprintf(out, "   back in %v\n", since(began))
	Expect(ask(store.Commands), answers)
	fmt.Fprintln(out, "   ✓ the same answers")

	fmt.Fprintln(out, "\n4. Start a replica")
	began = time.Now()
	replica := Must(store.Replicate())
	defer replica.Close()
	fmt.Fprintf(out, "   in sync after %v\n", since(began))
	Expect(ask(replica.Commands), answers)
	fmt.Fprintln(out, "   ✓ the same answers")
	Must(store.ZIncrBy("identifiers", 1e9, "ember"))
	Check(replica.Wait(context.Background()))
	Expect(Must(replica.ZRevRank("identifiers", "ember")), 0)
	fmt.Fprintln(out, "   ✓ a write to the store arrives: \"ember\" is now the commonest identifier")
	fmt.Fprintf(out, "   ✓ a write to the replica is refused: %v\n", replica.Set("k", "v"))
	return nil
}

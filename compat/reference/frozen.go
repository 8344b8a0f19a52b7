package reference

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/ember/ember/internal/probe"
)

//go:embed preload/clock.c
var clockSource []byte

// A Frozen is a real server whose wall clock moves only when told to, so that TTLs, idle
// times and stream IDs can be compared exactly. It needs Linux and a C compiler.
type Frozen struct {
	*Process
	clock *os.File
	now   time.Time
}

// StartFrozen is Start with a clock that stands at probe.Epoch.
func StartFrozen(p Program, args ...string) (*Frozen, error) {
	library, err := buildClock()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "ember-compat")
	if err != nil {
		return nil, err
	}
	f := new(Frozen)
	if f.clock, err = os.Create(filepath.Join(dir, "clock")); err != nil {
		return nil, err
	}
	if err = f.Rewind(); err == nil {
		f.Process, err = start(p, dir, []string{"LD_PRELOAD=" + library, "EMBER_CLOCK_FILE=" + f.clock.Name()}, args)
	}
	if err != nil {
		return nil, errors.Join(err, f.clock.Close())
	}
	return f, nil
}

// buildClock compiles the library that replaces the clock, unless the user's cache has it.
func buildClock() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	library := filepath.Join(cache, "ember", fmt.Sprintf("clock-%x.so", sha256.Sum256(clockSource)))
	if _, err := os.Stat(library); err == nil {
		return library, nil
	}
	if err := os.MkdirAll(filepath.Dir(library), 0o755); err != nil {
		return "", err
	}
	partial := library + "." + strconv.Itoa(os.Getpid())
	cc := exec.Command("cc", "-O2", "-shared", "-fPIC", "-o", partial, "-x", "c", "-")
	cc.Stdin = bytes.NewReader(clockSource)
	if output, err := cc.CombinedOutput(); err != nil {
		return "", fmt.Errorf("compiling the clock: %w\n%s", err, output)
	}
	return library, os.Rename(partial, library)
}

// Advance moves the clock on.
func (f *Frozen) Advance(d time.Duration) error { return f.set(f.now.Add(d)) }

// Rewind sets the clock back to probe.Epoch.
func (f *Frozen) Rewind() error { return f.set(time.Unix(probe.Epoch, 0)) }

func (f *Frozen) set(now time.Time) error {
	f.now = now
	_, err := f.clock.WriteAt(binary.NativeEndian.AppendUint64(nil, uint64(now.UnixMilli())), 0)
	return err
}

// Close kills the server and removes its directory.
func (f *Frozen) Close() error { return errors.Join(f.clock.Close(), f.Process.Close()) }

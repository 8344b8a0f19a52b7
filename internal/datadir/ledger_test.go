package datadir_test

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/datadir"
	"github.com/ember/ember/internal/simdisk"
	"github.com/ember/ember/internal/snapshot"
	"github.com/ember/ember/internal/vfs"
)

// A ledger is the simplest Store: a map whose payloads are "key=value".
type ledger struct {
	mu   sync.Mutex
	data map[string]string
	dir  *datadir.Dir
}

func newLedger() *ledger { return &ledger{data: map[string]string{}} }

func (l *ledger) Reseed(uint64) {}

func (l *ledger) Apply(payload []byte) error {
	key, value, ok := strings.Cut(string(payload), "=")
	if !ok {
		return errors.New("no equals sign")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.data[key] = value
	return nil
}

func (l *ledger) Size() (size int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, value := range l.data {
		size += int64(len(value))
	}
	return size
}

func (l *ledger) Capture(at func()) (snapshot.Source, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	at()
	const streams = 3
	data := maps.Clone(l.data)
	keys := slices.Sorted(maps.Keys(data))
	return snapshot.Source{Streams: streams, Dump: func(stream int, emit func([]byte) error) error {
		for i := stream; i < len(keys); i += streams {
			if err := emit([]byte(keys[i] + "=" + data[keys[i]])); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

func (l *ledger) set(key, value string) error {
	l.mu.Lock()
	l.data[key] = value
	seq, err := l.dir.Log.Append([]byte(key + "=" + value))
	l.mu.Unlock()
	if err != nil {
		return err
	}
	return l.dir.Log.Wait(seq)
}

// fill sets the keys from one number up to another.
func (l *ledger) fill(t testing.TB, from, to int) {
	for i := from; i < to; i++ {
		require.NoError(t, l.set(fmt.Sprint("key", i), fmt.Sprint("value", i)))
	}
}

func path(name string) string {
	abs, _ := filepath.Abs(filepath.Join("/data", name))
	return abs
}

// neverBusy is for tests whose slack is so small that the zeros ahead of a busy log would dwarf it.
const neverBusy = math.MaxInt

func options(fsys vfs.FS) datadir.Options {
	return datadir.Options{FS: fsys, Slack: datadir.DefaultSlack, Now: time.Now, Logger: slog.New(slog.DiscardHandler)}
}

func open(opts datadir.Options) (l *ledger, err error) {
	l = newLedger()
	l.dir, err = datadir.Open(path(""), l, opts)
	return l, err
}

func mustOpen(t testing.TB, fsys vfs.FS) *ledger {
	l, err := open(options(fsys))
	require.NoError(t, err)
	return l
}

// A sample is a store of 12 keys, half in its snapshot and half in its log.
type sample struct {
	data map[string]string
	// The files before the snapshot, after the last write, and after Close.
	early, killed, closed map[string][]byte
}

const (
	manifestFile = "ember.manifest"
	snapshotFile = "ember-000002.snapshot"
	logFile      = "ember-000002.log"
)

func newSample(t testing.TB) sample {
	disk := simdisk.New()
	l := mustOpen(t, disk)
	l.fill(t, 0, 6)
	s := sample{data: l.data, early: disk.Files()}
	require.NoError(t, l.dir.Snapshot())
	l.fill(t, 6, 12)
	s.killed = disk.Files()
	require.NoError(t, l.dir.Close())
	s.closed = disk.Files()
	require.NoError(t, disk.Audit())
	return s
}

// with returns files with one replaced or, if data is nil, removed.
func with(files map[string][]byte, name string, data []byte) map[string][]byte {
	files = maps.Clone(files)
	if files[path(name)] = data; data == nil {
		delete(files, path(name))
	}
	return files
}

func flipped(data []byte, bit int) []byte {
	data = slices.Clone(data)
	data[bit/8] ^= 1 << (bit % 8)
	return data
}

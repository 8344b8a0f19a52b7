package ember_test

import (
	"errors"
	"flag"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/datadir"
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/history"
	"github.com/ember/ember/internal/simdisk"
	"github.com/ember/ember/internal/snapshot"
	"github.com/stretchr/testify/require"
)

var formatWrite = flag.String("format.write", "", "write a sample of the present format to this new directory")

// format1 is a store that was killed, and what it held at the tests' start time. It is never to be written again.
const (
	format1      = "testdata/format1"
	contentsFile = "contents.txt"
)

func sampleOptions(disk *simdisk.Disk) []ember.Option {
	return []ember.Option{ember.WithFS(disk), ember.WithClock(ember.NewManualClock(start)), ember.WithSeed(1)}
}

func writeSample(t *testing.T, dir string) {
	disk, h := simdisk.New(), history.New(1)
	s := openStore(t, crashDir("data"), append(sampleOptions(disk), ember.WithSync(ember.SyncEverySecond))...)
	for step := range 1200 {
		require.NoError(t, h.Step(s, nil))
		if step == 700 {
			require.NoError(t, s.Snapshot())
		}
	}
	require.NoError(t, s.Sync())
	require.NoError(t, os.Mkdir(dir, 0o777))
	files := disk.Files()
	files[contentsFile] = []byte(must(history.Contents(s)))
	for path, data := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, filepath.Base(path)), data, 0o666))
	}
}

func readSample(dir string) map[string][]byte {
	files := map[string][]byte{}
	for _, e := range must(os.ReadDir(dir)) {
		files[filepath.Join(crashDir("data"), e.Name())] = must(os.ReadFile(filepath.Join(dir, e.Name())))
	}
	return files
}

func TestFormat1StillOpens(t *testing.T) {
	if *formatWrite != "" {
		writeSample(t, *formatWrite)
	}
	s := openStore(t, crashDir("data"), sampleOptions(simdisk.Holding(readSample(format1)))...)
	require.Equal(t, string(must(os.ReadFile(filepath.Join(format1, contentsFile)))), must(history.Contents(s)))
}

// A tap is a datadir.Store that only shows its payloads to a function.
type tap func(payload []byte)

func (tap) Reseed(uint64)                           {}
func (tap) Size() int64                             { return 0 }
func (tap) Capture(func()) (snapshot.Source, error) { return snapshot.Source{}, errors.ErrUnsupported }

func (t tap) Apply(payload []byte) error {
	t(payload)
	return nil
}

func openTapped(disk *simdisk.Disk, t tap) *datadir.Dir {
	return must(datadir.Open(crashDir("data"), t, datadir.Options{FS: disk, Slack: datadir.DefaultSlack, Logger: slog.New(slog.DiscardHandler)}))
}

// FuzzPayloads logs any bytes, with valid checksums, after a store of every type.
// Open must refuse them, or give a sound store that can be saved and written.
func FuzzPayloads(f *testing.F) {
	// The seeds are the shortest payload of the sample that has each effect.
	var mu sync.Mutex
	var seeds [256][]byte
	require.NoError(f, openTapped(simdisk.Holding(readSample(format1)), func(payload []byte) {
		mu.Lock()
		defer mu.Unlock()
		for r := effect.NewReader(payload); r.Next(); {
			if seed := &seeds[r.Code]; *seed == nil || len(payload) < len(*seed) {
				*seed = slices.Clone(payload)
			}
		}
	}).Close())
	for _, seed := range seeds {
		if seed != nil {
			f.Add(seed[:min(len(seed), 300)])
		}
	}

	disk, h := simdisk.New(), history.New(2)
	s := openStore(f, crashDir("data"), sampleOptions(disk)...)
	for range 150 {
		require.NoError(f, h.Step(s, nil))
	}
	require.NoError(f, errors.Join(s.Snapshot(), s.Close()))
	base := disk.Files()

	f.Fuzz(func(t *testing.T, payload []byte) {
		disk := simdisk.Holding(base)
		d := openTapped(disk, func([]byte) {})
		must(d.Log.Append(payload))
		require.NoError(t, d.Close())

		s, err := ember.Open(crashDir("data"), sampleOptions(disk)...)
		if err != nil {
			require.ErrorIs(t, err, ember.ErrCorrupt)
			return
		}
		defer s.Close()
		checkInvariants(t, s.Commands)
		require.NoError(t, s.Snapshot())
		for h, i := history.New(3), 0; i < 20; i++ {
			require.NoError(t, h.Step(s, nil))
		}
		again := openStore(t, crashDir("data"), sampleOptions(disk.Kill())...)
		require.Equal(t, must(history.Contents(s)), must(history.Contents(again)))
	})
}

package ember_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"flag"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/datadir"
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/history"
	"github.com/ember/ember/internal/seam"
	"github.com/ember/ember/internal/simdisk"
	"github.com/ember/ember/internal/snapshot"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var formatWrite = flag.String("format.write", "", "write a sample of the present format to this new directory")

// format1 is a store that was killed, and what it held at the tests' start time. It is never to be written again.
const (
	format1       = "testdata/format1"
	contentsFile  = "contents.txt"
	sampleLibrary = "#!lua name=library\nredis.register_function('f', function() return 1 end)"
)

func sampleOptions(disk *simdisk.Disk) []ember.Option {
	return []ember.Option{ember.WithFS(disk), ember.WithClock(ember.NewManualClock(start)), ember.WithSeed(1)}
}

func writeSample(t *testing.T, dir string) {
	disk, h, clock := simdisk.New(), history.New(1), ember.NewManualClock(start.Add(-time.Second))
	s := openStore(t, crashDir("data"), append(sampleOptions(disk), ember.WithSync(ember.SyncEverySecond), ember.WithClock(clock))...)
	for step := range 1200 {
		require.NoError(t, h.Step(s, nil))
		if step == 700 {
			writeRareEffects(t, s)
			require.NoError(t, s.Snapshot())
		}
	}
	writeRareEffects(t, s)
	tokens := s.DB(14)
	id := must(tokens.XAdd("stream", "field", "value"))
	require.NoError(t, tokens.XCfgSet("stream", ember.StreamConfig{IdmpDuration: time.Second}))
	require.NoError(t, tokens.XIdmpRecord("stream", "producer", "expires", id))
	clock.Advance(time.Second)
	require.NoError(t, tokens.XIdmpRecord("stream", "producer", "stays", must(tokens.XAdd("stream", "field", "value"))))
	require.NoError(t, s.Sync())
	require.NoError(t, os.Mkdir(dir, 0o777))
	files := disk.Files()
	files[contentsFile] = []byte(must(history.Contents(s)))
	for path, data := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, filepath.Base(path)), data, 0o666))
	}
}

// writeRareEffects does what a random history never does, or may not.
func writeRareEffects(t *testing.T, s *ember.Store) {
	c := s.DB(15)
	must(c.PFAdd("sketch", "a"))
	must(c.PFCount("sketch"))
	must(c.HSet("hash", "n", "1"))
	must(c.HExpire("hash", time.Hour, "n"))
	must(c.HIncrBy("hash", "n", 1))
	id := must(c.XAdd("stream", "field", "value"))
	require.NoError(t, c.XIdmpRecord("stream", "producer", id.String(), id))
	require.NoError(t, c.XGroupCreate("stream", "group", ember.XGroupOptions{From: ember.StreamStart()}))
	must(c.XReadGroup(ember.XReadGroupOptions{Group: "group", Consumer: "c"}, ember.StreamCursor{Key: "stream"}))
	must(c.XAck("stream", "group", id))
	must(c.XDel("stream", id))
	require.NoError(t, c.XGroupCreate("empty", "group", ember.XGroupOptions{MkStream: true}))
	must(c.RPush("list", "a"))
	must(c.LInsert("list", ember.Left, "a", "b"))
	must(c.XGroupDestroy("stream", "group"))
	require.NoError(t, seam.ScopeOf(c.Commands).All().Write(func(e *engine.Edit) error {
		e.SetLibrary("flushed", "")
		e.FlushLibraries()
		e.SetLibrary("deleted", "")
		e.DeleteLibrary("deleted")
		e.SetLibrary("library", sampleLibrary)
		return nil
	}))
	require.NoError(t, c.SwapDB(15, 2+must(s.DB(2).DBSize())))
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
	require.NoError(t, seam.ScopeOf(s).All().Read(func(v engine.View) error {
		require.Equal(t, engine.Libraries{{Name: "library", Source: sampleLibrary}}, v.Libraries())
		return nil
	}))
}

func TestTheSampleOfFormat1HasEveryEffect(t *testing.T) {
	var seen [256]bool
	for _, payload := range samplePayloads(t) {
		for r := effect.NewReader(payload); r.Next(); {
			seen[r.Code] = true
		}
	}
	for code := effect.Event; code <= effect.LibraryFlush; code++ {
		// Zeros make valid arguments for any effect.
		if r := effect.NewReader(append([]byte{byte(code)}, make([]byte, 32)...)); r.Next() {
			assert.True(t, seen[code], "effect %#02x", code)
		}
	}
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

// samplePayloads returns, for each effect in the sample, the shortest payload that has it.
func samplePayloads(t testing.TB) [][]byte {
	var mu sync.Mutex
	shortest := make([][]byte, 256)
	require.NoError(t, openTapped(simdisk.Holding(readSample(format1)), func(payload []byte) {
		mu.Lock()
		defer mu.Unlock()
		for r := effect.NewReader(payload); r.Next(); {
			if old := shortest[r.Code]; old == nil || cmp.Or(len(payload)-len(old), bytes.Compare(payload, old)) < 0 {
				shortest[r.Code] = slices.Clone(payload)
			}
		}
	}).Close())
	return slices.DeleteFunc(shortest, func(payload []byte) bool { return payload == nil })
}

// A victim is a store of every type, on which to try payloads that no store would write.
type victim struct {
	store *ember.Store
	files map[string][]byte
}

func newVictim(t testing.TB) victim {
	s, _ := newStore(t)
	h := history.New(2)
	for range 100 {
		require.NoError(t, h.Step(s, nil))
	}
	disk := simdisk.New()
	f := must(s.Fork(ember.WithFS(disk)))
	require.NoError(t, errors.Join(f.Backup(crashDir("data")), f.Close()))
	return victim{s, disk.Files()}
}

// apply requires that a fork refuses the payload or stays sound, and reports whether it took it.
func (v victim) apply(t *testing.T, payload []byte) bool {
	f := must(v.store.Fork())
	defer f.Close()
	g := seam.ScopeOf(f.Commands).Session().Engine
	if err := g.Apply(payload); err != nil {
		require.ErrorIs(t, err, ember.ErrCorrupt, "%q", payload)
		return false
	}
	require.NoError(t, g.Check(), "%q", payload)
	return true
}

// open logs the payload, with valid checksums. Open must refuse it, or give a store that can be saved and written.
func (v victim) open(t *testing.T, payload []byte) {
	disk := simdisk.Holding(v.files)
	d := openTapped(disk, func([]byte) {})
	must(d.Log.Append(payload))
	require.NoError(t, d.Close())
	s, err := ember.Open(crashDir("data"), sampleOptions(disk)...)
	if err != nil {
		require.ErrorIs(t, err, ember.ErrCorrupt, "%q", payload)
		return
	}
	defer s.Close()
	require.NoError(t, s.Snapshot())
	for h, i := history.New(3), 0; i < 20; i++ {
		require.NoError(t, h.Step(s, nil), "%q", payload)
	}
	again, err := ember.Open(crashDir("data"), sampleOptions(disk.Kill())...)
	require.NoError(t, err, "%q", payload)
	defer again.Close()
	require.Equal(t, must(history.Contents(s)), must(history.Contents(again)), "%q", payload)
}

// Each of the first bytes of a real payload is replaced in turn by integers that a decoder might trust.
func TestPayloadsWithExtremeArguments(t *testing.T) {
	v, tried, taken := newVictim(t), 0, 0
	for _, payload := range samplePayloads(t) {
		for at := range min(len(payload), 24) {
			for _, n := range []int64{0, 1, -1, 9, 70_000, 1 << 32, 1 << 40, math.MaxInt64, math.MinInt64} {
				if tried++; tried%crashStride() != 0 {
					continue
				}
				spliced := slices.Concat(payload[:at], binary.AppendVarint(nil, n), payload[at+1:])
				if v.apply(t, spliced) {
					if taken++; taken%(crashStride()*crashStride()) == 0 {
						v.open(t, spliced)
					}
				}
			}
		}
	}
	require.Positive(t, taken)
}

func FuzzPayloads(f *testing.F) {
	for _, payload := range samplePayloads(f) {
		f.Add(payload[:min(len(payload), 300)])
	}
	v := newVictim(f)
	f.Fuzz(func(t *testing.T, payload []byte) {
		if v.apply(t, payload) {
			v.open(t, payload)
		}
	})
}

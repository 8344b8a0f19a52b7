package ember_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/simdisk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// openStore opens a directory until the test ends.
func openStore(t testing.TB, dir string, opts ...ember.Option) *ember.Store {
	t.Helper()
	s, err := ember.Open(dir, opts...)
	require.NoError(t, err)
	t.Cleanup(func() {
		checkInvariants(t, s.Commands)
		require.NoError(t, s.Close())
	})
	return s
}

func TestAStoreComesBackFromItsDirectory(t *testing.T) {
	for _, policy := range []ember.SyncPolicy{ember.SyncAlways, ember.SyncEverySecond} {
		dir := filepath.Join(t.TempDir(), "made", "on", "demand")
		for round := int64(1); round <= 4; round++ {
			s := openStore(t, dir, ember.WithSync(policy))
			require.Equal(t, 2*round-1, must(s.DB(7).Incr("n")))
			if round%2 == 0 {
				require.NoError(t, s.Snapshot())
			}
			must(s.DB(7).Incr("n"))
			require.NoError(t, s.Sync())
			require.ErrorIs(t, errOf(ember.Open(dir)), ember.ErrLocked)
			require.Equal(t, policy, s.DiskStats().Sync)
			require.NoError(t, s.Close())
		}
		require.Len(t, must(os.ReadDir(dir)), 4, "the lock, the manifest, a snapshot and a log")
	}
}

func TestFilesArePrivateAndOthersAreLeftAlone(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "a", "b")
	s := openStore(t, dir)
	require.NoError(t, s.Snapshot())
	if runtime.GOOS != "windows" {
		require.NoError(t, filepath.Walk(filepath.Dir(dir), func(path string, info fs.FileInfo, err error) error {
			assert.Zero(t, info.Mode().Perm()&0o077, path)
			return err
		}))
	}
	others := []string{"notes.log", "ember-1.log", "ember-000001.log.bak", "000001.log"}
	for _, name := range others {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	require.NoError(t, s.Snapshot())
	require.NoError(t, s.Close())
	openStore(t, dir)
	for _, name := range others {
		assert.FileExists(t, filepath.Join(dir, name))
	}
}

func TestARelativeDirectoryOutlivesAChdir(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	s := openStore(t, "data")
	t.Chdir(t.TempDir())
	require.NoError(t, s.Set("k", "v"))
	require.NoError(t, s.Snapshot())
	require.NoError(t, s.Close())
	require.Equal(t, "v", must(openStore(t, filepath.Join(root, "data")).Get("k")))
}

func TestPersistenceRefusesBadCalls(t *testing.T) {
	dir := t.TempDir()
	assert.ErrorIs(t, errOf(ember.Open("")), ember.ErrInvalid)
	assert.ErrorIs(t, errOf(ember.Open(dir, ember.WithSync(9))), ember.ErrInvalid)
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	assert.ErrorContains(t, errOf(ember.Open(file)), file)

	memory, _ := newStore(t)
	assert.NoError(t, memory.Sync())
	assert.ErrorIs(t, memory.Snapshot(), ember.ErrInvalid)
	assert.Zero(t, memory.DiskStats())

	s := openStore(t, dir)
	assert.ErrorIs(t, s.Backup(dir), ember.ErrLocked)
	require.NoError(t, s.Close())
	assert.ErrorIs(t, memory.Backup(dir), ember.ErrInvalid)
	assert.ErrorIs(t, s.Sync(), ember.ErrClosed)
	assert.ErrorIs(t, s.Snapshot(), ember.ErrClosed)
	assert.ErrorIs(t, s.Backup(filepath.Join(dir, "late")), ember.ErrClosed)
	assert.NoDirExists(t, filepath.Join(dir, "late"))
}

func TestBackupIsOneMoment(t *testing.T) {
	s, clock := newStore(t)
	var wg sync.WaitGroup
	wg.Go(func() {
		for s.Update(func(tx *ember.Tx) error {
			must(tx.Incr("a"))
			return errOf(tx.DB(1).Incr("b"))
		}) == nil {
			runtime.Gosched()
		}
	})
	for range 5 {
		dir := t.TempDir()
		require.NoError(t, s.Backup(dir))
		b := openStore(t, dir, ember.WithClock(clock))
		require.Equal(t, must(b.Incr("a")), must(b.DB(1).Incr("b")))
	}
	require.NoError(t, s.Close())
	wg.Wait()
}

func TestAReplicaIsPromotedToADirectory(t *testing.T) {
	taken, dir := t.TempDir(), t.TempDir()
	primary := openStore(t, taken)
	r := must(primary.Replicate())
	defer r.Close()
	require.ErrorIs(t, errOf(r.PromoteTo(taken)), ember.ErrLocked)
	require.NoError(t, primary.Set("before", "1"))

	full := simdisk.New()
	full.Before = func(op simdisk.Op) error {
		if op.Name == "Sync" {
			return assert.AnError
		}
		return nil
	}
	require.ErrorIs(t, errOf(r.PromoteTo(dir, ember.WithFS(full))), assert.AnError)

	s := must(r.PromoteTo(dir))
	require.NoError(t, s.Set("after", "2"))
	require.NoError(t, s.Close())
	require.Equal(t, 2, must(openStore(t, dir).Exists("before", "after")))
	require.ErrorIs(t, errOf(r.PromoteTo(t.TempDir())), ember.ErrClosed)
}

func TestDeadlinesAcrossARestart(t *testing.T) {
	for _, snapshot := range []bool{false, true} {
		disk := simdisk.New()
		at := func(d time.Duration) *ember.Store {
			disk = disk.Kill()
			return openStore(t, "data", ember.WithFS(disk), ember.WithClock(ember.NewManualClock(start.Add(d))))
		}
		s := at(0)
		require.NoError(t, s.SetEx("brief", "1", time.Minute))
		require.NoError(t, s.SetEx("long", "1", time.Hour))
		require.NoError(t, s.SetEx("kept", "1", time.Minute))
		require.NoError(t, s.SetEx("extended", "1", time.Minute))
		if snapshot {
			require.NoError(t, s.Snapshot())
		}
		// Were replay to consult the clock, each of these would find its key gone.
		must(s.Persist("kept"))
		must(s.Expire("extended", time.Hour))
		must(s.Incr("brief"))

		s = at(-time.Hour)
		assert.Equal(t, time.Hour+time.Minute, must(s.TTL("brief")))
		assert.Equal(t, "2", must(s.Get("brief")))

		s = at(10 * time.Minute)
		assert.ErrorIs(t, errOf(s.Get("brief")), ember.ErrNotFound)
		assert.Equal(t, 3, must(s.DBSize()))
		assert.Equal(t, 50*time.Minute, must(s.TTL("long")))
		assert.Equal(t, 50*time.Minute, must(s.TTL("extended")))
		assert.Equal(t, ember.NoExpiry, must(s.TTL("kept")))

		assert.ErrorIs(t, errOf(at(0).Get("brief")), ember.ErrNotFound, "a clock that is set back revives nothing")
	}
}

func TestTheLogCompactsItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := simdisk.New()
		s := openStore(t, "data", ember.WithFS(disk), ember.WithSlack(8<<10))
		for i := range 500 {
			require.NoError(t, s.Set(fmt.Sprint(i%10), strings.Repeat("v", 100)))
			synctest.Wait()
		}
		stats := s.DiskStats()
		assert.Positive(t, stats.Snapshots)
		assert.Less(t, stats.LogBytes, int64(10<<10))
		assert.Equal(t, time.Now(), stats.LastSnapshot)
	})
}

// The bubble fails the test if Close leaves a goroutine behind, and the audit if it leaves a file.
func TestOnlyABusyLogWritesThroughAWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, windows := simdisk.New(), 0
		disk.Before = func(op simdisk.Op) error {
			if op.Name == "Map" {
				windows++
			}
			return nil
		}
		s := openStore(t, "data", ember.WithFS(disk), ember.WithSync(ember.SyncEverySecond))
		for range 3000 {
			must(s.Incr("n"))
			time.Sleep(2 * time.Millisecond)
		}
		require.Zero(t, windows, "500 writes a second are not worth one")
		for range 3000 {
			must(s.Incr("n"))
		}
		require.InDelta(t, 2, windows, 1)
		require.Equal(t, "6000", must(openStore(t, "data", ember.WithFS(disk.Kill())).Get("n")))
	})
}

func TestCloseRacesWithEverything(t *testing.T) {
	for round := range 20 {
		synctest.Test(t, func(t *testing.T) {
			disk := simdisk.New()
			disk.Before = func(simdisk.Op) error {
				runtime.Gosched()
				return nil
			}
			s := openStore(t, "data", ember.WithFS(disk), ember.WithSlack(512), ember.WithSync(ember.SyncPolicy(round%2)))
			var acked int64
			backups := 0
			var wg sync.WaitGroup
			for _, call := range []func() error{
				s.Sync, s.Snapshot,
				func() error { backups++; return s.Backup(fmt.Sprint("backup", backups)) },
				func() error { return s.Batch(func(c ember.Commands) error { return c.SetEx("b", "v", time.Hour) }) },
				func() error {
					n, err := s.Incr("n")
					acked = max(acked, n)
					return err
				},
			} {
				wg.Go(func() {
					err := call()
					for i := 1; err == nil; i, err = i+1, call() {
						if runtime.Gosched(); i%20 == 0 {
							time.Sleep(time.Millisecond) // a paced write waits on the bubble's clock, which stands still while anyone spins
						}
					}
					assert.ErrorIs(t, err, ember.ErrClosed)
				})
			}
			for range round {
				require.NoError(t, s.Set("k", "v"))
			}
			wg.Go(func() { assert.NoError(t, s.Close()) })
			require.NoError(t, s.Close())
			wg.Wait()
			require.NoError(t, disk.Audit())
			require.Equal(t, acked+1, must(openStore(t, "data", ember.WithFS(disk)).Incr("n")))
		})
	}
}

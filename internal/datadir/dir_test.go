package datadir_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/record"
	"github.com/ember/ember/internal/simdisk"
)

// Each writer counts up in its own key while compactions run, and the power is cut beside every operation.
func TestConcurrentWritersSurviveEveryPowerCut(t *testing.T) {
	const writers, rounds = 6, 40
	type crash struct {
		disk  *simdisk.Disk
		acked [writers]int64
	}
	for _, interval := range []time.Duration{0, 100 * time.Microsecond} {
		var (
			acked   [writers]atomic.Int64
			mu      sync.Mutex
			crashes []crash
		)
		disk, r := simdisk.New(), rand.New(rand.NewPCG(1, 2))
		disk.Before = func(simdisk.Op) error {
			mu.Lock()
			defer mu.Unlock()
			var c crash
			for i := range acked {
				c.acked[i] = acked[i].Load()
			}
			if c.disk = disk.PowerCut(r); interval > 0 {
				crashes = append(crashes, crash{disk: c.disk}) // only a kill is promised to lose nothing
				c.disk = disk.Kill()
			}
			crashes = append(crashes, c)
			return nil
		}
		opts := options(disk)
		opts.Slack, opts.SyncInterval = 1024, interval
		l, err := open(opts)
		require.NoError(t, err)
		var wg sync.WaitGroup
		for w := range writers {
			wg.Go(func() {
				for n := int64(1); n <= rounds; n++ {
					assert.NoError(t, l.set(fmt.Sprint(w), fmt.Sprint(n)))
					acked[w].Store(n)
					if w == 0 && n%16 == 0 {
						assert.NoError(t, l.dir.Snapshot())
					}
				}
			})
		}
		wg.Wait()
		require.NoError(t, l.dir.Close())
		require.NoError(t, disk.Audit())
		for _, c := range crashes {
			got := mustOpen(t, c.disk)
			for w, want := range c.acked {
				n, _ := strconv.ParseInt(got.data[fmt.Sprint(w)], 10, 64)
				require.GreaterOrEqual(t, n, want)
			}
		}
	}
}

func TestWaitersShareASync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := simdisk.New()
		l := mustOpen(t, disk)
		var syncs atomic.Int32
		disk.Before = func(op simdisk.Op) error {
			if op.Name == "Sync" {
				syncs.Add(1)
				time.Sleep(time.Millisecond)
			}
			return nil
		}
		var wg sync.WaitGroup
		for i := range 64 {
			wg.Go(func() { assert.NoError(t, l.set(fmt.Sprint(i), "v")) })
		}
		wg.Wait()
		assert.LessOrEqual(t, syncs.Load(), int32(2))
	})
}

func TestAnIntervalSyncsOnceAndThenRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := simdisk.New()
		opts := options(disk)
		opts.SyncInterval = time.Second
		l, err := open(opts)
		require.NoError(t, err)
		var syncs atomic.Int32
		disk.Before = func(op simdisk.Op) error {
			if op.Name == "Sync" {
				syncs.Add(1)
			}
			return nil
		}
		l.fill(t, 0, 10)
		assert.Zero(t, syncs.Load())
		synctest.Wait()
		time.Sleep(time.Second + 1)
		for seed := range uint64(20) {
			assert.Equal(t, l.data, mustOpen(t, disk.PowerCut(rand.New(rand.NewPCG(seed, 0)))).data)
		}
		time.Sleep(time.Hour)
		assert.EqualValues(t, 1, syncs.Load())
	})
}

func diskUsage(disk *simdisk.Disk) (size int) {
	for _, data := range disk.Files() {
		size += len(data)
	}
	return size
}

func TestCompactionBoundsTheDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const keys, valueSize, slack = 20, 500, 4096
		disk := simdisk.New()
		opts := options(disk)
		opts.Slack, opts.SyncInterval, opts.BusyCalls = slack, time.Second, neverBusy
		l, err := open(opts)
		require.NoError(t, err)
		var peak atomic.Int64
		disk.Before = func(simdisk.Op) error {
			peak.Store(max(peak.Load(), int64(diskUsage(disk))))
			return nil
		}
		write := func(n, size int) {
			for i := range n {
				require.NoError(t, l.set(fmt.Sprint(i%keys), strings.Repeat("v", size)))
				synctest.Wait()
			}
		}
		write(20*keys, valueSize)
		assert.Less(t, peak.Load(), int64(3*keys*valueSize+slack))
		assert.Less(t, l.dir.Status().Snapshots, int64(keys*20/10), "compaction is too eager")

		write(2*keys, 1)
		assert.Less(t, diskUsage(disk), 2*slack, "the files are to shrink with the store")
		require.NoError(t, l.dir.Close())
	})
}

func TestAFailedCompactionBacksOffAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := simdisk.New()
		opts := options(disk)
		opts.Slack = 2048
		l, err := open(opts)
		require.NoError(t, err)
		var full atomic.Bool
		var attempts atomic.Int32
		disk.Before = func(op simdisk.Op) error {
			if full.Load() && op.Name == "Sync" && strings.HasSuffix(op.Path, ".snapshot") {
				attempts.Add(1)
				return syscall.ENOSPC
			}
			return nil
		}
		write := func() {
			for i := range 100 {
				l.fill(t, i%5, i%5+1)
				synctest.Wait()
			}
		}
		full.Store(true)
		write()
		assert.ErrorIs(t, l.dir.Status().SnapshotErr, syscall.ENOSPC)
		assert.InDelta(t, 3, attempts.Load(), 1)
		full.Store(false)
		write()
		assert.NoError(t, l.dir.Status().SnapshotErr)
		require.NoError(t, l.dir.Close())
		assert.Len(t, disk.Files(), 4)
		assert.Equal(t, l.data, mustOpen(t, disk).data)
	})
}

func TestPayloadsLargerThanEveryBuffer(t *testing.T) {
	disk := simdisk.New()
	l := mustOpen(t, disk)
	require.NoError(t, l.set("a", strings.Repeat("a", 3<<20)))
	require.NoError(t, l.dir.Snapshot())
	require.NoError(t, l.set("b", strings.Repeat("b", 3<<20)))
	l.fill(t, 0, 3)
	assert.True(t, assert.ObjectsAreEqual(l.data, mustOpen(t, disk.Kill()).data))
}

// A frame past a hole has the right checksum, offset and number to follow the one that fills the hole.
func TestADroppedTailDoesNotComeBack(t *testing.T) {
	disk := simdisk.New()
	opts := options(disk)
	opts.SyncInterval = time.Hour
	l, err := open(opts)
	require.NoError(t, err)
	require.NoError(t, l.set("a", "torn"))
	require.NoError(t, l.set("b", "dropped"))
	const name = "ember-000001.log"
	files := disk.Files()
	require.NoError(t, l.dir.Close())

	disk = simdisk.Holding(with(files, name, flipped(files[path(name)], 8*record.HeaderSize)))
	opts.FS = disk
	l, err = open(opts)
	require.NoError(t, err)
	require.NoError(t, l.set("a", "anew"))
	assert.Equal(t, map[string]string{"a": "anew"}, mustOpen(t, disk.Kill()).data)
	require.NoError(t, l.dir.Close())
}

// Replay keeps its place in a long log only roughly, and must still find all that a failed sync left unwritten.
func TestARestartAfterAFailedSyncWritesTheTailAgain(t *testing.T) {
	disk := simdisk.New()
	opts := options(disk)
	opts.SyncInterval = time.Hour
	l, err := open(opts)
	require.NoError(t, err)
	for i := range 20 {
		require.NoError(t, l.set(fmt.Sprint(i), strings.Repeat("v", 30<<10)))
		if i == 9 {
			require.NoError(t, l.dir.Log.Sync())
		}
	}
	disk.Before = func(op simdisk.Op) error {
		if op.Name == "Sync" {
			return syscall.EIO
		}
		return nil
	}
	require.ErrorIs(t, l.dir.Close(), errs.LogFailed)
	disk.Before = nil
	require.NoError(t, disk.Audit())

	require.Len(t, mustOpen(t, disk).data, 20)
	require.Len(t, mustOpen(t, disk.PowerCut(rand.New(rand.NewPCG(1, 1)))).data, 20)
}

package datadir_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/simdisk"
)

const (
	pacedKeys, pacedValue, pacedSlack = 100, 10_000, 240_000
	pacedBound                        = 3*pacedKeys*pacedValue + pacedSlack*64/24
)

// outrun writes a value after each gap, beside snapshots that are written at 100 MB a second.
// It returns the most that the disk held, and the longest that a write waited.
func outrun(t *testing.T, gap time.Duration, writes int, key func(i int) int) (peak int, stall time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		disk := simdisk.New()
		opts := options(disk)
		opts.BusyCalls = neverBusy
		opts.Slack, opts.SyncInterval = pacedSlack, time.Second
		var most atomic.Int64
		disk.Before = func(op simdisk.Op) error {
			if op.Name == "Remove" {
				most.Store(max(most.Load(), int64(diskUsage(disk))))
			}
			if strings.HasPrefix(op.Name, "Write") && strings.HasSuffix(op.Path, ".snapshot") {
				time.Sleep(50 * time.Microsecond) // a frame takes two writes
			}
			return nil
		}
		l, err := open(opts)
		require.NoError(t, err)
		value := strings.Repeat("v", pacedValue)
		for i := range writes {
			began := time.Now()
			require.NoError(t, l.set(fmt.Sprint(key(i)), value))
			stall = max(stall, time.Since(began))
			time.Sleep(gap)
		}
		require.NoError(t, l.dir.Close())
		require.Greater(t, l.dir.Status().Snapshots, int64(1))
		peak = int(most.Load())
	})
	return peak, stall
}

func TestAWriterThatOutrunsCompactionIsPaced(t *testing.T) {
	peak, stall := outrun(t, 10*time.Microsecond, 1500, func(i int) int { return i % pacedKeys })
	assert.Less(t, peak, pacedBound)
	assert.Less(t, stall, 5*time.Millisecond)
}

func TestOtherWritersNeverWait(t *testing.T) {
	_, stall := outrun(t, 500*time.Microsecond, 500, func(i int) int { return i % pacedKeys })
	assert.Zero(t, stall, "slow overwrites")
	_, stall = outrun(t, 10*time.Microsecond, 800, func(i int) int { return i })
	assert.Zero(t, stall, "a fast load of new keys")
}

package seqlock

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStampSeesWritersAndIgnoresReaders(t *testing.T) {
	var l Lock
	before := l.Stamp()
	l.RLock()
	require.True(t, l.Unwritten(before))
	require.False(t, l.TryLock())
	l.RUnlock()

	l.Lock()
	during := l.Stamp()
	require.False(t, l.Unwritten(before) || l.Unwritten(during) || l.TryRLock())
	l.Unlock()
	require.False(t, l.Unwritten(before) || l.Unwritten(during))
	require.True(t, l.Unwritten(l.Stamp()))
}

func TestWritersExcludeEveryoneAndNobodyStarves(t *testing.T) {
	var l Lock
	var plain int // the race detector watches this one
	var a, b atomic.Int64
	var wg sync.WaitGroup
	for g := range 12 {
		wg.Go(func() {
			for i := range 5000 {
				// Yielding with the lock held makes the others sleep.
				pause := func() {
					if i%16 == 0 {
						runtime.Gosched()
					}
				}
				switch g % 3 {
				case 0:
					l.Lock()
					a.Add(1)
					pause()
					b.Add(1)
					plain++
					l.Unlock()
				case 1:
					l.RLock()
					seen := plain
					pause()
					assert.EqualValues(t, seen, a.Load())
					l.RUnlock()
				default:
					stamp, first := l.Stamp(), b.Load()
					pause()
					if second := a.Load(); l.Unwritten(stamp) {
						assert.Equal(t, first, second)
					}
				}
			}
		})
	}
	wg.Wait()
	require.Equal(t, 20_000, plain)
	require.EqualValues(t, 20_000*int64(oneVersion), l.state.Load())
}

package clock

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestMillisFollowsTheWallClock(t *testing.T) {
	millis := Millis(System{})
	for end := time.Now().Add(3 * checkEvery); time.Now().Before(end); time.Sleep(100 * time.Microsecond) {
		before, got, after := time.Now().UnixMilli(), millis(), time.Now().UnixMilli()
		require.True(t, before-1 <= got && got <= after+1, "%d is not in %d..%d", got, before, after)
	}
}

func TestRememberedMillisAreNeverStale(t *testing.T) {
	if !hasTicks {
		t.Skip("this processor has no counter to go by")
	}
	f := &fast{start: time.Now()}
	f.offset.Store(f.start.UnixNano())
	r := &remembered{fast: f}
	for end := f.millis() + 50; ; {
		offset, before, got, after := f.offset.Load(), f.millis(), r.millis(), f.millis()
		if (got < before || got > after) && f.offset.Load() == offset {
			t.Fatalf("%d is not in %d..%d", got, before, after)
		}
		if after > end {
			return
		}
	}
}

func TestMillisFollowsABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		millis := Millis(System{})
		for range 100 {
			require.Equal(t, time.Now().UnixMilli(), millis())
			time.Sleep(time.Hour)
		}
	})
}

func TestMillisRecoversWhenTheWallClockWasSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fast{start: time.Now()}
		f.offset.Store(f.start.Add(-time.Hour).UnixNano())
		time.Sleep(2 * checkEvery)
		require.Equal(t, time.Now().UnixMilli(), f.millis())
	})
}

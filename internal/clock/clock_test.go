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

func TestMillisRecoversWhenTheWallClockWasSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fast{start: time.Now()}
		f.offset.Store(f.start.Add(-time.Hour).UnixNano())
		time.Sleep(2 * checkEvery)
		require.Equal(t, time.Now().UnixMilli(), f.millis())
	})
}

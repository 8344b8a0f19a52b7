package clock

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAdvanceRunsWhatIsDueInOrder(t *testing.T) {
	c, ran := Frozen(time.Unix(100, 0)), ""
	note := func(s string) func() { return func() { ran += s } }
	c.AfterFunc(3*time.Second, note("late"))
	c.AfterFunc(2*time.Second, note("b"))
	c.AfterFunc(2*time.Second, note("c"))
	c.AfterFunc(time.Second, func() {
		ran += "a"
		c.AfterFunc(0, note("d"))
	})
	stop := c.AfterFunc(time.Second, note("stopped"))
	require.True(t, stop())
	require.False(t, stop())

	c.Advance(2 * time.Second)
	require.Equal(t, "abcd", ran)
	require.Equal(t, time.Unix(102, 0), c.Now())
}

func TestTimersWaitWhileTheClockIsFrozen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start, fired := Flowing(), time.Now(), make(chan time.Time)
		c.AfterFunc(time.Minute, func() { fired <- c.Now() })
		time.Sleep(10 * time.Second)
		c.SetFrozen(true)
		time.Sleep(time.Hour)
		c.Advance(20 * time.Second)
		c.SetFrozen(false)
		require.Equal(t, time.Minute, (<-fired).Sub(start))
		require.Equal(t, time.Hour+40*time.Second, time.Since(start))
	})
}

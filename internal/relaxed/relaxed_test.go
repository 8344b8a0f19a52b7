package relaxed

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNoCountIsLostEvenOnProcessorsAddedLater(t *testing.T) {
	c := NewCounter()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 3))
	var wg sync.WaitGroup
	for range 40 {
		wg.Go(func() {
			for range 20_000 {
				c.Inc()
			}
		})
	}
	wg.Wait()
	require.EqualValues(t, 800_000, c.Load())
}

package counter

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNoCountIsLost(t *testing.T) {
	var c Counter
	var wg sync.WaitGroup
	for range 40 {
		wg.Go(func() {
			for range 1000 {
				c.Inc()
			}
		})
	}
	wg.Wait()
	require.EqualValues(t, 40_000, c.Load())
}

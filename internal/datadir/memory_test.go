package datadir_test

import (
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/datadir"
	"github.com/ember/ember/internal/vfs"
)

func TestLoadingCollectsItsGarbage(t *testing.T) {
	opts := options(vfs.OS{})
	opts.SyncInterval = time.Hour
	dir, l := t.TempDir(), newLedger()
	var err error
	l.dir, err = datadir.Open(dir, l, opts)
	require.NoError(t, err)
	value := strings.Repeat("v", 128<<10)
	for range 160 {
		require.NoError(t, l.set("k", value))
	}
	require.NoError(t, l.dir.Close())

	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	runtime.GC()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	d, err := datadir.Open(dir, newLedger(), opts)
	require.NoError(t, err)
	runtime.ReadMemStats(&after)
	require.NoError(t, d.Close())
	require.Greater(t, after.TotalAlloc, before.TotalAlloc+20<<20)
	require.Less(t, after.HeapAlloc, before.HeapAlloc+12<<20)
}

package vfs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestAWindowWritesToItsFileAndSurvivesItsLoss(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file")
	f, err := OS{}.Create(name)
	require.NoError(t, err)
	defer f.Close()
	_, err = f.WriteAt(make([]byte, 100_000), 0)
	require.NoError(t, err)

	w, err := f.Map(70_001, 29_999)
	if err != nil {
		require.ErrorIs(t, err, unix.EINVAL)
		t.Skip("this kernel is older than 5.14, and the log then makes write calls")
	}
	defer w.Close()
	_, err = w.WriteAt([]byte("tail"), 99_996)
	require.NoError(t, err)
	contents, err := os.ReadFile(name)
	require.NoError(t, err)
	require.Equal(t, append(make([]byte, 99_996), "tail"...), contents)

	require.NoError(t, os.Truncate(name, 0))
	_, err = w.WriteAt([]byte("lost"), 80_000)
	require.ErrorIs(t, err, unix.EIO)
}

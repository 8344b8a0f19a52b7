package reference

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestTranscriptsAreWhatRedisSays keeps a reply from being written by hand.
func TestTranscriptsAreWhatRedisSays(t *testing.T) {
	paths, err := filepath.Glob("../../testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			recorded, err := Record(string(text))
			require.NoError(t, err)
			require.Equal(t, recorded, string(text))
		})
	}
}

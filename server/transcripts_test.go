package server_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/rig"
	"github.com/ember/ember/internal/transcript"
)

// TestTranscripts holds Ember to the replies that were recorded from Redis, and its
// replica, log and snapshot to the contents that each case leaves.
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("../testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			file, err := transcript.Parse(string(text))
			require.NoError(t, err)
			for _, c := range file.Cases {
				t.Run(c.Name, func(t *testing.T) {
					replay(t, c, transcript.Mode{Protocol: 2}, t.TempDir())
					replay(t, c, transcript.Mode{Protocol: 3}, "")
					replay(t, c, transcript.Mode{Protocol: 2, Tiny: true}, "")
					replay(t, c, transcript.Mode{Protocol: 3, Tiny: true}, t.TempDir())
				})
			}
		})
	}
}

func replay(t *testing.T, c transcript.Case, mode transcript.Mode, dir string) {
	r, err := rig.New(dir)
	require.NoError(t, err)
	defer func() { assert.NoError(t, r.Close()) }()
	if err := c.Check(r, mode); err != nil {
		t.Fatalf("%+v:\n%v", mode, err)
	}
	copies, err := r.Copies()
	require.NoError(t, err)
	for name, keys := range copies {
		require.Equal(t, probe.Describe(copies[rig.Primary], false), probe.Describe(keys, false), "%+v: the contents %s", mode, name)
	}
}

package clients

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestNode runs the scenarios in node/, each file against servers of its own.
func TestNode(t *testing.T) {
	require.DirExists(t, "node/node_modules", "run npm ci in compat/clients/node")
	files, err := filepath.Glob("node/*.test.js")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			onBoth(t, func(t *testing.T, addr string) {
				ctx, cancel := context.WithTimeout(t.Context(), 4*patience)
				defer cancel()
				node := exec.CommandContext(ctx, "node", "--test-reporter=tap", file)
				node.Env = append(os.Environ(), "REDIS_URL=redis://"+addr)
				output, err := node.CombinedOutput()
				require.NoError(t, err, "%s", output)
				assert.Regexp(t, `(?m)^# pass [1-9]`, string(output))
			})
		})
	}
}

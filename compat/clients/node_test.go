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

// runNode runs a file of scenarios in node/ against the server at addr.
func runNode(t *testing.T, file, addr string) {
	require.DirExists(t, "node/node_modules", "run npm ci in compat/clients/node")
	ctx, cancel := context.WithTimeout(t.Context(), 4*patience)
	defer cancel()
	node := exec.CommandContext(ctx, "node", "--test-reporter=tap", filepath.Join("node", file))
	node.Env = append(os.Environ(), "REDIS_URL=redis://"+addr)
	output, err := node.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Regexp(t, `(?m)^# pass [1-9]`, string(output))
}

func TestIORedis(t *testing.T) {
	onBoth(t, func(t *testing.T, addr string) { runNode(t, "ioredis.js", addr) })
}

func TestNodeRedis(t *testing.T) {
	onBoth(t, func(t *testing.T, addr string) { runNode(t, "node-redis.js", addr) })
}

func TestBullMQ(t *testing.T) {
	onBoth(t, func(t *testing.T, addr string) { runNode(t, "bullmq.js", addr) })
}

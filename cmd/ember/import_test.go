package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const samples = "../../internal/transfer/testdata/"

// succeeds runs a command line, and returns its output.
func succeeds(t *testing.T, args ...string) string {
	t.Helper()
	status, stdout, stderr := runToEnd(t, args...)
	require.Zero(t, status, stderr)
	return stdout
}

// fails runs a command line, and returns its log.
func fails(t *testing.T, args ...string) string {
	t.Helper()
	status, _, stderr := runToEnd(t, args...)
	require.NotZero(t, status)
	return stderr
}

func TestAFileGoesInAndOut(t *testing.T) {
	dir, out := filepath.Join(t.TempDir(), "store"), filepath.Join(t.TempDir(), "out.rdb")
	assert.Contains(t, fails(t, "export", "--dir", dir, out), "holds no store")
	assert.Contains(t, fails(t, "import", "--dir", dir, samples+"foreign.rdb"), "--skip-unsupported")
	assert.NoDirExists(t, dir)

	assert.Contains(t, succeeds(t, "import", "--dir", dir, samples+"redis-7.0.rdb"), "30 keys and 1 function libraries")
	assert.Contains(t, succeeds(t, "export", "--dir", dir, out), "exported  30 keys")
	assert.Contains(t, fails(t, "import", "--dir", dir, samples+"valkey-9.1.rdb"), "--overwrite")
	succeeds(t, "import", "--dir", dir, "--overwrite", samples+"valkey-9.1.rdb")

	earlier, err := os.ReadFile(out)
	require.NoError(t, err)
	assert.Contains(t, fails(t, "export", "--dir", dir, out), "--target")
	kept, err := os.ReadFile(out)
	require.NoError(t, err)
	assert.Equal(t, earlier, kept)
	left, err := filepath.Glob(out + ".*")
	require.NoError(t, err)
	assert.Empty(t, left)

	assert.Contains(t, succeeds(t, "export", "--dir", dir, "--target", "Redis-7.4", out), "exported  32 keys")
	assert.Equal(t, "VALKEY080", succeeds(t, "export", "--dir", dir, "--target", "valkey-9", "-")[:9])
	require.NoError(t, os.WriteFile(out, []byte("my notes"), 0o600))
	assert.Contains(t, fails(t, "export", "--dir", dir, "--target", "valkey-9", out), "is not an RDB file")

	report := succeeds(t, "import", "--dir", dir, "--replace-all", "--skip-unsupported", samples+"foreign.rdb")
	assert.Contains(t, report, `skipped   db 0, key "array": an array`)
	assert.Contains(t, succeeds(t, "check", dir), "total     1 keys")
}

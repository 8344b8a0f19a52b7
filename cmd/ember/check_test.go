package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckAndSalvage(t *testing.T) {
	check := func(args ...string) (status int, output string) {
		status, stdout, stderr := runToEnd(t, append([]string{"check"}, args...)...)
		return status, stdout + stderr
	}
	dir, rescued := t.TempDir(), filepath.Join(t.TempDir(), "rescued")
	status, output := check(dir)
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "holds no Ember store")

	s, err := ember.Open(dir)
	require.NoError(t, err)
	require.NoError(t, s.Set("first", "in the snapshot"))
	require.NoError(t, s.Snapshot())
	require.NoError(t, s.Set("second", "doomed"))
	require.NoError(t, s.DB(3).SetEx("third", "after the damage", time.Hour))
	status, output = check(dir)
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "in use")
	require.NoError(t, s.Close())

	status, output = check(dir)
	assert.Zero(t, status)
	for _, want := range []string{"is sound", "closed cleanly", "2 transactions", "db 3      1 keys, 1 with a deadline", "total     3 keys"} {
		assert.Contains(t, output, want)
	}

	log := filepath.Join(dir, "ember-000002.log")
	data, err := os.ReadFile(log)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(log, bytes.Replace(data, []byte("doomed"), []byte("boomed"), 1), 0o600))
	status, output = check(dir)
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "ember-000002.log at offset 44")
	assert.Contains(t, output, "--salvage")

	status, _ = check(dir, "--salvage", dir)
	assert.Equal(t, 1, status)
	status, output = check(dir, "--salvage", rescued)
	assert.Zero(t, status)
	assert.Contains(t, output, "transaction 2 is lost")

	s, err = ember.Open(rescued)
	require.NoError(t, err)
	defer s.Close()
	n, err := s.Exists("first", "second")
	require.NoError(t, err)
	assert.Equal(t, 1, n)
	third, err := s.DB(3).Get("third")
	require.NoError(t, err)
	assert.Equal(t, "after the damage", third)
}

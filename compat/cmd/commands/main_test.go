package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestThePageIsCurrent(t *testing.T) {
	want, err := page()
	require.NoError(t, err)
	got, err := os.ReadFile("../../../docs/commands.md")
	require.NoError(t, err)
	require.Equal(t, want, string(got), "run: go -C compat run ./cmd/commands")
}

//go:build unix

package main

import (
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyADeadSocketIsReplaced(t *testing.T) {
	t.Chdir(t.TempDir()) // a socket's path must be short
	dead, err := net.ListenUnix("unix", &net.UnixAddr{Name: "socket"})
	require.NoError(t, err)
	dead.SetUnlinkOnClose(false)
	require.NoError(t, dead.Close())
	require.NoError(t, os.WriteFile("file", nil, 0o600))

	serve(t.Context(), t, "--socket=socket")
	for _, taken := range []string{"socket", "file"} {
		status, _, log := runToEnd(t, "serve", "--addr=", "--socket", taken)
		assert.Equal(t, 1, status)
		assert.Contains(t, log, "in use")
	}
	conn, err := net.Dial("unix", "socket")
	require.NoError(t, err)
	defer conn.Close()
	assert.Equal(t, "+PONG", ask(t, conn, "PING"))
}

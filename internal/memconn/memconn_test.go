package memconn

import (
	"bytes"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWritesNeverBlock(t *testing.T) {
	a, b := Pipe("a", "b")
	sent := bytes.Repeat([]byte("0123456789"), 300_000)
	_, err := a.Write(sent)
	require.NoError(t, err)
	assert.Equal(t, len(sent), a.Unread())
	require.NoError(t, a.Close())

	got, err := io.ReadAll(b)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(sent, got))
	_, err = b.Write(sent)
	assert.ErrorIs(t, err, io.ErrClosedPipe)
}

func TestAbortDiscards(t *testing.T) {
	a, b := Pipe("a", "b")
	_, _ = a.Write([]byte("lost"))
	a.Abort()
	got, err := io.ReadAll(b)
	require.NoError(t, err)
	assert.Empty(t, got)
}

func TestDeadlines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := Pipe("a", "b")
		start, buf := time.Now(), make([]byte, 1)
		require.NoError(t, a.SetDeadline(start.Add(time.Hour)))
		time.AfterFunc(time.Second, func() { _ = a.SetDeadline(start.Add(time.Minute)) })

		_, err := a.Read(buf)
		var timeout net.Error
		require.ErrorAs(t, err, &timeout)
		assert.True(t, timeout.Timeout())
		assert.Equal(t, time.Minute, time.Since(start))
		_, err = a.Write(buf)
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)

		require.NoError(t, a.SetDeadline(time.Time{}))
		time.AfterFunc(time.Hour, func() { _, _ = b.Write([]byte("x")) })
		_, err = a.Read(buf)
		require.NoError(t, err)
		assert.Equal(t, "x", string(buf))

		time.AfterFunc(time.Hour, func() { _ = a.Close() })
		_, err = a.Read(buf)
		assert.ErrorIs(t, err, net.ErrClosed)
	})
}

//go:build unix

package socket

import (
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

func pair(t *testing.T) (ours *Socket, conn, theirs net.Conn) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer l.Close()
	theirs, err = net.Dial("tcp", l.Addr().String())
	require.NoError(t, err)
	conn, err = l.Accept()
	require.NoError(t, err)
	lull := new(Lull)
	t.Cleanup(func() { _, _ = conn.Close(), theirs.Close(); lull.Stop() })
	return Of(conn, lull), conn, theirs
}

func TestReadsEndAsAConnectionsDo(t *testing.T) {
	s, conn, theirs := pair(t)
	require.False(t, s.Readable())
	_, err := theirs.Write([]byte("hello"))
	require.NoError(t, err)
	require.NoError(t, theirs.Close())
	got, err := io.ReadAll(s)
	require.NoError(t, err)
	require.Equal(t, "hello", string(got))

	require.NoError(t, conn.Close())
	_, err = s.Read(make([]byte, 1))
	require.ErrorIs(t, err, net.ErrClosed)
	require.Zero(t, s.Offer([]byte("late")))
}

func TestOfferNeverWaits(t *testing.T) {
	s, conn, theirs := pair(t)
	sent, chunk := 0, make([]byte, 100_000)
	for n := 1; n > 0; sent += n {
		n = s.Offer(chunk)
	}
	require.NoError(t, conn.Close())
	got, err := io.Copy(io.Discard, theirs)
	require.NoError(t, err)
	require.Positive(t, sent)
	require.EqualValues(t, sent, got)
}

func TestAWrappedConnectionHasNoSocket(t *testing.T) {
	_, conn, _ := pair(t)
	require.Nil(t, Of(struct{ net.Conn }{conn}, new(Lull)))
}

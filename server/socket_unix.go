//go:build unix

package server

import (
	"net"
	"syscall"
)

// nonBlockingWriter returns a function that writes what conn takes without waiting and returns how much that was. It
// returns nil unless conn is a bare socket: TLS, or any other wrapper, must see what is written.
func nonBlockingWriter(conn net.Conn) func([]byte) int {
	var socket syscall.Conn
	switch conn := conn.(type) {
	case *net.TCPConn:
		socket = conn
	case *net.UnixConn:
		socket = conn
	default:
		return nil
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil
	}

	var (
		pending []byte
		written int
	)
	write := func(fd uintptr) (done bool) {
		written, _ = syscall.Write(int(fd), pending)
		return true
	}
	return func(b []byte) int {
		pending, written = b, 0
		_ = raw.Write(write) // an error comes again when the rest is written
		pending = nil
		return max(written, 0)
	}
}

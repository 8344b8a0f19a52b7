//go:build unix

package server

import (
	"net"
	"syscall"
)

// bareSocket returns conn's socket, or nil unless conn is nothing more: TLS, or any other wrapper, must see the bytes.
func bareSocket(conn net.Conn) (raw syscall.RawConn) {
	switch conn := conn.(type) {
	case *net.TCPConn:
		raw, _ = conn.SyscallConn() // nil on an error
	case *net.UnixConn:
		raw, _ = conn.SyscallConn()
	}
	return raw
}

// readable reports whether bytes are known to be waiting on conn.
func readable(conn net.Conn) bool {
	var n int
	if raw := bareSocket(conn); raw != nil {
		_ = raw.Read(func(fd uintptr) (done bool) { // after an error, none are
			n, _, _ = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
			return true
		})
	}
	return n > 0
}

// nonBlockingWriter returns a function that writes what conn takes without waiting and returns how much that was, or
// nil if conn cannot do that.
func nonBlockingWriter(conn net.Conn) func([]byte) int {
	raw := bareSocket(conn)
	if raw == nil {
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

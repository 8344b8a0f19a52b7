//go:build unix

package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// A Socket has one reader and one writer at a time.
type Socket struct {
	raw     syscall.RawConn
	in, out transfer
}

// A transfer holds the arguments and results of a call, so that its function is made only once.
type transfer struct {
	buf []byte
	n   int
	err error
	try func(fd uintptr) (done bool)
}

// Of returns the socket of conn, or nil unless conn is nothing more: TLS, or any other wrapper, must see the bytes.
func Of(conn net.Conn, lull *Lull) *Socket {
	s := new(Socket)
	switch conn := conn.(type) {
	case *net.TCPConn:
		s.raw, _ = conn.SyscallConn() // nil on an error
	case *net.UnixConn:
		s.raw, _ = conn.SyscallConn()
	}
	if s.raw == nil {
		return nil
	}
	in, out := &s.in, &s.out
	in.try = func(fd uintptr) bool {
		for in.err = syscall.EINTR; errors.Is(in.err, syscall.EINTR); {
			in.n, in.err = lull.read(int(fd), in.buf)
		}
		return !errors.Is(in.err, syscall.EAGAIN)
	}
	out.try = func(fd uintptr) bool {
		out.n, out.err = lull.write(int(fd), out.buf)
		return true
	}
	return s
}

// Read is the connection's Read, into a buffer that is not empty.
func (s *Socket) Read(b []byte) (int, error) {
	s.in.buf = b
	err := s.raw.Read(s.in.try)
	switch s.in.buf = nil; {
	case err != nil:
		return 0, err
	case s.in.err != nil:
		return 0, os.NewSyscallError("read", s.in.err)
	case s.in.n == 0:
		return 0, io.EOF
	}
	return s.in.n, nil
}

// Offer writes what the socket takes without waiting, and returns how much that was. An error comes again when the rest is written.
func (s *Socket) Offer(b []byte) int {
	s.out.buf = b
	err := s.raw.Write(s.out.try)
	if s.out.buf = nil; err != nil || s.out.err != nil {
		return 0
	}
	return s.out.n
}

// Readable reports whether bytes are known to be waiting.
func (s *Socket) Readable() bool {
	var n int
	_ = s.raw.Read(func(fd uintptr) (done bool) { // after an error, none are
		n, _, _ = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		return true
	})
	return n > 0
}

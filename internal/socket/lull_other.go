//go:build unix && (!linux || race)

package socket

import "syscall"

// A Lull makes ordinary calls here. Only Linux promises raw ones, and the race detector learns from ordinary ones what came first.
type Lull struct{}

// Stop does nothing.
func (*Lull) Stop() {}

func (*Lull) read(fd int, b []byte) (int, error)  { return syscall.Read(fd, b) }
func (*Lull) write(fd int, b []byte) (int, error) { return syscall.Write(fd, b) }

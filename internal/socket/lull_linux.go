//go:build !race

package socket

import (
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Lull lets sockets make their calls without telling the runtime. The zero value is ready.
//
// The runtime's monitor thread sleeps whenever the program is idle, and an ordinary system call wakes it.
// Between the requests of clients that wait for each reply, that took a quarter of all the time, and
// for nothing: these calls never block. But the monitor also preempts a long command and polls the
// network meanwhile, so it must not sleep on. It never sleeps past a timer, so a lull lasts only while one is pending.
type Lull struct {
	on    atomic.Bool
	mu    sync.Mutex
	timer *time.Timer
}

const (
	// lullTime is the longest that the monitor may overlook a long command. At 10 ms, waking it cost half of the gain.
	lullTime = 50 * time.Millisecond
	// largestCall bounds how long a call that cannot be preempted copies.
	largestCall = 256 << 10
)

// allows reports whether a lull is on. If not it begins one, and the caller's ordinary call makes the monitor see the timer.
func (l *Lull) allows(size int) bool {
	if l.on.Load() {
		return size <= largestCall
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.on.Swap(true) {
		return false
	}
	if l.timer == nil {
		l.timer = time.AfterFunc(lullTime, func() { l.on.Store(false) })
	} else {
		l.timer.Reset(lullTime)
	}
	return false
}

// Stop cancels the timer, once the sockets are closed.
func (l *Lull) Stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil {
		l.timer.Stop()
	}
}

func (l *Lull) read(fd int, b []byte) (int, error) {
	if !l.allows(len(b)) {
		return syscall.Read(fd, b)
	}
	return call(unix.SYS_RECVFROM, fd, b, 0)
}

func (l *Lull) write(fd int, b []byte) (int, error) {
	if !l.allows(len(b)) {
		return syscall.Write(fd, b)
	}
	return call(unix.SYS_SENDTO, fd, b, unix.MSG_NOSIGNAL)
}

func call(number uintptr, fd int, b []byte, flags uintptr) (int, error) {
	n, _, errno := syscall.RawSyscall6(number, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)), flags|unix.MSG_DONTWAIT, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

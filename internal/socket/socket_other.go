//go:build !unix

package socket

import (
	"errors"
	"net"
)

// A Socket is not to be had on this system.
type Socket struct{}

// Of returns nil.
func Of(net.Conn, *Lull) *Socket { return nil }

// Read reads nothing.
func (*Socket) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

// Offer writes nothing.
func (*Socket) Offer([]byte) int { return 0 }

// Readable reports false.
func (*Socket) Readable() bool { return false }

// A Lull has nothing to do on this system.
type Lull struct{}

// Stop does nothing.
func (*Lull) Stop() {}

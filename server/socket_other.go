//go:build !unix

package server

import "net"

// nonBlockingWriter returns nil: these systems have no such write, so all output is queued.
func nonBlockingWriter(net.Conn) func([]byte) int { return nil }

// readable reports false: these systems cannot tell without waiting.
func readable(net.Conn) bool { return false }

// Package socket reads and writes a connection's own descriptor, for what net.Conn does not offer:
// a write that never waits, a look at whether a read would, and both without waking the runtime's monitor.
package socket

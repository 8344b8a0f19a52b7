package server

import (
	"context"
	"net"
	"slices"
	"time"

	"github.com/ember/ember/internal/resp"
)

// A migrationTarget is a connection to another server. A client keeps it, since tools move keys one call at a time.
type migrationTarget struct {
	conn    net.Conn
	replies *resp.Reader
	timeout time.Duration
	unsent  []byte
	failure error // once set, the connection is closed
	unwatch func() bool
}

// maxTargets is how many connections a client keeps.
const maxTargets = 16

// connectFor returns a connection that has authenticated and selected the database.
func (c *client) connectFor(m *migration) (*migrationTarget, error) {
	if c.server.dialOut == nil {
		return nil, errNoDialer
	}
	if kept := c.targets[m.addr]; kept != nil {
		if err := kept.greet(m); kept.failure == nil { // or else the other end has dropped it
			return kept, err
		}
	}
	if c.targets == nil || len(c.targets) == maxTargets {
		for _, kept := range c.targets {
			kept.close()
		}
		c.targets = make(map[string]*migrationTarget)
	}
	ctx, cancel := context.WithTimeout(c.ctx, m.timeout)
	defer cancel()
	conn, err := c.server.dialOut(ctx, "tcp", m.addr)
	if err != nil {
		c.server.log.Warn("MIGRATE cannot connect", "error", err)
		return nil, errConnecting
	}
	t := &migrationTarget{conn: conn, replies: resp.NewReader(conn), unwatch: context.AfterFunc(c.ctx, func() { _ = conn.Close() })}
	c.targets[m.addr] = t
	return t, t.greet(m)
}

// greet waits for each reply, so that no key goes to the wrong database.
func (t *migrationTarget) greet(m *migration) error {
	t.timeout = m.timeout
	for _, args := range m.preamble {
		t.send(args)
		if err := t.receive(); err != nil {
			return err
		}
	}
	return nil
}

// migrateChunk is how much is written within one timeout.
const migrateChunk = 64 << 10

func (t *migrationTarget) send(args []string) {
	if t.unsent = resp.AppendCommand(t.unsent, args...); len(t.unsent) >= migrateChunk {
		t.flush()
	}
}

func (t *migrationTarget) flush() {
	for chunk := range slices.Chunk(t.unsent, migrateChunk) {
		if t.failure != nil {
			break
		}
		_ = t.conn.SetWriteDeadline(time.Now().Add(t.timeout)) // if that fails, so does the write
		if _, err := t.conn.Write(chunk); err != nil {
			t.fail(errWriting)
		}
	}
	t.unsent = nil
}

// receive returns nil if the next reply is OK.
func (t *migrationTarget) receive() error {
	if t.flush(); t.failure != nil {
		return t.failure
	}
	_ = t.conn.SetReadDeadline(time.Now().Add(t.timeout)) // if that fails, so does the read
	switch reply, err := t.replies.Read(); {
	case err == nil && reply.Kind == resp.Error:
		return refusal("ERR Target instance replied with error: " + reply.Str)
	case err != nil || reply.Kind != resp.Status || reply.Str != "OK":
		t.fail(errReading)
	}
	return t.failure
}

func (t *migrationTarget) fail(err error) {
	t.failure = err
	t.unwatch()
	_ = t.conn.Close() // there is nothing to flush
}

func (t *migrationTarget) close() { t.fail(errConnecting) }

package server

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/internal/seam"
)

const (
	migrated = keyRW | keyAccess | keyDelete
	// migrateOptionsAt is where the options of MIGRATE start.
	migrateOptionsAt = 6

	errConnecting refusal = "IOERR error or timeout connecting to the client"
	errWriting    refusal = "IOERR error or timeout writing to target instance"
	errReading    refusal = "IOERR error or timeout reading to target instance"
)

// migrateKeysAt returns where the option KEYS is, or 0. A password may be that word too.
func migrateKeysAt(args []string) int {
	for i := migrateOptionsAt; i < len(args); i++ {
		switch {
		case isWord(args[i], "KEYS"):
			return i
		case isWord(args[i], "AUTH"):
			i++
		case isWord(args[i], "AUTH2"):
			i += 2
		}
	}
	return 0
}

func migrateKeys(args []string) (refs []keyRef) {
	keysAt := migrateKeysAt(args)
	if keysAt == 0 {
		return []keyRef{{3, migrated}}
	}
	for i := keysAt + 1; i < len(args) && args[3] == ""; i++ {
		refs = append(refs, keyRef{i, migrated})
	}
	return refs
}

func migrateSecret(args []string, i int) bool {
	return i > migrateOptionsAt && (isWord(args[i-1], "AUTH") || isWord(args[i-1], "AUTH2") || isWord(args[i-2], "AUTH2"))
}

// A migration is a parsed MIGRATE.
type migration struct {
	addr          string
	keys          []string
	keep, replace bool
	timeout       time.Duration // for each step, not for the whole
	preamble      [][]string    // AUTH and SELECT
}

func parseMigration(a *arguments) (m migration, err error) {
	m.addr, m.keys = net.JoinHostPort(a.next(), a.next()), a.take(1)
	for a.at = migrateOptionsAt; a.more(); {
		switch a.option() {
		case "COPY":
			m.keep = true
		case "REPLACE":
			m.replace = true
		case "AUTH":
			m.preamble = [][]string{{"AUTH", a.next()}}
		case "AUTH2":
			m.preamble = [][]string{{"AUTH", a.next(), a.next()}}
		case "KEYS":
			if m.keys[0] != "" {
				a.fail(refusal("ERR When using MIGRATE KEYS option, the key argument must be set to the empty string"))
			}
			m.keys = a.rest()
		default:
			a.fail(errSyntax)
		}
	}
	a.at = 4
	db, millis := a.int64(), a.int64()
	m.preamble = append(m.preamble, []string{"SELECT", strconv.FormatInt(db, 10)})
	m.timeout = cmp.Or(time.Duration(min(max(millis, 0), 1<<40))*time.Millisecond, time.Second)
	return m, a.err
}

func cmdMigrate(c *call) error {
	m, err := parseMigration(&c.args)
	if err != nil {
		return err
	}
	// This is a write, so that a store that could not delete the keys refuses before it sends them.
	found := false
	err = c.scope().Keys(m.keys...).Write(func(e *engine.Edit) error {
		found = slices.ContainsFunc(m.keys, func(key string) bool { return e.Quiet().Entry(key) != nil })
		return nil
	})
	if err != nil {
		return err
	}
	if !found {
		c.reply.Status("NOKEY")
		return nil
	}
	target, err := c.client.connectFor(&m)
	if err != nil {
		return err
	}
	if c.inTransaction() {
		return c.reply.ok(m.run(c.scope(), target))
	}
	// The keys stay locked until the target has answered, so that no write to one is lost.
	return c.reply.ok(c.scope().Transact(engine.TxOptions{Limited: true, Keys: m.keys}, func(scope engine.Scope) error {
		return m.run(scope, target)
	}))
}

// migrateBatch is the most commands that are sent before their replies are read.
const migrateBatch = 256

// run sends the keys, deletes those that the target took, and returns its first refusal.
func (m *migration) run(scope engine.Scope, target *migrationTarget) (refused error) {
	var db ember.Commands
	seam.Bind(&db, scope)
	for keys := range slices.Chunk(m.keys, migrateBatch) {
		var sent, taken []string
		for _, key := range keys {
			restore, err := m.restore(db, key, scope.Now())
			if errors.Is(err, ember.ErrNotFound) {
				continue
			}
			if err != nil {
				target.close()
				return err
			}
			sent = append(sent, key)
			target.send(restore)
		}
		for _, key := range sent {
			if err := target.receive(); err != nil {
				refused = cmp.Or(refused, err)
			} else if !m.keep {
				taken = append(taken, key)
			}
		}
		if len(taken) > 0 {
			if _, err := db.Del(taken...); err != nil {
				return err
			}
		}
		if target.failure != nil {
			break
		}
	}
	return refused
}

// restore returns the command that creates key on the target. Its TTL is relative, as the clocks may differ.
func (m *migration) restore(db ember.Commands, key string, now int64) ([]string, error) {
	payload, err := db.Dump(key)
	if err != nil {
		return nil, err
	}
	deadline, err := db.ExpireTime(key)
	args := []string{"RESTORE", key, "0", payload}
	if !deadline.IsZero() {
		args[2] = strconv.FormatInt(max(deadline.UnixMilli()-now, 1), 10)
	}
	if m.replace {
		args = append(args, "REPLACE")
	}
	return args, err
}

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

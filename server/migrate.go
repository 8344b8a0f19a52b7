package server

import (
	"cmp"
	"errors"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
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

package embertest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/internal/seam"
)

// Contents returns all the data as the commands that would make it, for a golden file or
// a failure message. Function libraries, databases, keys, fields and the members of sets are in sorted order,
// and [Fake.Load] reads the text back. TTLs are exact while the clock is frozen, and
// otherwise rounded up to a second. Of a stream it gives the entries, the last ID, and
// each group with its consumers and their pending entries, but no idle times.
func (f *Fake) Contents() string {
	f.tb.Helper()
	now, frozen := f.clock.Read()
	// Reading a fork leaves the store's statistics and eviction order alone.
	fork, err := f.Fork(ember.WithClock(ember.NewManualClock(now)))
	if err != nil {
		f.tb.Fatalf("embertest: %v", err)
	}
	defer fork.Close()
	d := dump{exact: frozen}
	err = d.libraries(fork)
	for db := 0; db < keyspace.Databases && err == nil; db++ {
		err = d.database(db, fork.DB(db).Commands)
	}
	if err != nil {
		f.tb.Fatalf("embertest: %v", err)
	}
	return d.text.String()
}

type dump struct {
	text  strings.Builder
	exact bool
}

func (d *dump) libraries(store *ember.Store) error {
	return seam.ScopeOf(store).Keys().Read(func(v engine.View) error {
		for _, library := range v.Libraries() {
			d.line("FUNCTION", "LOAD", library.Source)
		}
		return nil
	})
}

func (d *dump) database(n int, db ember.Commands) error {
	keys, err := db.Keys("*")
	if err != nil {
		return err
	}
	if n > 0 && len(keys) > 0 {
		d.line("SELECT", strconv.Itoa(n))
	}
	slices.Sort(keys)
	for _, key := range keys {
		if err := d.value(db, key); err != nil {
			return err
		}
		ttl, err := db.TTL(key)
		if err != nil {
			return err
		}
		d.expire("", key, ttl)
	}
	return nil
}

func (d *dump) value(db ember.Commands, key string) error {
	kind, err := db.Type(key)
	if err != nil {
		return err
	}
	switch kind {
	case ember.TypeString:
		value, err := db.Get(key)
		d.line("SET", key, value)
		return err
	case ember.TypeList:
		values, err := db.LRange(key, 0, -1)
		d.line("RPUSH", key, values...)
		return err
	case ember.TypeSet:
		members, err := db.SMembers(key)
		slices.Sort(members)
		d.line("SADD", key, members...)
		return err
	case ember.TypeZSet:
		members, err := db.ZRange(key, ember.ByRank(0, -1))
		var args []string
		for _, z := range members {
			args = append(args, string(number.AppendFloat(nil, z.Score)), z.Member)
		}
		d.line("ZADD", key, args...)
		return err
	case ember.TypeHash:
		return d.hash(db, key)
	case ember.TypeStream:
		return d.stream(db, key)
	}
	return fmt.Errorf("cannot list the %s at %q", kind, key)
}

func (d *dump) hash(db ember.Commands, key string) error {
	values, err := db.HGetAll(key)
	if err != nil {
		return err
	}
	fields := slices.Sorted(maps.Keys(values))
	var args []string
	for _, field := range fields {
		args = append(args, field, values[field])
	}
	d.line("HSET", key, args...)
	ttls, err := db.HTTL(key, fields...)
	for i, ttl := range ttls {
		d.expire("H", key, ttl.Value, "FIELDS", "1", fields[i])
	}
	return err
}

func (d *dump) stream(db ember.Commands, key string) error {
	info, err := db.XInfoStreamFull(key, 0)
	var last ember.StreamID
	for _, entry := range info.Entries {
		last = entry.ID
		d.line("XADD", key, append([]string{last.String()}, entry.Fields...)...)
	}
	if len(info.Entries) == 0 {
		// No command makes an empty stream, but this one leaves one.
		d.line("XADD", key, "MAXLEN", "0", "0-1", "", "")
		last.Seq = 1
	}
	if last != info.LastID {
		d.line("XSETID", key, info.LastID.String())
	}
	for _, group := range info.Groups {
		d.line("XGROUP", "CREATE", key, group.Name, group.LastDeliveredID.String())
		for _, consumer := range group.Consumers {
			d.line("XGROUP", "CREATECONSUMER", key, group.Name, consumer.Name)
		}
		for _, p := range group.PendingEntries {
			if count := strconv.FormatInt(p.Deliveries, 10); p.Released {
				d.line("XNACK", key, group.Name, "FAIL", "IDS", "1", p.ID.String(), "RETRYCOUNT", count, "FORCE")
			} else {
				d.line("XCLAIM", key, group.Name, p.Consumer, "0", p.ID.String(), "RETRYCOUNT", count, "FORCE")
			}
		}
	}
	return err
}

// expire writes the command that gives a TTL, if there is one, to a key or with the prefix H to a field.
func (d *dump) expire(prefix, key string, ttl time.Duration, rest ...string) {
	if ttl == ember.NoExpiry {
		return
	}
	ms := max(1, ttl.Milliseconds()) // a TTL of 0 would delete what is still there
	name, amount := "EXPIRE", (ms+999)/1000
	if d.exact && ms%1000 != 0 {
		name, amount = "PEXPIRE", ms
	}
	d.line(prefix+name, key, append([]string{strconv.FormatInt(amount, 10)}, rest...)...)
}

func (d *dump) line(name, first string, rest ...string) {
	d.text.WriteString(spell(append([]string{name, first}, rest...)) + "\n")
}

// spell writes a command as it is typed into redis-cli. Unlike resp.Join, it leaves the
// letters of every language readable.
func spell(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = resp.Join(arg); words[i] == arg || !utf8.ValidString(arg) {
			continue
		}
		b := []byte{'"'}
		for _, r := range arg {
			if r >= utf8.RuneSelf && strconv.IsPrint(r) {
				b = utf8.AppendRune(b, r)
			} else {
				quoted := resp.AppendQuoted(nil, string(r))
				b = append(b, quoted[1:len(quoted)-1]...)
			}
		}
		words[i] = string(append(b, '"'))
	}
	return strings.Join(words, " ")
}

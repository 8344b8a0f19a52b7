package server

import (
	"slices"
	"strings"
	"time"

	"github.com/ember/ember/internal/acl"
)

// deniedLogin stands beside the reasons for which a request is denied.
const deniedLogin = acl.DeniedChannel + 1

var denialReasons = [...]string{acl.DeniedCommand: "command", acl.DeniedKey: "key", acl.DeniedChannel: "channel", deniedLogin: "auth"}

const (
	// A denial is counted in an entry for the same thing, if that is among the newest few and was updated lately.
	groupedEntries = 10
	groupedWithin  = time.Minute

	// maxLogged is how much of a key, channel or name an entry keeps.
	maxLogged = 1024
)

// A denial is something that a user's rules did not allow.
type denial struct {
	reason                acl.Reason
	context, object, user string
}

// A denialLog is what ACL LOG shows.
type denialLog struct {
	entries []denialEntry // oldest first
	nextID  int64
}

type denialEntry struct {
	denial
	id, count        int64
	client           string
	created, updated time.Time
}

func (c *client) logDenial(d denial) {
	keep := func(s string) string { return strings.Clone(s[:min(len(s), maxLogged)]) }
	d.object, d.user = keep(d.object), keep(d.user)
	s := c.server
	line := keep(strings.TrimSuffix(string(clientView{c, c.state}.appendLine(nil)), "\n"))
	now := s.engine.Clock().Now()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.denied[d.reason]++
	log := &s.denials
	entry := denialEntry{denial: d, id: log.nextID, created: now}
	for i := len(log.entries) - 1; i >= max(0, len(log.entries)-groupedEntries); i-- {
		if old := log.entries[i]; old.denial == d && now.Sub(old.updated) <= groupedWithin {
			entry, log.entries = old, slices.Delete(log.entries, i, i+1)
			break
		}
	}
	log.nextID = max(log.nextID, entry.id+1)
	entry.count, entry.client, entry.updated = entry.count+1, line, now
	log.entries = append(log.entries, entry)
	log.entries = log.entries[max(0, int64(len(log.entries))-s.config.Load().denialEntries):]
}

func cmdACLLog(c *call) error {
	count, reset := 10, false
	switch {
	case c.args.left() > 1:
		return c.subcommandSyntax()
	case c.args.accept("RESET"):
		reset = true
	case c.args.more():
		if count = c.args.int(); c.args.err != nil {
			return c.args.err
		}
	}
	s, r := c.server, &c.reply
	now := s.engine.Clock().Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if reset {
		s.denials.entries = nil
		return r.ok(nil)
	}
	entries := s.denials.entries
	entries = entries[len(entries)-min(max(count, 0), len(entries)):]
	r.Array(len(entries))
	for _, e := range slices.Backward(entries) {
		r.Map(10)
		r.intField("count", e.count)
		r.field("reason", denialReasons[e.reason])
		r.field("context", e.context)
		r.field("object", e.object)
		r.field("username", e.user)
		r.Bulk("age-seconds")
		r.Double(float64(now.Sub(e.updated).Milliseconds()) / 1000)
		r.field("client-info", e.client)
		r.intField("entry-id", e.id)
		r.intField("timestamp-created", e.created.UnixMilli())
		r.intField("timestamp-last-updated", e.updated.UnixMilli())
	}
	return nil
}

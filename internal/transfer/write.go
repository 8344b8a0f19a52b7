package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ember/ember/internal/bitmap"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/hash"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/quicklist"
	"github.com/ember/ember/internal/rdb"
	"github.com/ember/ember/internal/stream"
	"github.com/ember/ember/internal/zset"
)

// WriteOptions say how a file is written.
type WriteOptions struct {
	// Target is the version of the format, by default rdb.Portable.
	Target rdb.Version
	Aux    map[string]string
	// Now is the Unix time in milliseconds by which keys and fields are left out as expired. With 0 none is.
	Now int64
	// Defer returns as commands what the target cannot hold, which is otherwise an error that matches errors.ErrUnsupported.
	Defer    bool
	Progress Progress
}

// A Command is one to run in a database once the file is loaded.
type Command struct {
	DB   int
	Args []string
}

// Written describes a file.
type Written struct {
	Keys  int
	Bytes int64
	// Commands give fields their deadlines (HPEXPIREAT), and streams what only Redis 8.8 knows (XNACK, XCFGSET, XIDMPRECORD).
	Commands []Command
	// Coarse counts the streams of which the target cannot hold a mere statistic: a consumer's active time, or the totals of tokens.
	Coarse int
}

type writer struct {
	*rdb.Writer
	options WriteOptions
	result  Written
	db      int
	key     string
}

// Write writes an image as a file. After an error, what it has written is not one.
func Write(to io.Writer, im *engine.Image, o WriteOptions) (Written, error) {
	w := writer{Writer: rdb.NewWriter(to, cmp.Or(o.Target, rdb.Portable)), options: o}
	for _, name := range slices.Sorted(maps.Keys(o.Aux)) {
		w.Aux(name, o.Aux[name])
	}
	for _, library := range im.Libraries() {
		w.Library(library.Source)
	}
	for w.db = range keyspace.Databases {
		if err := w.database(im); err != nil {
			return Written{}, err
		}
	}
	if err := w.Close(); err != nil {
		return Written{}, err
	}
	w.result.Bytes = w.Offset()
	return w.result, nil
}

func (w *writer) database(im *engine.Image) error {
	keys, timed := im.Len(w.db)
	if keys == 0 {
		return nil
	}
	w.Select(w.db, keys, timed)
	reported := w.Offset()
	for entry := range im.Entries(w.db) {
		if expired(entry, w.options.Now) {
			continue
		}
		w.key = entry.Key()
		w.Key(w.key, entry.Deadline())
		if err := cmp.Or(w.value(entry), w.Err()); err != nil {
			return err
		}
		if w.result.Keys++; w.options.Progress != nil && w.Offset()-reported >= progressBytes {
			reported = w.Offset()
			w.options.Progress(w.result.Keys, reported)
		}
	}
	return nil
}

func expired(entry *keyspace.Entry, now int64) bool {
	return passed(entry.Deadline(), now) ||
		entry.Kind() == keyspace.Hash && passed(engine.ContentOf(entry).Hash.LastDeadline(), now)
}

// Encode returns the payload of DUMP for an entry that is alive at now, in the oldest version that holds all of it.
func Encode(entry *keyspace.Entry, now int64) (string, error) {
	version := rdb.Portable
	if c := engine.ContentOf(entry); c.Stream != nil {
		version = exactVersion(c.Stream)
	} else if _, earliest := liveFields(c.Hash, now); earliest != 0 {
		version = rdb.Redis74
	}
	payload, err := encode(entry, now, version)
	if errors.Is(err, errors.ErrUnsupported) { // a stream with a string of a disputed length
		return encode(entry, now, rdb.Redis88)
	}
	return payload, err
}

func encode(entry *keyspace.Entry, now int64, version rdb.Version) (string, error) {
	var payload strings.Builder
	w := writer{Writer: rdb.NewPayloadWriter(&payload, version), options: WriteOptions{Now: now}}
	err := cmp.Or(w.value(entry), w.Close())
	return payload.String(), err
}

func (w *writer) value(entry *keyspace.Entry) error {
	if entry.IsInline() {
		w.String(entry.Inline())
		return nil
	}
	switch c := engine.ContentOf(entry); {
	case c.List != nil:
		w.List(c.List.Len())
		for _, element := range c.List.From(quicklist.Front) {
			w.Item(element)
		}
	case c.Set != nil:
		w.Set(c.Set.Len())
		for member := range c.Set.All() {
			w.Item(member)
		}
	case c.ZSet != nil:
		w.ZSet(c.ZSet.Len())
		for member, score := range c.ZSet.Walk(zset.Span{To: c.ZSet.Len()}, true) {
			w.Scored(member, score)
		}
	case c.Hash != nil:
		return w.hash(c.Hash)
	case c.Stream != nil:
		return w.stream(c.Stream)
	default:
		source, err := engine.SourceOf(entry)
		w.longString(source)
		return err
	}
	return nil
}

func (w *writer) longString(s bitmap.Source) {
	const piece = 64 << 10 // so that a sparse bitmap is never spelled out whole
	if s.Len() <= piece {
		w.String(s.View())
		return
	}
	w.LongString(s.Len())
	for at := 0; at < s.Len(); at += piece {
		w.Bytes(s.Slice(at, min(at+piece, s.Len())))
	}
}

// liveFields returns how many fields are not due by now, and the least of their deadlines or 0.
func liveFields(h *hash.Hash, now int64) (n int, earliest int64) {
	if n = h.Len(); h.NextDeadline() == 0 {
		return n, 0
	}
	for _, deadline := range h.Deadlines() {
		if !passed(deadline, now) {
			return n, deadline
		}
		n--
	}
	return n, 0
}

func (w *writer) hash(h *hash.Hash) error {
	n, earliest := liveFields(h, w.options.Now)
	if earliest != 0 && !w.Version().HoldsFieldDeadlines() {
		if !w.options.Defer {
			return w.refuse("fields with a TTL, which Redis and Valkey store differently: name the target, redis-7.4, redis-8.8 or valkey-9")
		}
		w.deferDeadlines(h)
		earliest = 0
	}
	w.Hash(n, earliest)
	timed := h.NextDeadline() != 0
	for field, value := range h.All() {
		var deadline int64
		if timed {
			deadline = h.Deadline(field)
		}
		if !passed(deadline, w.options.Now) {
			w.Field(field, value, deadline)
		}
	}
	return nil
}

func (w *writer) refuse(what string) error {
	return fmt.Errorf("%w: key %.200q of database %d has %s", errors.ErrUnsupported, w.key, w.db, what)
}

func (w *writer) later(name string, args ...string) {
	w.result.Commands = append(w.result.Commands, Command{w.db, append([]string{name, w.key}, args...)})
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

func (w *writer) deferDeadlines(h *hash.Hash) {
	for field, deadline := range h.Deadlines() {
		if !passed(deadline, w.options.Now) {
			w.later("HPEXPIREAT", decimal(deadline), "FIELDS", "1", strings.Clone(field))
		}
	}
}

// needsWhole reports whether a stream would behave differently without what only Redis 8.8 stores.
func needsWhole(s *stream.Stream) bool {
	for g := range s.Groups() {
		if _, released := g.PendingCount(); released > 0 {
			return true
		}
	}
	_, tokens := s.Tracked()
	return tokens > 0 || s.Retention() != stream.DefaultRetention()
}

// hasActiveTimes reports whether some consumer's differs from its seen time, which is what a loader assumes.
func hasActiveTimes(s *stream.Stream) bool {
	for g := range s.Groups() {
		for c := range g.Consumers() {
			if c.Active != c.Seen {
				return true
			}
		}
	}
	return false
}

func hasTotals(s *stream.Stream) bool { return s.TokenCounts() != stream.TokenCounts{} }

func exactVersion(s *stream.Stream) rdb.Version {
	switch {
	case needsWhole(s) || hasTotals(s):
		return rdb.Redis88
	case hasActiveTimes(s):
		return rdb.Redis72
	}
	return rdb.Portable
}

func (w *writer) stream(s *stream.Stream) error {
	v := w.Version()
	if !v.HoldsWholeStreams() && needsWhole(s) {
		if !w.options.Defer {
			return w.refuse("idempotent producers or entries released by XNACK, which only the target redis-8.8 holds")
		}
		w.deferStream(s)
	}
	if !v.HoldsWholeStreams() && hasTotals(s) || !v.HoldsActiveTimes() && hasActiveTimes(s) {
		w.result.Coarse++
	}
	if w.Stream(s) && v < rdb.Redis74 && !w.options.Defer {
		return w.refuse("a string of a length that old and new servers store differently in a stream: " +
			"name the target, redis-7.4 for up to 8.6, redis-8.8 or valkey-9")
	}
	return nil
}

func (w *writer) deferStream(s *stream.Stream) {
	for g := range s.Groups() {
		for p := range g.PendingByAge() {
			if !p.Released {
				break
			}
			w.later("XNACK", g.Name(), "FAIL", "IDS", "1", p.ID.String(), "RETRYCOUNT", decimal(p.Deliveries), "FORCE")
		}
	}
	if r := s.Retention(); r != stream.DefaultRetention() {
		w.later("XCFGSET", "IDMP-DURATION", strconv.Itoa(r.Seconds), "IDMP-MAXSIZE", strconv.Itoa(r.PerProducer))
	}
	for token := range s.Tokens() {
		if s.Has(token.ID) {
			w.later("XIDMPRECORD", token.Producer, token.Message, token.ID.String())
		}
	}
}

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
	"github.com/ember/ember/internal/rdb"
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
	rdb.Writer
	options WriteOptions
	result  Written
	db      int
	key     string
}

// Write writes an image as a file. After an error, what it has written is not one.
func Write(to io.Writer, im *engine.Image, o WriteOptions) (Written, error) {
	w := writer{Writer: *rdb.NewWriter(to, cmp.Or(o.Target, rdb.Portable)), options: o}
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

func (w *writer) value(entry *keyspace.Entry) error {
	if entry.IsInline() {
		w.String(entry.Borrow())
		return nil
	}
	switch c := engine.ContentOf(entry); {
	case c.List != nil:
		w.List(c.List.Len())
		for element := range c.List.All {
			w.Item(element)
		}
	case c.Set != nil:
		w.Set(c.Set.Len())
		for member := range c.Set.All() {
			w.Item(member)
		}
	case c.ZSet != nil:
		w.ZSet(c.ZSet.Len())
		for member, score := range c.ZSet.Backward() {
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
	if b := s.Bitmap(); s.Len() <= piece || b == nil || b.InOnePiece() {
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

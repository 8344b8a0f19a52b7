package engine

import (
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/stream"
)

// This file writes, replays and spells the effects on streams.

func streamFlag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

func writeID(w *effect.Writer, id stream.ID) *effect.Writer {
	return w.Int(int64(id.Ms)).Int(int64(id.Seq))
}

// readID returns the ID whose first part is integer argument i.
func readID(r *effect.Reader, i int) stream.ID {
	return stream.ID{Ms: uint64(r.Int[i]), Seq: uint64(r.Int[i+1])}
}

func writeStreamEntry(w *effect.Writer, id stream.ID, fields []string, opens bool) {
	for i := 0; i < len(fields); i += 2 {
		w.Add(effect.StreamField).Str(fields[i]).Str(fields[i+1])
	}
	writeID(w.Add(effect.StreamAppend), id).Int(streamFlag(opens))
}

func writeHistory(w *effect.Writer, h stream.History) {
	writeID(writeID(w.Add(effect.StreamHistory), h.LastID), h.MaxDeletedID).Int(h.Added)
}

func writePosition(w *effect.Writer, group string, at stream.Position) {
	writeID(w.Str(group), at.LastID).Int(at.Read)
}

func writeConsumer(w *effect.Writer, group string, c stream.Consumer, isNew bool) {
	w.Add(effect.ConsumerSet).Str(group).Str(c.Name).Int(c.Seen).Int(c.Active).Int(streamFlag(isNew))
}

func writePending(w *effect.Writer, group string, p stream.Pending) {
	writeID(w.Add(effect.PendingSet).Str(group).Str(p.Consumer), p.ID).Int(p.Time).Int(p.Deliveries).Int(streamFlag(p.Released))
}

func writeToken(w *effect.Writer, t stream.Token, entryExists bool) {
	writeID(w.Add(effect.TokenAdd).Str(t.Producer).Str(t.Message), t.ID).Int(streamFlag(entryExists))
}

func writeTokenState(w *effect.Writer, r stream.Retention, c stream.TokenCounts, isNew bool) {
	w.Add(effect.TokenState).Int(int64(r.Seconds)).Int(int64(r.PerProducer)).Int(c.Added).Int(c.Duplicates).Int(streamFlag(isNew))
}

func (s streamValue) dump(w *effect.Writer) {
	if s.Len() == 0 {
		w.Add(effect.StreamCreate)
	}
	var fields []string
	for e, opens := range s.All() {
		fields = e.AppendTo(fields[:0])
		writeStreamEntry(w, e.ID, fields, opens)
		w.Break()
	}
	writeHistory(w, s.History())
	for g := range s.Groups() {
		writePosition(w.Add(effect.GroupCreate), g.Name(), g.Position())
		w.Break()
		for c := range g.Consumers() {
			writeConsumer(w, g.Name(), c, true)
			w.Break()
		}
		for p := range g.PendingByAge() {
			writePending(w, g.Name(), p)
			w.Break()
		}
	}
	if s.Retention() != stream.DefaultRetention() {
		writeTokenState(w, s.Retention(), stream.TokenCounts{}, true)
	}
	for token := range s.Tokens() {
		writeToken(w, token, s.Has(token.ID))
		w.Break()
	}
	writeTokenState(w, s.Retention(), s.TokenCounts(), false)
}

func (e *Edit) replayStream(r *effect.Reader) error {
	s, err := e.OpenStream(r.Key)
	if err != nil {
		return err
	}
	fields := make([]string, 0, 16)
	for more := true; more; more = r.NextInRun() {
		switch {
		case r.Code == effect.StreamField:
			fields = append(fields, r.Str[0], r.Str[1])
		case r.Code == effect.StreamAppend:
			id := readID(r, 0)
			if len(fields) == 0 || !stream.Fits(fields) || !s.stream.History().LastID.Less(id) {
				return errs.Invalid
			}
			s.append(id, fields, r.Int[2] != 0 || s.stream.Full(fields, stream.Limits{}))
			fields = fields[:0]
		case len(fields) > 0 || !s.replay(r):
			return errs.Invalid
		}
	}
	if len(fields) > 0 {
		return errs.Invalid
	}
	return nil
}

// replay applies an effect that adds no entry, and reports whether it made sense.
func (s *StreamHandle) replay(r *effect.Reader) bool {
	switch n := r.Int[0]; r.Code {
	case effect.StreamCreate:
		s.changed()
	case effect.StreamDelete:
		return s.Delete(readID(r, 0), r.Int[2] != 0)
	case effect.StreamTrim:
		if n < 0 || n > int64(s.stream.Len()) {
			return false
		}
		s.DropOldest(s.stream.Len() - int(n))
	case effect.StreamHistory:
		if last, _ := s.stream.Last(); readID(r, 0).Less(last.ID) {
			return false
		}
		s.SetHistory(stream.History{LastID: readID(r, 0), MaxDeletedID: readID(r, 2), Added: r.Int[4]})
	case effect.TokenAdd:
		if _, known := s.stream.Recall(r.Str[0], r.Str[1]); known {
			return false
		}
		s.Remember(stream.Token{Producer: r.Str[0], Message: r.Str[1], ID: readID(r, 0)})
	case effect.TokenExpiry:
		s.ExpireTokens(n)
	case effect.TokenState:
		if n < 1 || n > stream.MaxSeconds || r.Int[1] < 1 || r.Int[1] > stream.MaxPerProducer {
			return false
		}
		s.SetTokenState(stream.Retention{Seconds: int(n), PerProducer: int(r.Int[1])},
			stream.TokenCounts{Added: r.Int[2], Duplicates: r.Int[3]})
	default:
		return s.replayOnGroup(r)
	}
	return true
}

func (s *StreamHandle) replayOnGroup(r *effect.Reader) bool {
	group, consumer := r.Str[0], r.Str[1]
	g := s.stream.Group(group)
	if (g == nil) != (r.Code == effect.GroupCreate) {
		return false
	}
	switch r.Code {
	case effect.GroupCreate:
		s.CreateGroup(group, stream.Position{LastID: readID(r, 0), Read: r.Int[2]})
	case effect.GroupDestroy:
		s.DestroyGroup(group)
	case effect.GroupPosition:
		s.SetPosition(group, stream.Position{LastID: readID(r, 0), Read: r.Int[2]})
	case effect.ConsumerSet:
		s.SetConsumer(group, stream.Consumer{Name: consumer, Seen: r.Int[0], Active: r.Int[1]})
	case effect.ConsumerDelete:
		_, existed := s.DeleteConsumer(group, consumer)
		return existed
	case effect.PendingSet:
		p := stream.Pending{ID: readID(r, 0), Deliveries: r.Int[3], Released: r.Int[4] != 0}
		if !p.Released {
			if _, ok := g.Consumer(consumer); !ok {
				return false
			}
			p.Consumer, p.Time = consumer, r.Int[2]
		}
		s.SetPending(group, p)
	case effect.PendingDelete:
		return s.DeletePending(group, readID(r, 0))
	}
	return true
}

// spellStream leaves out what no Redis command can set: a consumer's times and the totals of tokens.
// Redis also ignores a pending entry or a token whose entry is gone, which only a dump has.
func (s *speller) spellStream() {
	id, group := readID(s.Reader, 0).String(), s.Str[0]
	switch s.Code {
	case effect.StreamCreate:
		s.add("XGROUP", "CREATE", s.Key, "ember", "0", "MKSTREAM")
		s.add("XGROUP", "DESTROY", s.Key, "ember")
	case effect.StreamField:
		args := []string{"XADD", s.Key, "", s.Str[0], s.Str[1]}
		for s.NextInRun() && s.Code == effect.StreamField {
			args = append(args, s.Str[0], s.Str[1])
		}
		args[2] = readID(s.Reader, 0).String()
		s.add(args...)
	case effect.StreamDelete:
		s.join("XDEL", id)
	case effect.StreamTrim:
		s.add("XTRIM", s.Key, "MAXLEN", itoa(s.Int[0]))
	case effect.StreamHistory:
		s.add("XSETID", s.Key, id, "ENTRIESADDED", itoa(s.Int[4]), "MAXDELETEDID", readID(s.Reader, 2).String())
	case effect.GroupCreate:
		s.add("XGROUP", "CREATE", s.Key, group, id, "MKSTREAM", "ENTRIESREAD", itoa(s.Int[2]))
	case effect.GroupDestroy:
		s.add("XGROUP", "DESTROY", s.Key, group)
	case effect.GroupPosition:
		s.add("XGROUP", "SETID", s.Key, group, id, "ENTRIESREAD", itoa(s.Int[2]))
	case effect.ConsumerSet:
		if s.Int[2] != 0 {
			s.add("XGROUP", "CREATECONSUMER", s.Key, group, s.Str[1])
		}
	case effect.ConsumerDelete:
		s.add("XGROUP", "DELCONSUMER", s.Key, group, s.Str[1])
	case effect.PendingSet:
		if s.Int[4] != 0 {
			s.add("XNACK", s.Key, group, "FAIL", "IDS", "1", id, "RETRYCOUNT", itoa(s.Int[3]), "FORCE")
		} else {
			s.add("XCLAIM", s.Key, group, s.Str[1], "0", id, "TIME", itoa(s.Int[2]), "RETRYCOUNT", itoa(s.Int[3]), "FORCE", "JUSTID")
		}
	case effect.PendingDelete:
		s.add("XACK", s.Key, group, id)
	case effect.TokenAdd:
		if s.Int[2] != 0 {
			s.add("XIDMPRECORD", s.Key, s.Str[0], s.Str[1], id)
		}
	case effect.TokenState:
		if s.Int[4] != 0 {
			s.add("XCFGSET", s.Key, "IDMP-DURATION", itoa(s.Int[0]), "IDMP-MAXSIZE", itoa(s.Int[1]))
		}
	}
}

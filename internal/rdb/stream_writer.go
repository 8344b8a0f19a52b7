package rdb

import (
	"encoding/binary"
	"iter"

	"github.com/ember/ember/internal/stream"
)

func (w *Writer) id(id stream.ID) {
	w.length(id.Ms)
	w.length(id.Seq)
}

func (w *Writer) rawID(id stream.ID) {
	w.buf = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(w.buf, id.Ms), id.Seq)
	w.Bytes("") // which flushes
}

// Stream writes as much of a stream as the version holds. The rest is the caller's to see to.
//
// It reports whether the stream has a string of 16378, 2097146 or 268435450 bytes, which no one encoding gets across to
// every server. Such a string is written for Redis 7.4 to 8.6 in the version Redis74, and otherwise for Redis 8.8 and Valkey 9.1.
func (w *Writer) Stream(s *stream.Stream) (disputed bool) {
	w.node.padded, w.node.disputed = w.version == Redis74, false
	switch {
	case w.version.HoldsWholeStreams():
		w.begin(typeStream5)
	case w.version.HoldsActiveTimes():
		w.begin(typeStream3)
	default:
		w.begin(typeStream2)
	}
	w.streamNodes(s)
	history := s.History()
	w.count(s.Len())
	w.id(history.LastID)
	w.id(s.FirstID())
	w.id(history.MaxDeletedID)
	w.length(uint64(history.Added))
	w.count(s.GroupCount())
	for g := range s.Groups() {
		w.group(g)
	}
	if w.version.HoldsWholeStreams() {
		w.tokens(s)
	}
	return w.node.disputed
}

func (w *Writer) streamNodes(s *stream.Stream) {
	w.count(s.Blocks())
	var block []stream.Entry
	for e, opens := range s.All() {
		if opens && len(block) > 0 {
			w.streamNode(block)
			block = block[:0]
		}
		block = append(block, e)
	}
	if len(block) > 0 {
		w.streamNode(block)
	}
}

func (w *Writer) streamNode(entries []stream.Entry) {
	p, base, first := &w.node, entries[0].ID, entries[0].AppendTo(nil)
	p.reset()
	p.int(int64(len(entries)))
	p.int(0)
	p.int(int64(len(first) / 2))
	for i := 0; i < len(first); i += 2 {
		p.text(first[i])
	}
	p.int(0)
	var fields []string
	for _, e := range entries {
		fields = e.AppendTo(fields[:0])
		before, flags, from, step := p.count, int64(0), 0, 1
		if sameNames(fields, first) {
			flags, from, step = entrySameNames, 1, 2
		}
		p.int(flags)
		p.int(int64(e.ID.Ms - base.Ms))
		p.int(int64(e.ID.Seq - base.Seq))
		if flags == 0 {
			p.int(int64(len(fields) / 2))
		}
		for i := from; i < len(fields); i += step {
			p.text(fields[i])
		}
		p.int(int64(p.count - before))
	}

	size := listpackHead + len(p.buf) + 1
	w.count(16)
	w.rawID(base)
	w.count(size)
	w.buf = binary.LittleEndian.AppendUint32(w.buf, uint32(size))
	w.buf = binary.LittleEndian.AppendUint16(w.buf, uint16(min(p.count, uncounted)))
	w.Bytes(view(p.buf))
	w.buf = append(w.buf, packEnd)
}

func sameNames(a, b []string) bool {
	same := len(a) == len(b)
	for i := 0; same && i < len(a); i += 2 {
		same = a[i] == b[i]
	}
	return same
}

func (w *Writer) group(g *stream.Group) {
	whole := w.version.HoldsWholeStreams()
	w.text(g.Name())
	w.id(g.Position().LastID)
	w.length(uint64(g.Position().Read))
	pending, released := g.PendingCount()
	if !whole {
		pending -= released
	}
	w.count(pending)
	for p := range g.PendingFrom(stream.ID{}) {
		if whole || !p.Released {
			w.rawID(p.ID)
			w.int64(p.Time)
			w.length(uint64(p.Deliveries))
		}
	}
	w.count(g.ConsumerCount())
	for c := range g.Consumers() {
		w.text(c.Name)
		if w.int64(c.Seen); w.version.HoldsActiveTimes() {
			w.int64(c.Active)
		}
		w.pendingIDs(c.Pending, g.PendingOf(c.Name, stream.ID{}))
	}
	if whole {
		w.pendingIDs(released, g.PendingByAge())
	}
}

// pendingIDs writes the first n of entries.
func (w *Writer) pendingIDs(n int, entries iter.Seq[stream.Pending]) {
	w.count(n)
	for p := range entries {
		if n--; n < 0 {
			break
		}
		w.rawID(p.ID)
	}
}

func (w *Writer) tokens(s *stream.Stream) {
	w.count(s.Retention().Seconds)
	w.count(s.Retention().PerProducer)
	producers, _ := s.Tracked()
	w.count(producers)
	var run []stream.Token
	flush := func() {
		w.text(run[0].Producer)
		w.count(len(run))
		for _, token := range run {
			w.text(token.Message)
			w.id(token.ID)
		}
		run = run[:0]
	}
	for token := range s.Tokens() {
		if len(run) > 0 && token.Producer != run[0].Producer {
			flush()
		}
		run = append(run, token)
	}
	if len(run) > 0 {
		flush()
	}
	w.length(uint64(s.TokenCounts().Added))
	w.length(uint64(s.TokenCounts().Duplicates))
}

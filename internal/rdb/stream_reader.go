package rdb

import (
	"encoding/binary"
	"slices"

	"github.com/ember/ember/internal/stream"
)

// A stream is stored as its nodes, its history, its groups and its tokens. A node is a base ID and a listpack:
//
//	listpack   live count | deleted count | count of names | names | 0 | entry ...
//	entry      flags | ms - the base's | seq - the base's | fields | count of the items before, in this entry
//	fields     a value for each of the node's names, or: count | names and values in turn

// The flags of an entry.
const (
	entryDeleted   = 1
	entrySameNames = 2
)

// maxRepetition bounds a node's names, counted once for each entry, as a multiple of its size.
// Without it a small payload could cost quadratic time and memory. Redis's usual nodes stay under 100.
const maxRepetition = 1024

func (in *input) id() stream.ID { return stream.ID{Ms: in.length(), Seq: in.length()} }

func (in *input) rawID() stream.ID { return idOf(in.take(16)) }

func idOf(b []byte) stream.ID {
	return stream.ID{Ms: binary.BigEndian.Uint64(b), Seq: binary.BigEndian.Uint64(b[8:])}
}

func (in *input) stream(v *Value, code byte) {
	s := new(stream.Stream)
	v.Stream = s
	for range in.times {
		base := in.text()
		if v.Items = in.listpack(v.Items[:0]); len(base) != 16 {
			in.corrupt("a stream's node has no ID")
			return
		}
		in.streamNode(s, idOf([]byte(base)), v.Items)
	}
	length := in.length()
	history := stream.History{LastID: in.id(), Added: int64(s.Len())}
	if code >= typeStream2 {
		in.id() // the first, which the entries tell
		history.MaxDeletedID, history.Added = in.id(), int64(in.length())
	}
	if length != uint64(s.Len()) || history.LastID.Less(s.History().LastID) || history.Added < 0 {
		in.corrupt("a stream's totals contradict its entries")
		return
	}
	s.SetHistory(history)
	for range in.times {
		in.group(s, code)
	}
	if code >= typeStream4 {
		in.tokens(s)
	}
}

// A nodeReader hands out the items of a node's listpack.
type nodeReader struct {
	*input
	items []string
}

func (r *nodeReader) next(n int64) (items []string) {
	if n < 0 || n > int64(len(r.items)) {
		r.corrupt("a stream's node ends in the middle of an entry")
		return nil
	}
	items, r.items = r.items[:n], r.items[n:]
	return items
}

func (r *nodeReader) int() int64 {
	if item := r.next(1); item != nil {
		return r.integer(item[0])
	}
	return 0
}

func textBytes(items []string) (total int64) {
	for _, item := range items {
		total += int64(len(item)) + 2
	}
	return total
}

func (in *input) streamNode(s *stream.Stream, base stream.ID, items []string) {
	r := nodeReader{in, items}
	live, _ := r.int(), r.int()
	names := r.next(r.int())
	if r.int() != 0 || live < 0 || live > maxRepetition*textBytes(items)/max(textBytes(names), 1) {
		in.corrupt("a stream's node is malformed")
	}
	var named []string
	for left := live; in.err == nil && (len(r.items) > 0 || left > 0); {
		flags := r.int()
		id := stream.ID{Ms: base.Ms + uint64(r.int()), Seq: base.Seq + uint64(r.int())}
		var fields []string
		if flags&entrySameNames == 0 {
			fields = r.next(2 * r.int())
		} else {
			named = named[:0]
			for i, value := range r.next(int64(len(names))) {
				named = append(named, names[i], value)
			}
			fields = named
		}
		if r.int(); flags&entryDeleted != 0 {
			continue
		}
		if left == 0 || len(fields) == 0 || !stream.Fits(fields) || !s.History().LastID.Less(id) {
			in.corrupt("a stream's entry is empty, uncounted or out of order")
			return
		}
		s.Append(id, fields, left == live || s.Full(fields, stream.Limits{}))
		left--
	}
}

func (in *input) group(s *stream.Stream, code byte) {
	name, at := in.text(), stream.Position{LastID: in.id(), Read: stream.Unknown}
	if code >= typeStream2 {
		at.Read = int64(in.length())
	} else if lag, known := s.Lag(at); known {
		at.Read = s.History().Added - lag
	}
	if s.Group(name) != nil || at.Read < stream.Unknown {
		in.corrupt("a stream's group is malformed or repeated")
		return
	}
	s.CreateGroup(name, at)

	var pending []stream.Pending
	for range in.times {
		pending = append(pending, stream.Pending{ID: in.rawID(), Time: max(in.int64(), 0), Deliveries: int64(in.length())})
	}
	// Each must be claimed once: by a consumer, or by the list of released entries.
	unclaimed := make(map[stream.ID]*stream.Pending, len(pending))
	for i := range pending {
		unclaimed[pending[i].ID] = &pending[i]
	}
	var claimed int
	claim := func() *stream.Pending {
		id := in.rawID()
		p := unclaimed[id]
		if p == nil {
			in.corrupt("a stream's group has no pending entry %v", id)
			return new(stream.Pending)
		}
		delete(unclaimed, id)
		claimed++
		return p
	}
	for range in.times {
		c := stream.Consumer{Name: in.text(), Seen: in.int64()}
		if c.Active = c.Seen; code >= typeStream3 {
			c.Active = in.int64()
		}
		if _, repeated := s.SetConsumer(name, c); repeated {
			in.corrupt("a stream's consumer is repeated")
		}
		for range in.times {
			claim().Consumer = c.Name
		}
	}
	var released []stream.Pending
	if code >= typeStream5 {
		for range in.times {
			p := claim()
			p.Released, p.Time = true, 0
			released = append(released, *p)
		}
	}
	if claimed < len(pending) {
		in.corrupt("a stream's pending entry belongs to nobody")
	}
	if in.err != nil {
		return
	}
	for _, p := range append(slices.DeleteFunc(pending, func(p stream.Pending) bool { return p.Released }), released...) {
		s.SetPending(name, p)
	}
}

func (in *input) tokens(s *stream.Stream) {
	seconds, perProducer := in.length(), in.length()
	if seconds < 1 || seconds > stream.MaxSeconds || perProducer < 1 || perProducer > stream.MaxPerProducer {
		in.corrupt("a stream's idempotency settings are out of range")
		return
	}
	s.SetRetention(stream.Retention{Seconds: int(seconds), PerProducer: int(perProducer)})
	for range in.times {
		producer := in.text()
		for range in.times {
			token := stream.Token{Producer: producer, Message: in.text(), ID: in.id()}
			if _, repeated := s.Recall(producer, token.Message); !repeated {
				s.Remember(token)
			}
		}
	}
	s.SetTokenCounts(stream.TokenCounts{Added: int64(in.length()), Duplicates: int64(in.length())})
}

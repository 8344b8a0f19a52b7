package server

import (
	"math"
	"strings"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/stream"
)

const errStreamID refusal = "ERR Invalid stream ID specified as stream command argument"

// parseStreamID reads "ms-seq", or "ms" with the given seq. It is as lenient
// as Redis, which reads each part with C's strtoull. If seq is "*" it returns auto.
func parseStreamID(word string, seq uint64) (id ember.StreamID, auto, ok bool) {
	if len(word) > 127 {
		return id, false, false
	}
	first, second, both := strings.Cut(cString(word), "-")
	id.Seq = seq
	if id.Ms, ok = parseUnsigned(first); !ok || !both || second == "*" {
		return id, both, ok
	}
	id.Seq, ok = parseUnsigned(second)
	return id, false, ok
}

// streamID reads an ID. Its sequence number is 0 if it has none.
func (a *arguments) streamID() ember.StreamID { return a.idOf(a.next(), 0) }

func (a *arguments) idOf(word string, seq uint64) ember.StreamID {
	id, auto, ok := parseStreamID(word, seq)
	if !ok || auto {
		a.fail(errStreamID)
	}
	return id
}

// looseIDOf is idOf where - and + stand for the least and the greatest ID.
func (a *arguments) looseIDOf(word string, seq uint64) ember.StreamID {
	switch word {
	case "-":
		return ember.StreamID{}
	case "+":
		return ember.StreamID(stream.MaxID())
	}
	return a.idOf(word, seq)
}

// idsOf reads each of words as an ID.
func (a *arguments) idsOf(words []string) []ember.StreamID {
	ids := make([]ember.StreamID, len(words))
	for i, word := range words {
		ids[i] = a.idOf(word, 0)
	}
	return ids
}

// lowerBound reads the start of a range, which a "(" excludes.
func (a *arguments) lowerBound(word string) ember.StreamID {
	return a.idBound(word, 0, stream.ID.Next, "ERR invalid start ID for the interval")
}

// upperBound reads the end of a range, which a "(" excludes.
func (a *arguments) upperBound(word string) ember.StreamID {
	return a.idBound(word, math.MaxUint64, stream.ID.Prev, "ERR invalid end ID for the interval")
}

func (a *arguments) idBound(word string, seq uint64, inward func(stream.ID) (stream.ID, bool), errEmpty refusal) ember.StreamID {
	if len(word) < 2 || word[0] != '(' {
		return a.looseIDOf(word, seq)
	}
	id, ok := inward(stream.ID(a.idOf(word[1:], seq)))
	if !ok {
		a.fail(errEmpty)
	}
	return ember.StreamID(id)
}

// idleMillis reads an idle time. One beyond a Duration becomes the nearest, which nothing has been idle for either.
func (a *arguments) idleMillis(err error) time.Duration {
	const most = int64(math.MaxInt64 / time.Millisecond)
	return time.Duration(max(-most, min(a.int64Or(err), most))) * time.Millisecond
}

func (r *reply) streamID(id ember.StreamID) {
	var scratch [41]byte
	r.BulkBytes(stream.ID(id).Append(scratch[:0]))
}

func (r *reply) idField(name string, id ember.StreamID) {
	r.Bulk(name)
	r.streamID(id)
}

func (r *reply) entry(e ember.StreamEntry) {
	r.Array(2)
	r.entryParts(e)
}

func (r *reply) entryParts(e ember.StreamEntry) {
	if r.streamID(e.ID); e.Fields == nil {
		r.NullArray()
	} else {
		r.Strings(e.Fields)
	}
}

func (r *reply) entries(entries []ember.StreamEntry) {
	r.Array(len(entries))
	for _, e := range entries {
		r.entry(e)
	}
}

package ember

import (
	"math"
	"strconv"
	"strings"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/stream"
)

// A StreamID names an entry of a stream. IDs are ordered by Ms, which is usually
// when the entry was added in Unix milliseconds, then by Seq. No entry has the zero ID.
type StreamID struct{ Ms, Seq uint64 }

var (
	errStreamID = invalid(`a stream ID is "ms-seq" or "ms"`, "ERR Invalid stream ID specified as stream command argument")
	errZeroID   = invalid("an entry's ID must be above 0-0", "ERR The ID specified in XADD must be greater than 0-0")

	errIDsExhausted = errs.Case(ErrStaleID, "the stream has had the greatest ID",
		"ERR The stream has exhausted the last possible ID, unable to add more items")
)

// ParseStreamID reads an ID such as "1700000000000-3". Without the second part, Seq is 0.
func ParseStreamID(s string) (id StreamID, err error) {
	ms, seq, both := strings.Cut(s, "-")
	if id.Ms, err = strconv.ParseUint(ms, 10, 64); err == nil && both {
		id.Seq, err = strconv.ParseUint(seq, 10, 64)
	}
	if err != nil {
		return StreamID{}, errStreamID
	}
	return id, nil
}

// String returns the ID as Redis writes it: "ms-seq".
func (id StreamID) String() string { return stream.ID(id).String() }

// Less reports whether id comes before other.
func (id StreamID) Less(other StreamID) bool { return stream.ID(id).Less(stream.ID(other)) }

// A NewID says which ID a new entry gets. The zero value, Redis's *, takes the clock's
// time, or the next ID if the stream is ahead of the clock. [ExactID] and [NextIDAt] make the others.
type NewID struct {
	id     stream.ID
	choice idChoice
}

type idChoice uint8

const (
	idByClock idChoice = iota
	idExact
	idNextAt
)

// ExactID gives the entry that very ID.
func ExactID(id StreamID) NewID { return NewID{stream.ID(id), idExact} }

// NextIDAt gives the entry the next free ID with that Ms, as Redis's ms-* does.
func NextIDAt(ms uint64) NewID { return NewID{stream.ID{Ms: ms}, idNextAt} }

// after returns the ID for an entry that follows last.
func (n NewID) after(last stream.ID, now func() int64) (stream.ID, error) {
	next, ok := last.Next()
	if !ok {
		return n.id, errIDsExhausted
	}
	if n.choice == idByClock {
		n.id.Ms = uint64(max(now(), 0))
	}
	switch {
	case last.Less(n.id):
		return n.id, nil
	case n.choice == idByClock, n.choice == idNextAt && n.id.Ms == next.Ms:
		return next, nil
	}
	return n.id, ErrStaleID
}

// An IDRange selects entries of a stream. The zero value is all of them, oldest first.
type IDRange struct {
	lo, hi  stream.ID
	bounded bool
	rev     bool
	limit   int
}

// AllIDs selects every entry.
func AllIDs() IDRange { return IDRange{} }

// ByID selects the entries from lo to hi, both included.
func ByID(lo, hi StreamID) IDRange {
	return IDRange{lo: stream.ID(lo), hi: stream.ID(hi), bounded: true}
}

// IDsAfter selects the entries after id. With [IDRange.Limit] it pages through a stream.
func IDsAfter(id StreamID) IDRange {
	next, ok := stream.ID(id).Next()
	return IDRange{lo: next, bounded: !ok}
}

// IDsBefore selects the entries before id. With [IDRange.Rev] and [IDRange.Limit] it pages backwards.
func IDsBefore(id StreamID) IDRange {
	if prev, ok := stream.ID(id).Prev(); ok {
		return IDRange{hi: prev, bounded: true}
	}
	return IDRange{bounded: true}
}

// Rev returns the same entries, newest first.
func (r IDRange) Rev() IDRange {
	r.rev = true
	return r
}

// Limit keeps only the first count entries. A count that is not positive keeps all.
func (r IDRange) Limit(count int) IDRange {
	r.limit = count
	return r
}

func (r IDRange) end() stream.ID {
	if r.bounded {
		return r.hi
	}
	return stream.MaxID()
}

// orAll returns a limit on results, where one that is not positive is none.
func orAll(count int) int {
	if count <= 0 {
		return math.MaxInt
	}
	return count
}

// A StreamPos is a place in a stream to read on from. The zero value asks for what
// is new: it is Redis's $, the stream's present end, and to [Commands.XReadGroup] its >.
type StreamPos struct {
	id   stream.ID
	kind posKind
}

type posKind uint8

const (
	posNew posKind = iota
	posAfter
	posLastEntry
)

// StreamStart is the place before every entry.
func StreamStart() StreamPos { return StreamPos{kind: posAfter} }

// AfterID is the place after an ID.
func AfterID(id StreamID) StreamPos { return StreamPos{stream.ID(id), posAfter} }

// LastEntry is the place before the stream's last entry, Redis's +.
func LastEntry() StreamPos { return StreamPos{kind: posLastEntry} }

// in returns the ID that p is after in s, which may be nil.
func (p StreamPos) in(s *stream.Stream) stream.ID {
	switch p.kind {
	case posAfter:
		return p.id
	case posLastEntry:
		if last, ok := s.Last(); ok {
			id, _ := last.ID.Prev()
			return id
		}
		return stream.ID{}
	}
	return s.History().LastID
}

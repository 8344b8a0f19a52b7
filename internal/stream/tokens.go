package stream

import (
	"encoding/binary"
	"errors"
	"iter"
	"math"
	"math/bits"
	"sort"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/ordered"
)

// A Token records that a producer's message became an entry, so that sending it
// again adds nothing. Redis calls the producer a pid, and the message an iid.
type Token struct {
	Producer, Message string
	ID                ID
}

// Retention bounds the tokens that a stream keeps.
type Retention struct {
	Seconds     int // counted from the time in the entry's ID
	PerProducer int
}

// Redis's bounds on a Retention. The least of each is 1.
const (
	MaxSeconds     = 86400
	MaxPerProducer = 10000
)

// DefaultRetention returns the Retention of a new Stream, which is Redis's default.
func DefaultRetention() Retention { return Retention{Seconds: 100, PerProducer: 100} }

// TokenCounts are a stream's running totals.
type TokenCounts struct{ Added, Duplicates int64 }

// tokens are what a stream keeps for idempotent adds. Few streams have any, and nil reads as none.
type tokens struct {
	owner     ordered.Owner // whose Bytes include the strings
	retention Retention
	counts    TokenCounts
	turns     uint64
	producers ordered.Map[name, producer]
	byID      ordered.Map[arrival, origin]
}

type producer struct {
	byMessage ordered.Map[name, arrival]
	byTurn    ordered.Map[ID, name] // under their turn as a Seq
}

// An origin is a producer and one of its messages.
type origin struct{ producer, message name }

// An arrival is the entry that a message became, and its place in the order in which tokens came.
type arrival struct {
	id   ID
	turn uint64
}

func (a arrival) Less(b arrival) bool { return a.id.Less(b.id) || a.id == b.id && a.turn < b.turn }

func (a arrival) Search(sorted []arrival) (int, bool) {
	i := sort.Search(len(sorted), func(i int) bool { return !sorted[i].Less(a) })
	return i, i < len(sorted) && sorted[i] == a
}

// Retention returns the bounds on the stream's tokens.
func (s *Stream) Retention() Retention {
	if s.tokens == nil {
		return DefaultRetention()
	}
	return s.tokens.retention
}

// SetRetention changes the bounds, and forgets every token.
func (s *Stream) SetRetention(r Retention) {
	if s.tokens != nil || r != DefaultRetention() {
		s.tokens = &tokens{retention: r, counts: s.TokenCounts()}
	}
}

// TokenCounts returns the running totals.
func (s *Stream) TokenCounts() TokenCounts {
	if s.tokens == nil {
		return TokenCounts{}
	}
	return s.tokens.counts
}

// SetTokenCounts replaces the running totals.
func (s *Stream) SetTokenCounts(c TokenCounts) {
	if c != s.TokenCounts() {
		s.tokensOrNew().counts = c
	}
}

func (s *Stream) tokensOrNew() *tokens {
	if s.tokens == nil {
		s.tokens = &tokens{retention: DefaultRetention()}
	}
	return s.tokens
}

// Tracked returns how many producers have tokens, and how many tokens there are.
func (s *Stream) Tracked() (producers, tokens int) {
	if s.tokens == nil {
		return 0, 0
	}
	return s.tokens.producers.Len(), s.tokens.byID.Len()
}

// Tokens yields the tokens by producer, and each producer's in order of arrival.
func (s *Stream) Tokens() iter.Seq[Token] {
	return func(yield func(Token) bool) {
		if s.tokens == nil {
			return
		}
		for n, p := range s.tokens.producers.Ascend("") {
			for _, message := range p.byTurn.Ascend(ID{}) {
				if !yield(Token{string(n), string(*message), p.byMessage.Get(*message).id}) {
					return
				}
			}
		}
	}
}

// Recall returns the entry that a producer's message became.
func (s *Stream) Recall(producer, message string) (ID, bool) {
	if s.tokens != nil {
		if p := s.tokens.producers.Get(name(producer)); p != nil {
			if a := p.byMessage.Get(name(message)); a != nil {
				return a.id, true
			}
		}
	}
	return ID{}, false
}

// Remember adds a token that Recall does not know, in place of its producer's oldest if that has its fill.
func (s *Stream) Remember(token Token) {
	t := s.tokensOrNew()
	n, p, known := t.producers.Put(&t.owner, name(token.Producer))
	if !known {
		*n = keep(&t.owner, token.Producer)
	}
	t.turns++
	t.counts.Added++
	from, a := origin{*n, keep(&t.owner, token.Message)}, arrival{token.ID, t.turns}
	p.byMessage.Set(&t.owner, from.message, a)
	p.byTurn.Set(&t.owner, ID{Seq: a.turn}, from.message)
	t.byID.Set(&t.owner, a, from)
	if p.byTurn.Len() > t.retention.PerProducer {
		_, oldest := p.byTurn.Min()
		t.forget(origin{*n, *oldest})
	}
}

// TokenDeadline returns when the first token expires, in Unix milliseconds, or math.MaxInt64.
func (s *Stream) TokenDeadline() int64 {
	if s.tokens == nil {
		return math.MaxInt64
	}
	first, from := s.tokens.byID.Min()
	life := int64(s.tokens.retention.Seconds) * 1000
	if from == nil || first.id.Ms > uint64(math.MaxInt64-life) {
		return math.MaxInt64
	}
	return int64(first.id.Ms) + life
}

// ExpireTokens forgets the tokens whose deadline is at or before now.
func (s *Stream) ExpireTokens(now int64) {
	for t := s.tokens; t != nil && t.byID.Len() > 0 && s.TokenDeadline() <= now; {
		_, first := t.byID.Min()
		t.forget(*first)
	}
}

// Digest returns a Message for an entry from its fields, whatever their order.
// Tokens are stored, so the result must never change.
func Digest(fields []string) string {
	var hi, lo, carry uint64
	for i := 0; i < len(fields); i += 2 {
		name := xxh3.HashString128(fields[i])
		pair := xxh3.HashString128Seed(fields[i+1], name.Lo)
		lo, carry = bits.Add64(lo, pair.Lo, 0)
		hi += (pair.Hi ^ name.Hi) + carry
	}
	return string(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(make([]byte, 0, 16), hi), lo))
}

func (t *tokens) forget(from origin) {
	_, p, _ := t.producers.Put(&t.owner, from.producer)
	a, _ := p.byMessage.Delete(&t.owner, from.message)
	p.byTurn.Delete(&t.owner, ID{Seq: a.turn})
	t.byID.Delete(&t.owner, a)
	t.owner.Bytes -= from.message.size()
	if p.byTurn.Len() == 0 {
		t.owner.Bytes -= from.producer.size() + p.byMessage.Bytes() + p.byTurn.Bytes()
		t.producers.Delete(&t.owner, from.producer)
	}
}

func (t *tokens) size() int64 {
	if t == nil {
		return 0
	}
	return heap.Size(int(unsafe.Sizeof(*t))) + t.owner.Bytes
}

func (t *tokens) clone() *tokens {
	if t != nil {
		t = new(*t)
		t.owner.Gen++
	}
	return t
}

func (t *tokens) check() error {
	if t == nil {
		return nil
	}
	byMessage, byTurn := 0, 0
	for _, p := range t.producers.Ascend("") {
		byMessage, byTurn = byMessage+p.byMessage.Len(), byTurn+p.byTurn.Len()
	}
	if byMessage != t.byID.Len() || byTurn != t.byID.Len() {
		return errors.New("stream: the indexes of tokens disagree")
	}
	return nil
}

package stream

import (
	"cmp"
	"encoding/binary"
	"errors"
	"iter"
	"math"
	"math/bits"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/ordered"
)

// A Token records that a producer's message became an entry, so that sending it
// again adds nothing. Redis calls the producer a pid, and the message an iid.
type Token struct {
	Producer, Message string
	ID                ID

	turn uint64 // the order of arrival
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

type tokens struct {
	retention Retention // zero for the defaults
	counts    TokenCounts
	turns     uint64
	text      int64 // heap bytes of the strings

	// The trees are nil until there is a token.
	byMessage, byTurn, byID *ordered.Tree[Token]
	producers               *ordered.Tree[producer]
}

type producer struct {
	name   string
	tokens int
}

// Retention returns the bounds on the stream's tokens.
func (s *Stream) Retention() Retention {
	return cmp.Or(s.tokens.retention, DefaultRetention())
}

// SetRetention changes the bounds, and forgets every token.
func (s *Stream) SetRetention(r Retention) { s.tokens = tokens{retention: r, counts: s.tokens.counts} }

// TokenCounts returns the running totals.
func (s *Stream) TokenCounts() TokenCounts { return s.tokens.counts }

// SetTokenCounts replaces the running totals.
func (s *Stream) SetTokenCounts(c TokenCounts) { s.tokens.counts = c }

// Tracked returns how many producers have tokens, and how many tokens there are.
func (s *Stream) Tracked() (producers, tokens int) {
	return s.tokens.producers.Len(), s.tokens.byID.Len()
}

// Tokens yields the tokens by producer, and each producer's in order of arrival.
func (s *Stream) Tokens() iter.Seq[Token] { return s.tokens.byTurn.All() }

// Recall returns the entry that a producer's message became.
func (s *Stream) Recall(producer, message string) (ID, bool) {
	token, ok := s.tokens.byMessage.Get(Token{Producer: producer, Message: message})
	return token.ID, ok
}

// Remember adds a token that Recall does not know, in place of its producer's oldest if that has its fill.
func (s *Stream) Remember(token Token) {
	t := &s.tokens
	if t.producers == nil {
		t.plant()
	}
	p, known := t.producers.Get(producer{name: token.Producer})
	if !known {
		p.name = strings.Clone(token.Producer)
		t.text += heap.Size(len(p.name))
	}
	p.tokens++
	t.producers.Set(p)
	t.turns++
	t.counts.Added++
	token = Token{p.name, strings.Clone(token.Message), token.ID, t.turns}
	t.text += heap.Size(len(token.Message))
	t.byMessage.Set(token)
	t.byTurn.Set(token)
	t.byID.Set(token)
	if p.tokens > s.Retention().PerProducer {
		oldest, _ := t.byTurn.Ceil(Token{Producer: p.name})
		t.forget(oldest)
	}
}

// TokenDeadline returns when the first token expires, in Unix milliseconds, or math.MaxInt64.
func (s *Stream) TokenDeadline() int64 {
	token, ok := s.tokens.byID.Min()
	life := int64(s.Retention().Seconds) * 1000
	if !ok || token.ID.Ms > uint64(math.MaxInt64-life) {
		return math.MaxInt64
	}
	return int64(token.ID.Ms) + life
}

// ExpireTokens forgets the tokens whose deadline is at or before now.
func (s *Stream) ExpireTokens(now int64) {
	for s.tokens.byID.Len() > 0 && s.TokenDeadline() <= now {
		first, _ := s.tokens.byID.Min()
		s.tokens.forget(first)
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

func (t *tokens) plant() {
	t.producers = ordered.New(func(a, b producer) bool { return a.name < b.name })
	t.byMessage = ordered.New(func(a, b Token) bool {
		return a.Producer < b.Producer || a.Producer == b.Producer && a.Message < b.Message
	})
	t.byTurn = ordered.New(func(a, b Token) bool {
		return a.Producer < b.Producer || a.Producer == b.Producer && a.turn < b.turn
	})
	t.byID = ordered.New(func(a, b Token) bool { return a.ID.Less(b.ID) || a.ID == b.ID && a.turn < b.turn })
}

func (t *tokens) forget(token Token) {
	t.byMessage.Delete(token)
	t.byTurn.Delete(token)
	t.byID.Delete(token)
	t.text -= heap.Size(len(token.Message))
	p, _ := t.producers.Get(producer{name: token.Producer})
	if p.tokens--; p.tokens > 0 {
		t.producers.Set(p)
		return
	}
	t.producers.Delete(p)
	t.text -= heap.Size(len(p.name))
}

func (t *tokens) size() int64 { return t.text + 3*t.byID.Size() + t.producers.Size() }

func (t *tokens) clone() tokens {
	c := *t
	c.byMessage, c.byTurn, c.byID, c.producers = t.byMessage.Clone(), t.byTurn.Clone(), t.byID.Clone(), t.producers.Clone()
	return c
}

func (t *tokens) check() error {
	n := 0
	for p := range t.producers.All() {
		n += p.tokens
	}
	if n != t.byID.Len() || n != t.byTurn.Len() || n != t.byMessage.Len() {
		return errors.New("stream: the indexes of tokens disagree")
	}
	return nil
}

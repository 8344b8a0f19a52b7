package stream

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/heap/heaptest"
)

type modelEntry struct {
	id     ID
	fields []string
}

// A twin is a stream with one group, and what it should hold.
type twin struct {
	*Stream
	entries []modelEntry
	pending map[ID]Pending
	limits  Limits
}

func (w twin) clone() twin {
	return twin{w.Clone(), slices.Clone(w.entries), maps.Clone(w.pending), w.limits}
}

func (w *twin) randomID(r *rand.Rand) ID {
	return ID{w.History().LastID.Ms - min(r.Uint64N(30), w.History().LastID.Ms), r.Uint64N(2)}
}

func (w *twin) edit(t *testing.T, r *rand.Rand) {
	id, consumer := w.randomID(r), fmt.Sprint("c", r.IntN(3))
	switch r.IntN(12) {
	case 0, 1:
		rest := slices.DeleteFunc(w.entries, func(e modelEntry) bool { return e.id == id })
		require.Equal(t, len(rest) < len(w.entries), w.Delete(id))
		w.entries = rest
	case 2:
		p := w.Plan(Trim{MaxLen: int64(r.IntN(20) + 80*r.IntN(30)), WholeBlocks: r.IntN(2) == 0})
		w.DropOldest(p.Leading)
		w.entries = w.entries[p.Leading:]
	case 3, 4:
		p := Pending{ID: id, Consumer: consumer, Time: r.Int64N(3), Deliveries: 1}
		if r.IntN(4) == 0 {
			p = Pending{ID: id, Released: true}
		}
		w.SetConsumer("g", Consumer{Name: consumer})
		w.SetPending("g", p)
		w.pending[id] = p
	case 5:
		w.DeletePending("g", id)
		delete(w.pending, id)
	case 6:
		w.DeleteConsumer("g", consumer)
		maps.DeleteFunc(w.pending, func(_ ID, p Pending) bool { return p.Consumer == consumer })
	default:
		id, _ = w.History().LastID.Next()
		if r.IntN(3) > 0 {
			id = ID{id.Ms + 1, 0}
		}
		fields := []string{"a", fmt.Sprint(r.IntN(1000)), "", strings.Repeat("x", r.IntN(200))}
		if r.IntN(4) == 0 {
			fields = fields[2*r.IntN(2):][:2]
		}
		undo := w.UndoAppend()
		if w.Append(id, fields, w.Full(fields, w.limits)); r.IntN(8) == 0 {
			undo()
		} else {
			w.entries = append(w.entries, modelEntry{id, fields})
		}
	}
}

func (w *twin) verify(t *testing.T, r *rand.Rand) {
	require.NoError(t, w.Check())
	require.Equal(t, len(w.entries), w.Len())
	for _, span := range [][2]ID{{{}, MaxID()}, {w.randomID(r), w.randomID(r)}} {
		var want, up, down []modelEntry
		for _, e := range w.entries {
			if !e.id.Less(span[0]) && !span[1].Less(e.id) {
				want = append(want, e)
			}
		}
		for e := range w.Ascend(span[0], span[1]) {
			up = append(up, modelEntry{e.ID, e.AppendTo(nil)})
		}
		for e := range w.Descend(span[0], span[1]) {
			down = append(down, modelEntry{e.ID, e.AppendTo(nil)})
		}
		slices.Reverse(down)
		require.Equal(t, want, up)
		require.Equal(t, want, down)
	}
	got := map[ID]Pending{}
	for p := range w.Group("g").PendingFrom(ID{}) {
		p.turn = 0
		got[p.ID] = p
	}
	require.Equal(t, w.pending, got)
	byAge := slices.Collect(w.Group("g").PendingByAge())
	require.True(t, slices.IsSortedFunc(byAge, func(a, b Pending) int { return cmp.Compare(a.Time, b.Time) }))
}

func TestMatchesAModel(t *testing.T) {
	for seed := range uint64(10) {
		r := rand.New(rand.NewPCG(seed, 0))
		w := twin{Stream: new(Stream), pending: map[ID]Pending{}, limits: []Limits{{5, 600}, {1, 0}, {130, 0}}[seed%3]}
		w.CreateGroup("g", Position{})
		var others []twin
		for step := range 400 {
			w.edit(t, r)
			if step%4 == 0 {
				w.verify(t, r)
			}
			if step%40 == 0 {
				sibling := w.clone()
				for range 10 {
					sibling.edit(t, r)
				}
				others, w = append(others, w, sibling), w.clone()
			}
		}
		for _, other := range others {
			other.verify(t, r)
		}
	}
}

func TestEntriesAreFoundAfterTheLastOnesAreReplaced(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	w := twin{Stream: new(Stream), pending: map[ID]Pending{}, limits: Limits{Entries: 40}}
	w.CreateGroup("g", Position{})
	for range 60 {
		for range r.IntN(3 * markEvery) {
			e := modelEntry{ID{w.History().LastID.Ms + 1, 0}, []string{"f", strings.Repeat("x", r.IntN(40))}}
			w.Append(e.id, e.fields, w.Full(e.fields, w.limits))
			w.entries = append(w.entries, e)
		}
		w.verify(t, r)
		for range min(r.IntN(3*markEvery), len(w.entries)) {
			require.True(t, w.Delete(w.entries[len(w.entries)-1].id))
			w.entries = w.entries[:len(w.entries)-1]
		}
	}
}

func TestAnUndoneEntryKeepsItsStrings(t *testing.T) {
	s := new(Stream)
	s.Append(ID{1, 0}, []string{"f", "a"}, false)
	undo := s.UndoAppend()
	s.Append(ID{2, 0}, []string{"f", "b"}, false)
	e, _ := s.Last()
	undo()
	s.Append(ID{2, 0}, []string{"f", "c"}, false)
	assert.Equal(t, []string{"f", "b"}, e.AppendTo(nil))
}

func TestTokens(t *testing.T) {
	s := new(Stream)
	s.SetRetention(Retention{Seconds: 1, PerProducer: 2})
	for i, producer := range []string{"p", "q", "p", "p"} {
		s.Remember(Token{Producer: producer, Message: fmt.Sprint(i), ID: ID{uint64(i), 0}})
	}
	_, kept := s.Recall("p", "0")
	assert.False(t, kept, "the oldest makes way")
	assert.Equal(t, int64(1001), s.TokenDeadline())

	c := s.Clone()
	c.ExpireTokens(1002)
	require.NoError(t, c.Check())
	assert.Equal(t, []Token{{"p", "3", ID{3, 0}}}, slices.Collect(c.Tokens()))
	assert.Len(t, slices.Collect(s.Tokens()), 3)
	c.ExpireTokens(1003)
	assert.Equal(t, int64(math.MaxInt64), c.TokenDeadline())
}

func TestDigestIgnoresOnlyOrder(t *testing.T) {
	digest := func(fields string) string { return Digest(strings.Split(fields, ",")) }
	assert.Equal(t, digest("a,1,b,2"), digest("b,2,a,1"))
	seen := map[string]bool{}
	for _, fields := range []string{"a,1,b,2", "a,2,b,1", "a1,,b,2", "a,1", "1,a", "a,1,a,1", "b,2,b,2"} {
		assert.False(t, seen[digest(fields)], fields)
		seen[digest(fields)] = true
	}
}

func TestSizeIsTrue(t *testing.T) {
	assert.LessOrEqual(t, new(Stream).Size(), int64(288))

	const n = 100_000
	before := heaptest.Live()
	s, fields := new(Stream), []string{"field", strings.Repeat("v", 32)}
	for i := range uint64(n) {
		s.Append(ID{1 + i/10, i % 10}, fields, s.Full(fields, Limits{100, 4096}))
	}
	assert.InEpsilon(t, heaptest.Live()-before, s.Size(), 0.03)
	assert.Less(t, s.Size(), int64(45*n))

	s.CreateGroup("g", Position{})
	s.SetConsumer("g", Consumer{Name: "c"})
	for e := range s.All() {
		s.SetPending("g", Pending{ID: e.ID, Consumer: "c"})
	}
	assert.InEpsilon(t, heaptest.Live()-before, s.Size(), 0.25)

	s.DeleteConsumer("g", "c")
	s.DropOldest(n - 1)
	assert.Less(t, s.Size(), int64(10_000))
}

package hash

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/heap/heaptest"
)

var usual = Packing{MaxFields: 512, MaxLen: 64, Salt: 1}

type model struct {
	values    map[string]string
	deadlines map[string]int64
}

func (m model) require(t *testing.T, h *Hash) {
	require.NoError(t, h.Check())
	require.Equal(t, len(m.values), h.Len())
	require.True(t, maps.Equal(m.values, maps.Collect(h.All())))
	require.True(t, maps.Equal(m.values, maps.Collect(h.Copies)))
	require.True(t, maps.Equal(m.deadlines, maps.Collect(h.Deadlines())))
	var next, last int64
	if deadlines := slices.Sorted(maps.Values(m.deadlines)); len(deadlines) > 0 {
		if next = deadlines[0]; len(deadlines) == len(m.values) {
			last = deadlines[len(deadlines)-1]
		}
	}
	require.Equal(t, []int64{next, last}, []int64{h.NextDeadline(), h.LastDeadline()})
}

func TestMatchesMaps(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 0))
		p := Packing{MaxFields: rng.IntN(60), MaxLen: 280 + rng.IntN(40), Salt: seed}
		h, m := new(Hash), model{map[string]string{}, map[string]int64{}}
		frozen := map[*Hash]model{}
		for range 400 {
			field := strings.TrimPrefix(strconv.Itoa(rng.IntN(2+int(seed))), "0")
			want, present := m.values[field]
			got, found := h.Get(field)
			require.Equal(t, []any{want, present, m.deadlines[field]}, []any{got, found, h.Deadline(field)})
			deadline, found := h.Lifetime(field)
			require.Equal(t, []any{m.deadlines[field], present}, []any{deadline, found})
			switch op := rng.IntN(20); {
			case op < 10:
				m.values[field] = strings.Repeat("7", rng.IntN(1+rng.IntN(300)))
				require.Equal(t, !present, h.Set(field, m.values[field], p))
			case op < 13:
				require.Equal(t, present, h.Delete(field))
				delete(m.values, field)
				delete(m.deadlines, field)
			case op < 19 && present:
				deadline := rng.Int64N(1 + int64(seed%8))
				require.Equal(t, m.deadlines[field], h.SetDeadline(field, deadline, p))
				if delete(m.deadlines, field); deadline != 0 {
					m.deadlines[field] = deadline
				}
			case op == 19:
				frozen[h] = model{maps.Clone(m.values), maps.Clone(m.deadlines)}
				h = h.Clone()
			}
			m.require(t, h)
		}
		for h, m := range frozen {
			m.require(t, h)
		}
	}
}

func lettered(letters string, p Packing) *Hash {
	h := new(Hash)
	for _, letter := range strings.Split(letters, "") {
		h.Set(letter, letter+letter, p)
	}
	return h
}

// The orders are those of HKEYS on Redis 8.8.
func TestDeadlinesOrderAPackedHash(t *testing.T) {
	h := lettered("abcde", usual)
	for _, step := range []struct {
		field    string
		deadline int64
		want     string
	}{
		{"a", 0, "abcde"}, {"c", 100, "cabde"}, {"e", 50, "ecabd"}, {"a", 200, "ecabd"}, {"b", 900, "ecabd"},
		{"d", 900, "ecadb"}, {"b", 900, "ecabd"}, {"c", 0, "eabdc"}, {"e", 0, "abdce"}, {"c", 0, "abdce"},
	} {
		h.SetDeadline(step.field, step.deadline, usual)
		order := ""
		for field := range h.All() {
			order += field
		}
		require.Equal(t, step.want, order, "%+v", step)
	}
}

func TestKeepCopiesALongValueOfAPackedHash(t *testing.T) {
	h, p, long := new(Hash), Packing{MaxFields: 1, MaxLen: 1000}, strings.Repeat("a", 1000)
	h.Set("f", long, p)
	view, _ := h.Get("f")
	kept := h.Keep(view)
	h.Set("f", strings.ToUpper(long), p)
	assert.Equal(t, long, kept)
}

func TestALargeScheduleStaysInOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	h, m := new(Hash), model{map[string]string{}, map[string]int64{}}
	frozen := map[*Hash]model{}
	for step := range 30_000 {
		field, deadline := strconv.Itoa(rng.IntN(2000)), rng.Int64N(50)
		h.Set(field, "", usual)
		h.SetDeadline(field, deadline, usual)
		if m.values[field], m.deadlines[field] = "", deadline; deadline == 0 {
			delete(m.deadlines, field)
		}
		if step%3000 == 0 {
			frozen[h] = model{maps.Clone(m.values), maps.Clone(m.deadlines)}
			h = h.Clone()
		}
	}
	frozen[h] = m
	for h, m := range frozen {
		m.require(t, h)
	}
}

func TestEncodings(t *testing.T) {
	p := Packing{MaxFields: 3, MaxLen: 2}
	assert.Equal(t, "listpack", lettered("abc", p).Encoding())
	assert.Equal(t, "hashtable", lettered("abcd", p).Encoding())

	h := lettered("a", p)
	h.SetDeadline("a", 1, p)
	h.SetDeadline("a", 0, p)
	assert.Equal(t, "listpackex", h.Encoding())
	h.Set("a", "too long", p)
	assert.Equal(t, "hashtable", h.Encoding())
}

func TestAReservedHashIsBuiltInOneBuffer(t *testing.T) {
	text := strings.Repeat("0123456789", 3)
	h := new(Hash)
	assert.EqualValues(t, 1, testing.AllocsPerRun(10, func() {
		*h = Hash{}
		h.Reserve(10, 10*2*16, usual)
		for i := range 10 {
			h.Set(text[i:i+16], text[:16], usual)
		}
	}))
}

func TestRandomFieldsAreEven(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, p := range []Packing{usual, {}} {
		h := lettered("abcde", p)
		h.SetDeadline("c", 1, p)
		sampled, drawn := map[string]int{}, map[string]int{}
		for range 5000 {
			h.Sample(rng, 2, func(field, value string) { sampled[field+value]++ })
			h.Draw(rng, 2, func(field, value string) { drawn[field+value]++ })
		}
		for _, pair := range []string{"aaa", "bbb", "ccc", "ddd", "eee"} {
			assert.InDelta(t, 2000, sampled[pair], 200)
			assert.InDelta(t, 2000, drawn[pair], 200)
		}
	}
}

func TestSizeIsTheHeap(t *testing.T) {
	for _, c := range []struct{ hashes, fields, deadline int }{{10_000, 5, 0}, {1, 50_000, 0}, {1, 50_000, 1}} {
		hashes := make([]*Hash, c.hashes)
		before, size := heaptest.Live(), int64(0)
		for i := range hashes {
			hashes[i] = new(Hash)
			for n := range c.fields {
				field := fmt.Sprintf("%016d", n)
				hashes[i].Set(field, field+field, usual)
				hashes[i].SetDeadline(field, int64(c.deadline*n), usual)
			}
			size += hashes[i].Size()
		}
		assert.InEpsilon(t, heaptest.Live()-before, size, 0.1, "%+v", c)
		runtime.KeepAlive(hashes)
	}
}

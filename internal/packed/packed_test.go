package packed

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func randomString(r *rand.Rand) string {
	sizes := []int{0, 1, 1, 2, 3, 16, 16, 32, 254, 255, 256, 700}
	return strings.Repeat("ab\x00\xff"[r.IntN(4):][:1], sizes[r.IntN(len(sizes))])
}

// edit makes one random change to both l and model.
func edit(t *testing.T, r *rand.Rand, l *List, model []string) []string {
	s, i := randomString(r), r.IntN(len(model)+1)
	switch op := r.IntN(12); {
	case op == 0:
		l.PushFront(s)
		return slices.Insert(model, 0, s)
	case op == 1:
		l.PushBack(s)
		return append(model, s)
	case op == 2:
		l.Append(s, "x")
		return append(model, s, "x")
	case op == 3:
		l.Reserve(r.IntN(100), r.IntN(100))
	case op == 4:
		tail := l.Split(i)
		require.NoError(t, tail.Check())
		require.Equal(t, i, l.Len())
		l.Extend(&tail)
	case op == 5 || i == len(model):
		l.Insert(l.Seek(i), s, s)
		return slices.Insert(model, i, s, s)
	case op == 6:
		require.Equal(t, model[0], l.PopFront())
		return model[1:]
	case op == 7:
		require.Equal(t, model[len(model)-1], l.PopBack())
		return model[:len(model)-1]
	case op == 8:
		l.Replace(l.Seek(i), s)
		model[i] = s
	case op == 9:
		n := min(r.IntN(4), len(model)-i)
		l.Delete(l.Seek(i), n)
		return slices.Delete(model, i, i+n)
	case op == 10:
		dropped := l.DeleteFunc(1, func(p Pos) bool {
			entry, _ := l.Next(p)
			return entry == s
		})
		rest := slices.DeleteFunc(model, func(entry string) bool { return entry == s })
		require.Equal(t, len(model)-len(rest), dropped)
		return rest
	default:
		clone := l.Clone()
		l.Replace(0, "overwritten")
		*l = clone
	}
	return model
}

func TestMatchesASlice(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		var l List
		var model []string
		for range 150 {
			model = edit(t, r, &l, model)
			require.NoError(t, l.Check())
			require.True(t, slices.Equal(model, slices.Collect(l.All())))
			require.True(t, slices.Equal(model, l.AppendViews(nil)))
			for i, p := len(model)-1, l.End(); i >= 0; i-- {
				var entry string
				entry, p = l.Prev(p)
				require.True(t, entry == model[i])
				if i < len(model)-1 {
					first, second, after := l.NextPair(p)
					require.True(t, first == entry && second == model[i+1] && after == l.Skip(p, 2))
				}
			}

			from := r.IntN(len(model) + 1)
			n := r.IntN(len(model) - from + 1)
			require.True(t, slices.Equal(model[from:from+n], l.AppendCopies(nil, l.Seek(from), n)))

			s, stride, want := randomString(r), 1+r.IntN(3), -1
			for i := 0; i < len(model) && want < 0; i += stride {
				if model[i] == s {
					want = i
				}
			}
			p, i := l.Find(s, stride)
			require.Equal(t, want, i)
			if i >= 0 {
				require.Equal(t, l.Seek(i), p)
				require.Equal(t, s, l.At(i))
			}
		}
	}
}

func TestDeletingPairs(t *testing.T) {
	var l List
	l.Append("a", "1", "b", "22", "c", "")
	l.DeleteFunc(2, func(p Pos) bool {
		field, _ := l.Next(p)
		return field == "b"
	})
	assert.Equal(t, []string{"a", "1", "c", ""}, l.AppendViews(nil))
}

func TestCopiesOutliveWrites(t *testing.T) {
	var l List
	l.Append("old", "old")
	copies := l.AppendCopies(nil, 0, 2)
	l.Replace(0, "new")
	assert.Equal(t, []string{"old", "old"}, copies)
}

func TestSlackStaysSmall(t *testing.T) {
	var l List
	for range 2000 {
		l.Append(strings.Repeat("x", 32))
		require.LessOrEqual(t, l.Size(), int64(l.Bytes()*4/3+16))
	}
	for l.Len() > 0 {
		l.Delete(0, 1)
		require.LessOrEqual(t, l.Size(), int64(l.Bytes()*2+2))
	}
}

func TestCheckSeesABrokenLink(t *testing.T) {
	var l List
	l.Append("one", "three")
	l.buf[l.head] = 200
	assert.Error(t, l.Check())
}

// The weights are the growth of a listpack in Redis's DUMP.
func TestWeight(t *testing.T) {
	for s, want := range map[string]int{
		"": 2, "0": 2, "127": 2, "128": 3, "-1": 3, "-4096": 3, "4096": 4, "32767": 4, "32768": 5,
		"8388608": 6, "2147483648": 10, "-9223372036854775808": 10, "9223372036854775808": 21,
		"-0": 4, "01": 4, "+1": 4, "-": 3, "1a": 4,
		strings.Repeat("x", 63): 65, strings.Repeat("x", 64): 67, strings.Repeat("x", 125): 128,
		strings.Repeat("x", 126): 130, strings.Repeat("x", 4096): 4103,
	} {
		assert.Equal(t, want, Weight(s), s)
	}
}

func BenchmarkFind(b *testing.B) {
	var l List
	for i := range 128 {
		l.Append(fmt.Sprintf("field:%010d", i), strings.Repeat("v", 32))
	}
	for b.Loop() {
		l.Find("field:0000000064", 2)
	}
}

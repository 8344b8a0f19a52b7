package ember_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ember/ember"
	"github.com/stretchr/testify/require"
)

func ExampleCommands_SortGet() {
	store := ember.New()
	defer store.Close()

	_, _ = store.SAdd("team", "1", "2", "3")
	_, _ = store.HMSet("user:1", map[string]string{"name": "Ann", "age": "41"})
	_, _ = store.HMSet("user:2", map[string]string{"name": "Bob", "age": "29"})
	_, _ = store.HMSet("user:3", map[string]string{"name": "Cy", "age": "35"})

	youngest, _ := store.SortGet("team", ember.SortOptions{By: "user:*->age", Count: 2}, "user:*->name")
	for _, name := range youngest {
		fmt.Println(name.Value)
	}
	// Output:
	// Bob
	// Cy
}

func TestSortPagesAgreeWithAFullSort(t *testing.T) {
	s, _ := newStore(t)
	r := rand.New(rand.NewPCG(1, 2))
	numbers := make([]int, 700)
	for i := range numbers {
		numbers[i] = r.IntN(500) - 100
		must(s.RPush("l", strconv.Itoa(numbers[i])))
	}
	var ascending []string
	for _, n := range slices.Sorted(slices.Values(numbers)) {
		ascending = append(ascending, strconv.Itoa(n))
	}
	for range 100 {
		o := ember.SortOptions{Alpha: r.IntN(2) == 0, Desc: r.IntN(2) == 0, Offset: r.IntN(1 << r.IntN(11)), Count: 1 + r.IntN(40)}
		want := slices.Clone(ascending)
		if o.Alpha {
			slices.Sort(want)
		}
		if o.Desc {
			slices.Reverse(want)
		}
		want = want[min(o.Offset, len(want)):min(o.Offset+o.Count, len(want))]
		require.Equal(t, fmt.Sprint(want), fmt.Sprint(must(s.Sort("l", o))), "%+v", o)
	}
	require.Equal(t, ascending[1:], must(s.Sort("l", ember.SortOptions{Offset: 1, Count: math.MaxInt})))
}

func TestSortResultsAreCopies(t *testing.T) {
	s, _ := newStore(t)
	must(s.ZAdd("z", ember.Z{Member: "b", Score: 1}, ember.Z{Member: "a", Score: 2}))
	must(s.HSet("h:a", "f", "old"))
	values := must(s.SortGet("z", ember.SortOptions{By: ember.NoSort, Desc: true}, "#", "h:*->f"))
	must(s.HSet("h:a", "f", "new"))
	must(s.ZRem("z", "b"))
	require.Equal(t, []ember.Optional[string]{{Value: "a", Found: true}, {Value: "old", Found: true}, {Value: "b", Found: true}, {}}, values)
}

func TestSortRefusals(t *testing.T) {
	s, _ := newStore(t)
	must(s.RPush("l", slices.Repeat([]string{"a"}, 2000)...))
	require.NoError(t, s.Set("big:a", strings.Repeat("x", 1<<20)))
	alpha := ember.SortOptions{Alpha: true}

	require.ErrorIs(t, errOf(s.Sort("big:a", alpha)), ember.ErrWrongType)
	require.ErrorIs(t, errOf(s.Sort("l", ember.SortOptions{Offset: -1})), ember.ErrInvalid)
	require.ErrorIs(t, errOf(s.SortStore("l", "l", ember.SortOptions{})), ember.ErrNotFloat)
	require.ErrorIs(t, errOf(s.SortStore("l", "l", alpha, "big:*")), ember.ErrTooLarge)
	require.ErrorIs(t, errOf(s.SortGet("l", alpha, make([]string, 20_000)...)), ember.ErrTooLarge)
	require.ErrorIs(t, s.UpdateKeys([]string{"l"}, func(tx *ember.Tx) error {
		require.Len(t, must(tx.Sort("l", alpha)), 2000)
		return errOf(tx.SortGet("l", alpha, "other:*"))
	}), ember.ErrInvalid)
}

package ember_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ember/ember"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A reliable queue: a job stays in a list of its own until it is done.
func ExampleCommands_BLMove() {
	store := ember.New()
	defer store.Close()

	go store.RPush("jobs", "resize", "upload")

	job, _ := store.BLMove(context.Background(), "jobs", "working", ember.Left, ember.Right)
	fmt.Println(job)
	store.LRem("working", 1, job)
	fmt.Println(store.LRange("jobs", 0, -1))
	// Output:
	// resize
	// [upload] <nil>
}

// Keeping the three latest of something.
func ExampleCommands_LPush() {
	store := ember.New()
	defer store.Close()

	for _, page := range []string{"home", "search", "item", "cart"} {
		store.LPush("recent", page)
		store.LTrim("recent", 0, 2)
	}
	fmt.Println(store.LRange("recent", 0, -1))
	// Output: [cart item search] <nil>
}

func elementsOf(c ember.Commands, key string) []string { return must(c.LRange(key, 0, -1)) }

func TestListCommands(t *testing.T) {
	s, _ := newStore(t)
	is := func(want string) {
		t.Helper()
		require.Equal(t, want, strings.Join(elementsOf(s.Commands, "l"), ""))
	}
	assert.Zero(t, must(s.LPushX("l", "x")))
	assert.Zero(t, must(s.RPush("l")))
	assert.Zero(t, must(s.LInsert("l", ember.Left, "a", "x")))
	assert.Nil(t, must(s.LPopCount("l", 0)))
	assert.Zero(t, must(s.DBSize()))

	must(s.LPush("l", "b", "a"))
	assert.Equal(t, 6, must(s.RPushX("l", "c", "a", "b", "a")))
	is("abcaba")
	assert.Equal(t, []string{"b", "a"}, must(s.LRange("l", -2, math.MaxInt)))
	assert.Empty(t, must(s.LRange("l", math.MinInt, -7)))
	assert.Equal(t, "c", must(s.LIndex("l", -4)))
	assert.Equal(t, 1, must(s.LPos("l", "b")))
	assert.Equal(t, []int{3, 0}, must(s.LPosWith("l", "a", ember.LPosOptions{Rank: -2})))
	assert.Equal(t, []int{0, 3}, must(s.LPosWith("l", "a", ember.LPosOptions{MaxLen: 5})))
	assert.Empty(t, must(s.LPosWith("l", "a", ember.LPosOptions{Rank: math.MinInt})))

	assert.Equal(t, 2, must(s.LRem("l", -2, "a")))
	assert.Equal(t, 5, must(s.LInsert("l", ember.Right, "b", "x")))
	require.NoError(t, s.LSet("l", -1, "z"))
	is("abxcz")
	assert.Equal(t, "z", must(s.LMove("l", "l", ember.Right, ember.Left)))
	require.NoError(t, s.LTrim("l", 1, -1))
	assert.Equal(t, []string{"c", "x"}, must(s.RPopCount("l", 2)))
	assert.Equal(t, "a", must(s.LPop("l")))
	key, values, err := s.LMPop(ember.Left, 5, "none", "l")
	assert.Equal(t, []any{"l", []string{"b"}, nil}, []any{key, values, err})
	assert.Zero(t, must(s.DBSize()), "an empty list is deleted")
}

func TestListRefusalsChangeNothing(t *testing.T) {
	s, _ := newStore(t)
	must(s.RPush("l", "a"))
	require.NoError(t, s.Set("text", "x"))
	for want, got := range map[error][]error{
		ember.ErrNotFound: {
			errOf(s.RPop("none")), errOf(s.LIndex("l", 1)), errOf(s.LPos("l", "b")), s.LSet("l", -2, "x"), s.LSet("none", 0, "x"),
			errOf(s.LInsert("l", ember.Left, "b", "x")), errOf(s.LMove("none", "text", ember.Left, ember.Left)),
		},
		ember.ErrWrongType: {
			errOf(s.LPush("text", "x")), errOf(s.LLen("text")), errOf(s.LMove("l", "text", ember.Left, ember.Left)),
		},
		ember.ErrInvalid: {
			errOf(s.LPopCount("l", -1)), errOf(s.LMove("l", "l", 2, 0)), errOf(s.LInsert("l", 2, "a", "x")),
			errOf(s.LPosWith("l", "a", ember.LPosOptions{Count: -1})),
		},
	} {
		for i, err := range got {
			assert.ErrorIs(t, err, want, "call %d", i)
		}
	}
	assert.Equal(t, []string{"a"}, elementsOf(s.Commands, "l"))
}

// editListAtRandom makes one write to the lists "l" and "m".
func editListAtRandom(c ember.Commands, r *rand.Rand) {
	value := func() string { return strings.Repeat(string(rune('a'+r.IntN(8))), 150) }
	end := func() ember.ListEnd { return ember.ListEnd(r.IntN(2)) }
	var err error
	switch r.IntN(11) {
	case 0:
		_, err = c.LPush("l", value(), value())
	case 1, 2:
		_, err = c.RPush("l", slices.Repeat([]string{value(), value()}, 1+r.IntN(40))...)
	case 3:
		_, err = c.RPop("l")
	case 4:
		_, _, err = c.LMPop(end(), 1+r.IntN(5), "l")
	case 5:
		err = c.LSet("l", r.IntN(20)-10, value())
	case 6:
		_, err = c.LInsert("l", end(), value(), value())
	case 7:
		_, err = c.LRem("l", r.IntN(9)-4, value())
	case 8:
		err = c.LTrim("l", r.IntN(80), -1-r.IntN(3))
	default:
		_, err = c.LMove("l", []string{"l", "m"}[r.IntN(2)], end(), end())
	}
	if err != nil && !errors.Is(err, ember.ErrNotFound) {
		panic(err)
	}
}

func TestListHistoryIsUndoneForkedAndReplayed(t *testing.T) {
	dir, r := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	s := must(ember.Open(dir, ember.WithSync(ember.SyncEverySecond)))
	replica := must(s.Replicate())
	defer replica.Close()
	state := func(c ember.Commands) string {
		return strings.Join(elementsOf(c, "l"), ",") + "|" + strings.Join(elementsOf(c, "m"), ",")
	}
	edit := func(c ember.Commands) {
		for range 5 {
			editListAtRandom(c, r)
		}
	}
	for round := range 150 {
		if round%50 == 0 {
			must(s.RPush("l", slices.Repeat([]string{"first", strings.Repeat("a", 150)}, 300)...))
			require.NoError(t, s.Snapshot())
		}
		before := state(s.Commands)
		require.ErrorIs(t, s.Update(func(tx *ember.Tx) error {
			edit(tx.Commands)
			return context.Canceled
		}), context.Canceled)
		require.True(t, before == state(s.Commands), "after an undo")

		fork := must(s.Fork())
		edit(s.Commands)
		require.True(t, before == state(fork.Commands), "in a fork")
		require.NoError(t, fork.Close())
		checkInvariants(t, s.Commands)
	}
	want := state(s.Commands)
	require.NoError(t, replica.Wait(t.Context()))
	assert.True(t, want == state(replica.Commands), "on a replica")
	require.NoError(t, s.Close())
	s = must(ember.Open(dir))
	defer s.Close()
	assert.True(t, want == state(s.Commands), "after a reopen")
}

func TestAnUndoneListIsPackedAsItWas(t *testing.T) {
	s, _ := newStore(t)
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		must(s.Del("l", "m"))
		want := map[string][]string{}
		for _, key := range []string{"l", "m"} {
			// 53 of these fill a listpack to within an element of its limit.
			want[key] = slices.Repeat([]string{strings.Repeat("a", 150)}, 53-r.IntN(3))
			must(s.RPush(key, want[key]...))
		}
		require.ErrorIs(t, s.Update(func(tx *ember.Tx) error {
			for range 1 + r.IntN(4) {
				editListAtRandom(tx.Commands, r)
			}
			return context.Canceled
		}), context.Canceled)
		for key, elements := range want {
			require.Equal(t, "listpack", must(s.ObjectEncoding(key)))
			require.True(t, slices.Equal(elements, elementsOf(s.Commands, key)))
		}
		checkInvariants(t, s.Commands)
	}
}

func TestAnUndoneListIsUnpackedAsItWas(t *testing.T) {
	s, _ := newStore(t)
	for range 106 {
		must(s.RPush("l", strings.Repeat("a", 150)))
	}
	// What is left is two nodes of one element, each in a buffer for 53.
	for range 52 {
		must(s.LPop("l"))
		must(s.RPop("l"))
	}
	require.Equal(t, "quicklist", must(s.ObjectEncoding("l")))
	require.ErrorIs(t, s.Update(func(tx *ember.Tx) error {
		must(tx.LPop("l"))
		return context.Canceled
	}), context.Canceled)
	assert.Equal(t, "quicklist", must(s.ObjectEncoding("l")))
}

func TestBlockedPopsAreServedInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newStore(t)
		got := make([]string, 4)
		for i, wait := range []func() string{
			func() string { return fmt.Sprint(s.BLPop(t.Context(), "other", "q")) },
			func() string { return fmt.Sprint(s.BLMove(t.Context(), "q", "next", ember.Left, ember.Left)) },
			func() string { return fmt.Sprint(s.BLMPop(t.Context(), ember.Right, 2, "q")) },
			func() string { return fmt.Sprint(s.BRPop(t.Context(), "next")) },
		} {
			go func() { got[i] = wait() }()
			synctest.Wait()
		}
		require.Error(t, s.Update(func(tx *ember.Tx) error {
			must(tx.RPush("q", "undone"))
			return context.Canceled
		}))
		assert.Equal(t, 5, must(s.RPush("q", "a", "b", "c", "d", "e")))
		assert.Equal(t, []string{"c"}, elementsOf(s.Commands, "q"), "they are served before the push returns")
		synctest.Wait()
		assert.Equal(t, []string{"qa<nil>", "b<nil>", "q[e d] <nil>", "nextb<nil>"}, got)
	})
}

func TestABlockedPopEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newStore(t)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, _, err := s.BLPop(ctx, "q")
		require.ErrorIs(t, err, context.DeadlineExceeded)
		must(s.RPush("q", "a"))
		assert.Equal(t, 1, must(s.LLen("q")))

		assert.ErrorIs(t, s.Update(func(tx *ember.Tx) error {
			return errOf(tx.BLMove(t.Context(), "none", "q", ember.Left, ember.Left))
		}), ember.ErrNotFound)
	})
}

func TestAPushAndAPopAllocateOnlyTheResult(t *testing.T) {
	s, _ := newStore(t)
	must(s.RPush("q", slices.Repeat([]string{"element"}, 10_000)...))
	assert.Equal(t, 1.0, testing.AllocsPerRun(1000, func() {
		must(s.LPush("q", "element"))
		must(s.RPop("q"))
	}))
}

func BenchmarkListQueue(b *testing.B) {
	value := strings.Repeat("v", 32)
	for _, n := range []int{0, 100, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := ember.New()
			defer s.Close()
			must(s.RPush("q", slices.Repeat([]string{value}, n)...))
			for b.Loop() {
				must(s.LPush("q", value))
				must(s.RPop("q"))
			}
		})
	}
}

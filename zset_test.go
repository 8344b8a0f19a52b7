package ember_test

import (
	"cmp"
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

// ladder returns n members named in order, with the scores 0 to n-1.
func ladder(n int) []ember.Z {
	members := make([]ember.Z, n)
	for i := range members {
		members[i] = ember.Z{Member: fmt.Sprintf("m%04d", i), Score: float64(i)}
	}
	return members
}

// lettered adds a, b, c, d and e with the scores 1 to 5, to a set that is small or large.
func lettered(s *ember.Store, key string, large bool) {
	if large {
		must(s.ZAdd(key, ember.Z{Member: strings.Repeat("x", 65), Score: 9}))
	}
	for i, member := range strings.Split("abcde", "") {
		must(s.ZAdd(key, ember.Z{Member: member, Score: float64(i + 1)}))
	}
	must(s.ZRemRange(key, ember.ByScore(9, 9)))
}

func spellZ(members []ember.Z) string {
	words := make([]string, len(members))
	for i, z := range members {
		words[i] = fmt.Sprint(z.Member, z.Score)
	}
	return strings.Join(words, " ")
}

func TestZRanges(t *testing.T) {
	inf := math.Inf(1)
	for _, large := range []bool{false, true} {
		for _, c := range []struct {
			r    ember.Range
			want string
		}{
			{ember.Range{}, "a1 b2 c3 d4 e5"},
			{ember.Range{}.Rev().Limit(1, 2), "d4 c3"},
			{ember.ByRank(0, 1).Rev(), "e5 d4"},
			{ember.ByRank(-2, math.MaxInt), "d4 e5"},
			{ember.ByRank(math.MinInt, 0), "a1"},
			{ember.ByRank(0, -6), ""},
			{ember.ByRank(3, 1), ""},
			{ember.ByRank(1, 3).ExcludeHi(), "b2 c3"},
			{ember.ByScore(2, 4).Rev(), "d4 c3 b2"},
			{ember.ByScore(4, 2).Rev(), ""},
			{ember.ByScore(2, 4).ExcludeLo().ExcludeHi(), "c3"},
			{ember.ByScore(-inf, inf).Limit(3, -1), "d4 e5"},
			{ember.ByScore(-inf, 4).Rev().Limit(1, math.MaxInt), "c3 b2 a1"},
			{ember.ByScore(-inf, inf).Limit(-1, 2), ""},
			{ember.ByLex("b", "d").ExcludeLo(), "c3 d4"},
			{ember.ByLex("cc", "").UnboundedHi(), "d4 e5"},
			{ember.ByLex("z", "b").UnboundedLo().Rev(), "b2 a1"},
		} {
			s, _ := newStore(t)
			lettered(s, "z", large)
			got := must(s.ZRange("z", c.r))
			assert.Equal(t, c.want, spellZ(got))
			assert.Equal(t, len(got), must(s.ZCount("z", c.r)))
			assert.Equal(t, len(got), must(s.ZRangeStore("copy", "z", c.r)))
			assert.ElementsMatch(t, got, must(s.ZRange("copy", ember.Range{})))
			assert.Equal(t, len(got), must(s.ZRemRange("z", c.r)))
			assert.Equal(t, 5, must(s.ZUnionStore("z", "z", "copy")))
			assert.Equal(t, c.want, spellZ(got), "a result outlives later writes")
		}
	}
}

func TestZAddConditions(t *testing.T) {
	for when, want := range map[ember.ZAddCondition]string{
		ember.ZAddAlways: "b0 new7 a9", ember.ZAddNX: "a1 b2 new7", ember.ZAddXX: "b0 a9",
		ember.ZAddGT: "b2 new7 a9", ember.ZAddLT: "b0 a1 new7", ember.ZAddXXGT: "b2 a9", ember.ZAddXXLT: "b0 a1",
	} {
		s, _ := newStore(t)
		must(s.ZAdd("z", ember.Z{Member: "a", Score: 1}, ember.Z{Member: "b", Score: 2}))
		result := must(s.ZAddWith("z", when, ember.Z{Member: "a", Score: 9}, ember.Z{Member: "b", Score: 0}, ember.Z{Member: "new", Score: 7}))
		assert.Equal(t, want, spellZ(must(s.ZRange("z", ember.Range{}))))
		assert.Equal(t, ember.ZAddResult{
			Added: strings.Count(want, "new"), Updated: strings.Count(want, "a9") + strings.Count(want, "b0"),
		}, result)
	}
}

func TestZSetBadInputChangesNothing(t *testing.T) {
	s, _ := newStore(t)
	nan, inf := math.NaN(), math.Inf(1)
	must(s.ZAdd("z", ember.Z{Member: "a", Score: inf}))
	require.NoError(t, s.Set("text", "v"))

	for i, err := range []error{
		errOf(s.ZAdd("z", ember.Z{Member: "b", Score: 1}, ember.Z{Member: "c", Score: nan})),
		errOf(s.ZAddWith("z", 99, ember.Z{Member: "b", Score: 1})),
		errOf(s.ZIncrBy("z", nan, "a")),
		errOf(s.ZRemRange("z", ember.ByScore(nan, inf))),
		errOf(s.ZPopMinN("z", -1)),
		errOf(s.ZRandMemberN("z", math.MinInt)),
		errOf(s.ZUnionStore("z")),
		errOf(s.ZUnionStoreWith("z", ember.ZCombineOptions{Weights: []float64{1, 2}}, "z")),
		errOf(s.ZInterStoreWith("z", ember.ZCombineOptions{Weights: []float64{nan}}, "z")),
		errOf(s.ZInterStoreWith("z", ember.ZCombineOptions{Aggregate: 99}, "z")),
		errOf(s.ZInterCard(-1, "z")),
	} {
		assert.ErrorIs(t, err, ember.ErrInvalid, i)
	}
	assert.ErrorIs(t, errOf(s.ZIncrBy("z", -inf, "a")), ember.ErrOverflow)
	assert.ErrorIs(t, errOf(s.ZAdd("text", ember.Z{})), ember.ErrWrongType)
	assert.ErrorIs(t, errOf(s.ZDiffStore("z", "absent", "text")), ember.ErrWrongType)
	assert.ErrorIs(t, errOf(s.ZRank("z", "b")), ember.ErrNotFound)
	assert.ErrorIs(t, errOf(s.ZPopMax("absent")), ember.ErrNotFound)
	assert.ErrorIs(t, errOf(s.ZRandMember("absent")), ember.ErrNotFound)
	assert.Zero(t, must(s.ZAdd("absent")))
	assert.Zero(t, must(s.ZAddWith("absent", ember.ZAddXX, ladder(200)...)))

	assert.Equal(t, "a+Inf", spellZ(must(s.ZRange("z", ember.Range{}))))
	assert.Equal(t, 2, must(s.DBSize()))
}

func TestZCombinationsTakePlainSets(t *testing.T) {
	s, _ := newStore(t)
	must(s.ZAdd("z", ember.Z{Member: "x", Score: 1}, ember.Z{Member: "y", Score: 2}))
	must(s.SAdd("set", "x", "7"))
	counted := ember.ZCombineOptions{Weights: []float64{2, 5}, Aggregate: ember.AggregateCount}
	assert.Equal(t, "71 x2 y2", spellZ(must(s.ZUnion("z", "set", "absent"))))
	assert.Equal(t, "y2 75 x7", spellZ(must(s.ZUnionWith(counted, "z", "set"))))
	assert.Equal(t, "x2", spellZ(must(s.ZInter("z", "set"))))
	assert.Equal(t, "71", spellZ(must(s.ZDiff("set", "z"))))
	assert.Equal(t, 1, must(s.ZInterCard(1, "z", "z")))
}

func TestZScanAndRandomMembers(t *testing.T) {
	s, _ := newStore(t)
	all := ladder(1000)
	must(s.ZAdd("z", all...))
	var seen []ember.Z
	for z, err := range s.ZScan("z", ember.ScanOptions{Match: "m00*", Count: 20}) {
		require.NoError(t, err)
		seen = append(seen, z)
		must(s.ZAdd("z", ember.Z{Member: "new" + z.Member, Score: -1}))
	}
	assert.ElementsMatch(t, all[:100], seen)

	assert.Equal(t, 100, must(s.ZRemRange("z", ember.ByScore(-1, -1))))
	for count, n := range map[int]int{5: 5, 2000: 1000, -5: 5, -2000: 2000} {
		picked := must(s.ZRandMemberN("z", count))
		assert.Len(t, picked, n)
		for _, z := range picked {
			require.Equal(t, all[int(z.Score)], z)
		}
	}
}

func TestBlockedZPopsAreServedInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newStore(t)
		got := make([]string, 2)
		for i, pop := range []func(context.Context, ...string) (string, ember.Z, error){s.BZPopMax, s.BZPopMin} {
			go func() {
				key, z, err := pop(t.Context(), "other", "z")
				got[i] = fmt.Sprintln(key, z.Member, err)
			}()
			synctest.Wait()
		}
		must(s.ZAdd("z", ladder(3)...))
		assert.Equal(t, "m00011", spellZ(must(s.ZRange("z", ember.Range{}))))
		synctest.Wait()
		assert.Equal(t, []string{"z m0002 <nil>\n", "z m0000 <nil>\n"}, got)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, _, err := s.BZMPop(ctx, ember.ZMin, 5, "other")
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

// editZSets makes one random change to the keys z0, z1 and z2.
func editZSets(c ember.Commands, r *rand.Rand) error {
	key := func() string { return fmt.Sprint("z", r.IntN(3)) }
	member := func() string { return fmt.Sprint("m", r.IntN(400)) }
	score := func() float64 { return float64(r.IntN(40)) / 4 }
	switch r.IntN(12) {
	case 0:
		return errOf(c.ZRem(key(), member(), member()))
	case 1:
		return errOf(c.ZIncrBy(key(), score(), member()))
	case 2:
		return errOf(c.ZPopMaxN(key(), r.IntN(300)))
	case 3:
		return errOf(c.ZRemRange(key(), ember.ByScore(score(), score())))
	case 4:
		return errOf(c.ZUnionStore(key(), key(), key()))
	case 5:
		return errOf(c.ZRangeStore(key(), key(), ember.ByRank(r.IntN(9), r.IntN(200))))
	}
	members := make([]ember.Z, r.IntN(140))
	for i := range members {
		members[i] = ember.Z{Member: member(), Score: score()}
	}
	return errOf(c.ZAddWith(key(), ember.ZAddCondition(r.IntN(7)), members...))
}

func zsetsOf(c ember.Commands) (contents [3]string) {
	for i := range contents {
		key := fmt.Sprint("z", i)
		encoding, _ := c.ObjectEncoding(key)
		contents[i] = encoding + " " + spellZ(must(c.ZRange(key, ember.Range{})))
	}
	return contents
}

func TestZSetsThroughUndoForkAndReplay(t *testing.T) {
	s, _ := newStore(t)
	replica := must(s.Replicate())
	defer replica.Close()
	r, errUndo := rand.New(rand.NewPCG(1, 2)), errors.New("undo")
	for round := range 150 {
		before, fork := zsetsOf(s.Commands), s
		if round%3 == 0 {
			fork = must(s.Fork())
		}
		err := s.Update(func(tx *ember.Tx) error {
			return cmp.Or(editZSets(tx.Commands, r), editZSets(tx.Commands, r), editZSets(tx.Commands, r), errUndo)
		})
		require.ErrorIs(t, err, errUndo)
		require.Equal(t, before, zsetsOf(s.Commands))

		require.NoError(t, editZSets(s.Commands, r))
		require.NoError(t, s.Update(func(tx *ember.Tx) error { return editZSets(tx.Commands, r) }))
		if fork != s {
			require.Equal(t, before, zsetsOf(fork.Commands))
			require.NoError(t, editZSets(fork.Commands, r))
			require.NoError(t, fork.Close())
		}
		require.NoError(t, replica.Wait(t.Context()))
		require.Equal(t, zsetsOf(s.Commands), zsetsOf(replica.Commands))
		checkInvariants(t, s.Commands)
	}
}

func TestZSetsSurviveAReopen(t *testing.T) {
	dir, r := t.TempDir(), rand.New(rand.NewPCG(3, 4))
	s := must(ember.Open(dir, ember.WithSync(ember.SyncEverySecond)))
	big := ladder(60_000)
	must(s.ZAdd("big", big...))
	for i := range 60 {
		require.NoError(t, editZSets(s.Commands, r))
		if i == 55 {
			require.NoError(t, s.Snapshot())
		}
	}
	want := zsetsOf(s.Commands)
	require.NoError(t, s.Close())

	s = must(ember.Open(dir))
	defer s.Close()
	assert.Equal(t, want, zsetsOf(s.Commands))
	assert.True(t, slices.Equal(big, must(s.ZRange("big", ember.Range{}))))
}

func TestZSetAllocations(t *testing.T) {
	for _, n := range []int{50, 5000} {
		s, _ := newStore(t)
		must(s.ZAdd("z", ladder(n)...))
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			must(s.ZRank("z", "m0007"))
			must(s.ZCount("z", ember.ByScore(1, 9)))
			must(s.ZIncrBy("z", 1, "m0007"))
		}))
		assert.Equal(t, 2.0, testing.AllocsPerRun(100, func() { must(s.ZRange("z", ember.ByRank(0, 9).Rev())) }))
	}
}

func ExampleCommands_ZRange() {
	store := ember.New()
	defer store.Close()

	_, _ = store.ZAdd("scores", ember.Z{Member: "ada", Score: 310}, ember.Z{Member: "bo", Score: 120}, ember.Z{Member: "cy", Score: 275})
	_, _ = store.ZIncrBy("scores", 200, "bo")

	top, _ := store.ZRange("scores", ember.ByRank(0, 1).Rev())
	rank, _ := store.ZRevRank("scores", "cy")
	below, _ := store.ZRange("scores", ember.ByScore(0, 320).ExcludeHi())
	fmt.Println(top)
	fmt.Println(rank)
	fmt.Println(below)
	// Output:
	// [{bo 320} {ada 310}]
	// 2
	// [{cy 275} {ada 310}]
}

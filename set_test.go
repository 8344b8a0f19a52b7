package ember_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/stretchr/testify/require"
)

func ExampleCommands_SInter() {
	store := ember.New()
	defer store.Close()

	_, _ = store.SAdd("follows:ann", "cy", "di", "ed")
	_, _ = store.SAdd("follows:bob", "di", "ed", "flo")

	common, _ := store.SInter("follows:ann", "follows:bob")
	slices.Sort(common)
	fmt.Println(common)
	fmt.Println(store.SDiff("follows:bob", "follows:ann"))
	// Output:
	// [di ed]
	// [flo] <nil>
}

func setMembers(prefix string, from, to int) (members []string) {
	for i := from; i < to; i++ {
		members = append(members, prefix+strconv.Itoa(i))
	}
	return members
}

func sortedMembers(members []string, err error) []string {
	return slices.Sorted(slices.Values(must(members, err)))
}

// eachSetForm runs test on a store whose key "s" holds members in one of the three forms.
func eachSetForm(t *testing.T, test func(t *testing.T, s *ember.Store, members []string)) {
	for form, members := range map[string][]string{
		"intset": setMembers("", 0, 60), "listpack": setMembers("m", 0, 60), "hashtable": setMembers("m", 0, 900),
	} {
		t.Run(form, func(t *testing.T) {
			s, _ := newStore(t)
			require.Equal(t, len(members), must(s.SAdd("s", members...)))
			require.EqualValues(t, form, must(s.ObjectEncoding("s")))
			test(t, s, slices.Sorted(slices.Values(members)))
		})
	}
}

func TestSetMembership(t *testing.T) {
	eachSetForm(t, func(t *testing.T, s *ember.Store, members []string) {
		require.Zero(t, must(s.SAdd("s", members[0])))
		require.Equal(t, members, sortedMembers(s.SMembers("s")))
		require.Equal(t, []bool{true, false, false}, must(s.SMIsMember("s", members[0], "00", "")))

		var scanned []string
		for member, err := range s.SScan("s", ember.ScanOptions{Match: "*7", Count: 20}) {
			scanned = append(scanned, must(member, err))
		}
		require.Len(t, scanned, len(members)/10)

		require.True(t, must(s.SMove("s", "s", members[0])))
		require.True(t, must(s.SMove("s", "other", members[0])))
		require.False(t, must(s.SMove("s", "other", members[0])))
		require.True(t, must(s.SIsMember("other", members[0])))

		popped := append(must(s.SPopN("s", len(members)-5)), must(s.SPop("s")), members[0])
		require.Equal(t, 3, must(s.SCard("s")))
		require.Equal(t, members, sortedMembers(append(popped, must(s.SMembers("s"))...), nil))
		require.Equal(t, 3, must(s.SRem("s", members...)))
		require.Equal(t, 1, must(s.DBSize()))
		require.ErrorIs(t, errOf(s.SPop("s")), ember.ErrNotFound)
		require.ErrorIs(t, errOf(s.SRandMember("s")), ember.ErrNotFound)
	})
}

func TestSetAlgebra(t *testing.T) {
	for _, n := range []int{10, 2000} {
		s, _ := newStore(t)
		must(s.SAdd("a", setMembers("m", 0, 2*n)...))
		must(s.SAdd("b", setMembers("m", n, 3*n)...))
		between := func(from, to int) []string { return sortedMembers(setMembers("m", from, to), nil) }

		require.Equal(t, between(n, 2*n), sortedMembers(s.SInter("a", "b")))
		require.Equal(t, between(0, 3*n), sortedMembers(s.SUnion("a", "none", "b")))
		require.Equal(t, between(0, n), sortedMembers(s.SDiff("a", "none", "b")))
		require.Equal(t, n, must(s.SInterCard(0, "a", "b")))
		require.Equal(t, 3, must(s.SInterCard(3, "a", "b")))

		require.NoError(t, s.SetEx("dest", "text", time.Hour))
		require.Equal(t, 3*n, must(s.SUnionStore("dest", "a", "b")))
		require.Equal(t, ember.NoExpiry, must(s.TTL("dest")))
		require.Equal(t, n, must(s.SDiffStore("dest", "dest", "a")))
		require.Equal(t, between(2*n, 3*n), sortedMembers(s.SMembers("dest")))
		require.Zero(t, must(s.SInterStore("dest", "a", "none")))
		require.Equal(t, 2, must(s.DBSize()))
	}
}

func TestSetRefusals(t *testing.T) {
	s, _ := newStore(t)
	must(s.SAdd("s", "a"))
	must(s.SAdd("long", strings.Repeat("x", 1<<20)))
	require.NoError(t, s.Set("text", "v"))
	for want, got := range map[error][]error{
		ember.ErrWrongType: {
			errOf(s.SAdd("text", "a")), errOf(s.SMove("s", "text", "a")), errOf(s.SPopN("text", 0)),
			errOf(s.SInter("none", "text")), errOf(s.SUnionStore("s", "long", "text")),
		},
		ember.ErrInvalid: {errOf(s.SPopN("s", -1)), errOf(s.SInterCard(-1, "s")), errOf(s.SUnion()), errOf(s.SDiffStore("s"))},
		ember.ErrTooLarge: {
			errOf(s.SRandMemberN("s", math.MinInt)), errOf(s.SRandMemberN("s", -1<<30)), errOf(s.SRandMemberN("long", -2000)),
		},
	} {
		for i, err := range got {
			require.ErrorIs(t, err, want, i)
		}
	}
	require.Equal(t, []string{"a"}, must(s.SRandMemberN("s", math.MaxInt)))
	require.Zero(t, must(s.SAdd("none")))
	require.Equal(t, 3, must(s.DBSize()))
}

func TestRandomMembersAreUniform(t *testing.T) {
	eachSetForm(t, func(t *testing.T, s *ember.Store, members []string) {
		must(s.SRem("s", members[:len(members)/3]...))
		n := must(s.SCard("s"))
		for name, draw := range map[string]func() []string{
			"one":      func() []string { return []string{must(s.SRandMember("s"))} },
			"distinct": func() []string { return must(s.SRandMemberN("s", 7)) },
			"repeats":  func() []string { return must(s.SRandMemberN("s", -n)) },
			"popped": func() []string {
				popped := must(s.SPopN("s", 3))
				must(s.SAdd("s", popped...))
				return popped
			},
		} {
			counts, total := map[string]float64{}, 0.0
			for total < 30*float64(n) {
				for _, member := range draw() {
					counts[member]++
					total++
				}
			}
			var chi2 float64
			for _, count := range counts {
				chi2 += math.Pow(count-total/float64(n), 2) / (total / float64(n))
			}
			require.Len(t, counts, n, name)
			require.Less(t, chi2, float64(n)+6*math.Sqrt(2*float64(n)), name)
		}
	})
}

func TestSetsSurviveUndoForkAndReplay(t *testing.T) {
	keys := []string{"a", "b", "c"}
	contents := func(c ember.Commands) (all [][]string) {
		for _, key := range keys {
			members := must(c.SMembers(key))
			if len(members) > 0 && must(c.ObjectEncoding(key)) == "hashtable" {
				slices.Sort(members)
			}
			all = append(all, members)
		}
		return all
	}
	requireSame := func(want, got ember.Commands) {
		for _, key := range keys {
			require.Equal(t, sortedMembers(want.SMembers(key)), sortedMembers(got.SMembers(key)))
		}
		checkInvariants(t, got)
	}
	r := rand.New(rand.NewPCG(1, 2))
	change := func(c ember.Commands) {
		key, other, from := keys[r.IntN(3)], keys[r.IntN(3)], r.IntN(100)
		members := setMembers([]string{"", "m"}[r.IntN(2)], from, from+r.IntN(1<<r.IntN(11)))
		switch r.IntN(9) {
		case 0:
			must(c.SRem(key, members...))
		case 1:
			must(c.SPopN(key, max(must(c.SCard(key))-r.IntN(20), 0)))
		case 2:
			must(c.SMove(key, other, strconv.Itoa(from)))
		case 3:
			must(c.SInterStore(key, key, other))
		case 4:
			must(c.SDiffStore(key, other, key))
		case 5:
			must(c.SUnionStore(key, other, keys[0]))
		default:
			must(c.SAdd(key, members...))
		}
	}

	dir, undo := t.TempDir(), errors.New("undo")
	s := must(ember.Open(dir, ember.WithSeed(1), ember.WithSync(ember.SyncEverySecond)))
	replica := must(s.Replicate())
	defer replica.Close()
	for round := range 100 {
		change(s.Commands)
		before := contents(s.Commands)
		require.ErrorIs(t, s.Update(func(tx *ember.Tx) error {
			for range 4 {
				change(tx.Commands)
			}
			return undo
		}), undo)
		require.Equal(t, before, contents(s.Commands))

		fork := must(s.Fork())
		change(s.Commands)
		require.Equal(t, before, contents(fork.Commands))
		require.NoError(t, fork.Close())
		checkInvariants(t, s.Commands)
		if round == 90 {
			require.NoError(t, s.Snapshot())
		}
	}
	require.NoError(t, replica.Wait(t.Context()))
	requireSame(s.Commands, replica.Commands)

	final := must(s.Fork())
	defer final.Close()
	require.NoError(t, s.Close())
	s = must(ember.Open(dir))
	defer s.Close()
	requireSame(final.Commands, s.Commands)
}

func TestSetCommandsDoNotAllocate(t *testing.T) {
	eachSetForm(t, func(t *testing.T, s *ember.Store, members []string) {
		require.Zero(t, testing.AllocsPerRun(100, func() {
			must(s.SRem("s", members[0]))
			must(s.SAdd("s", members[0]))
			must(s.SIsMember("s", members[0]))
		}))
	})
}

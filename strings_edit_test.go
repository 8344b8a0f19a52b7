package ember_test

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/simdisk"
	"github.com/stretchr/testify/require"
)

var editedKeys = []string{"a", "b", "c"}

// editAString makes one random change, of a size that takes strings through all their forms.
func editAString(t *testing.T, r *rand.Rand, c ember.Commands) {
	key := func() string { return editedKeys[r.IntN(len(editedKeys))] }
	size := func() int { return r.IntN([]int{4, 4, 30, 600, 8000, 40_000, 150_000}[r.IntN(7)]) }
	text := func(n int) string { return strings.Repeat(string([]byte{byte(r.IntN(3) * r.IntN(128))}), n) }
	var err error
	switch r.IntN(14) {
	case 0:
		err = c.Set(key(), text(size()+r.IntN(6)/5*600_000))
	case 1, 2:
		_, err = c.Del(key())
	case 3:
		_, err = c.Append(key(), text(size()))
	case 4:
		_, err = c.SetRange(key(), int64(size()), text(size()))
	case 5:
		_, err = c.SetBit(key(), int64(size()*8+r.IntN(8)), r.IntN(2) == 0)
	case 6:
		f := ember.BitField{Offset: int64(size() * 7), Width: 1 + r.IntN(63), Overflow: ember.Overflow(r.IntN(3))}
		_, err = c.BitField(key(), f.IncrBy(r.Int64N(1000)), f.Get())
	case 7:
		_, err = c.BitOp([]ember.BitOperator{ember.BitAnd, ember.BitXor, ember.BitDiff1}[r.IntN(3)], key(), key(), key())
	case 8, 9:
		_, err = c.PFAdd(key(), visitors(r.IntN(1e6), size()%3000)...)
	case 10:
		_, err = c.PFCount(key())
	case 11:
		err = c.PFMerge(key(), key())
	case 12:
		_, err = c.Expire(key(), time.Hour)
	case 13:
		if from, to := key(), key(); from != to {
			_, err = c.Copy(from, to, 0, true)
		}
	}
	if !errors.Is(err, ember.ErrWrongType) && !errors.Is(err, ember.ErrNotFound) {
		require.NoError(t, err)
	}
}

func visitors(from, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = "e" + strconv.Itoa(from+i)
	}
	return names
}

// editedStrings sums up the strings as GET, BITCOUNT and TTL show them.
func editedStrings(c ember.Commands) (summary []string) {
	for _, key := range editedKeys {
		digest, _ := c.Digest(key)
		ttl, _ := c.TTL(key)
		summary = append(summary, digest, ttl.String(), strconv.FormatInt(must(c.BitCount(key)), 10))
	}
	return summary
}

func TestStringEditsAreUndoneForkedAndReplayed(t *testing.T) {
	for seed := range uint64(4) {
		r := rand.New(rand.NewPCG(seed, 0))
		disk, clock := simdisk.New(), ember.WithClock(ember.NewManualClock(start))
		s := openStore(t, "/db", ember.WithFS(disk), clock)
		replica := must(s.Replicate())
		forks := map[*ember.Store][]string{}
		var kept [][2]string
		keep := func(c ember.Commands) {
			if value, err := c.Get(editedKeys[r.IntN(len(editedKeys))]); err == nil && r.IntN(2) == 0 {
				kept = append(kept, [2]string{value, strings.Clone(value)})
			}
		}
		for range 150 {
			before := editedStrings(s.Commands)
			switch r.IntN(20) {
			case 0:
				forks[must(s.Fork())] = before
			case 1:
				require.NoError(t, s.Snapshot())
			}
			var outcome error
			if r.IntN(2) == 0 {
				outcome = errors.New("undo it")
			}
			require.Equal(t, outcome, s.Update(func(tx *ember.Tx) error {
				for range 1 + r.IntN(4) {
					if editAString(t, r, tx.Commands); r.IntN(4) == 0 {
						keep(tx.Commands)
					}
				}
				return outcome
			}))
			if outcome != nil {
				require.Equal(t, before, editedStrings(s.Commands))
			}
			editAString(t, r, s.Commands)
			require.NoError(t, replica.Wait(t.Context()))
			require.Equal(t, editedStrings(s.Commands), editedStrings(replica.Commands))
			checkInvariants(t, s.Commands)
		}
		for _, pair := range kept {
			require.True(t, pair[0] == pair[1], "a result changed")
		}
		for fork, want := range forks {
			require.Equal(t, want, editedStrings(fork.Commands))
			require.NoError(t, fork.Close())
		}
		checkInvariants(t, replica.Commands)
		require.NoError(t, replica.Close())
		reopened := openStore(t, "/db", ember.WithFS(disk.Kill()), clock)
		require.Equal(t, editedStrings(s.Commands), editedStrings(reopened.Commands))
	}
}

func TestResultsOutliveEdits(t *testing.T) {
	s, _ := newStore(t)
	must(s.SetRange("paged", 100_000, "x"))
	must(s.SetRange("long", 5000, "x"))
	require.NoError(t, s.Set("whole", strings.Repeat("y", 1<<20)))
	must(s.PFAdd("sketch", visitors(0, 3000)...))
	for key, edit := range map[string]func(){
		"paged":  func() { must(s.SetRange("paged", 0, "changed")) },
		"long":   func() { must(s.SetRange("long", 0, "changed")) },
		"whole":  func() { must(s.SetRange("whole", 0, "changed")) },
		"sketch": func() { must(s.PFAdd("sketch", visitors(3000, 30_000)...)) },
	} {
		all, part := must(s.Get(key)), must(s.GetRange(key, 0, 99))
		want := strings.Clone(all)
		edit()
		require.True(t, want == all && want[:100] == part, key)
		require.NotEqual(t, part, must(s.GetRange(key, 0, 99)))
	}
}

func TestStringEditsAsRedisCommands(t *testing.T) {
	s, _ := newStore(t)
	feed := must(s.Changes(ember.FeedOptions{}))
	defer feed.Close()
	require.NoError(t, s.Update(func(tx *ember.Tx) error {
		must(tx.SetBit("bits", 9, true))
		must(tx.Append("bits", "x"))
		must(tx.BitField("bits", ember.BitField{Offset: 32, Width: 8}.Set('y')))
		must(tx.PFAdd("seen", "a", "a", "b"))
		return errOf(tx.PFCount("seen"))
	}))
	var got []string
	for _, command := range must(feed.Next(t.Context())).Commands() {
		got = append(got, strings.Join(command.Args, " "))
	}
	require.Equal(t, []string{
		"SETBIT bits 9 1", "SETRANGE bits 2 x", "SETRANGE bits 4 \x00", "SETRANGE bits 4 y", "PFADD seen a b", "PFCOUNT seen",
	}, got)
}

func TestStringsEndAt512MB(t *testing.T) {
	s, _ := newStore(t)
	const lastBit, length = 1<<32 - 1, 512 << 20
	require.False(t, must(s.SetBit("k", lastBit, true)))
	require.Less(t, must(s.MemoryUsage("k")), int64(64<<10))
	require.EqualValues(t, int64(lastBit), must(s.BitPos("k", true)))
	require.EqualValues(t, length, must(s.BitOp(ember.BitOr, "copy", "k")))
	require.Equal(t, "\x00\x01", must(s.GetRange("copy", -2, -1)))

	require.ErrorIs(t, errOf(s.SetBit("k", lastBit+1, true)), ember.ErrInvalid)
	require.ErrorIs(t, errOf(s.GetBit("k", -1)), ember.ErrInvalid)
	require.ErrorIs(t, errOf(s.Append("k", "x")), ember.ErrTooLarge)
	require.ErrorIs(t, errOf(s.SetRange("k", length-1, "xy")), ember.ErrTooLarge)
	require.ErrorIs(t, errOf(s.BitField("k", ember.BitField{Offset: lastBit, Width: 2}.Set(0))), ember.ErrTooLarge)
	require.ErrorIs(t, errOf(s.LCS("k", "copy")), ember.ErrTooLarge)
	require.ErrorIs(t, errOf(s.PFCount("k")), ember.ErrWrongType)
	require.Equal(t, length, must(s.StrLen("k")))
	require.EqualValues(t, 1, must(s.BitCount("k")))
}

func TestBadBitArgumentsChangeNothing(t *testing.T) {
	s, _ := newStore(t)
	good := ember.BitField{Width: 8}.Set(1)
	for _, f := range []ember.BitField{{}, {Width: 64}, {Width: 65, Signed: true}, {Width: 8, Offset: -1}, {Width: 8, Overflow: 9}} {
		require.ErrorIs(t, errOf(s.BitField("k", good, f.Get())), ember.ErrInvalid)
	}
	require.ErrorIs(t, errOf(s.BitOp(ember.BitOr, "k")), ember.ErrInvalid)
	require.ErrorIs(t, errOf(s.BitOp(99, "k", "a")), ember.ErrInvalid)
	require.Zero(t, must(s.DBSize()))
}

func TestPFCountCachesOnlyWhereItMayWrite(t *testing.T) {
	s, _ := newStore(t)
	replica := must(s.Replicate())
	defer replica.Close()
	must(s.PFAdd("k", visitors(0, 1000)...))
	stale := must(s.Get("k"))
	require.NoError(t, replica.Wait(t.Context()))

	require.EqualValues(t, 1008, must(replica.PFCount("k")))
	require.NoError(t, s.View(func(tx *ember.Tx) error {
		require.EqualValues(t, 1008, must(tx.PFCount("k")))
		return nil
	}))
	require.Equal(t, stale, must(s.Get("k")))
	require.Equal(t, stale, must(replica.Get("k")))

	require.EqualValues(t, 1008, must(s.PFCount("k")))
	require.Equal(t, "\xf0\x03\x00\x00\x00\x00\x00\x00", must(s.GetRange("k", 8, 15)))
}

func TestPFAddThatMeetsDamageChangesNothing(t *testing.T) {
	s, _ := newStore(t)
	// The runs cover the register of "a", but not those after it.
	const cut = "HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80\x71\xff"
	require.NoError(t, s.Set("k", cut))
	require.ErrorIs(t, errOf(s.PFAdd("k", append([]string{"a"}, visitors(0, 100)...)...)), ember.ErrWrongType)
	require.ErrorIs(t, s.PFMerge("other", "k"), ember.ErrWrongType)
	require.Equal(t, cut, must(s.Get("k")))
	require.Equal(t, 1, must(s.DBSize()))
}

func TestEditsInPlaceDoNotAllocate(t *testing.T) {
	s, _ := newStore(t)
	must(s.SetRange("bits", 0, strings.Repeat("x", 5000)))
	must(s.PFAdd("seen", visitors(0, 3000)...))
	names, i := visitors(3000, 200), 0
	require.Zero(t, testing.AllocsPerRun(100, func() {
		i++
		must(s.SetBit("bits", 77, i%2 == 0))
		must(s.BitCountRange("bits", ember.Bits(3, 900)))
		must(s.PFAdd("seen", names[i]))
		must(s.PFCount("seen"))
	}))
}

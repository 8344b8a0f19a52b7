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
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/seam"
	"github.com/stretchr/testify/require"
)

func ExampleCommands_HSet() {
	clock := ember.NewManualClock(time.Now())
	store := ember.New(ember.WithClock(clock))
	defer store.Close()

	store.HSet("cart:ada", "tea", "1")
	store.HIncrBy("cart:ada", "tea", 2)
	store.HSet("cart:ada", "coupon", "SPRING")
	store.HExpire("cart:ada", time.Hour, "coupon")
	fmt.Println(store.HGetAll("cart:ada"))

	clock.Advance(2 * time.Hour)
	fmt.Println(store.HGetAll("cart:ada"))
	// Output:
	// map[coupon:SPRING tea:3] <nil>
	// map[tea:3] <nil>
}

// eachHashForm runs fn on a store whose hash "h" is a → 1 and b → 2, packed and then as a table.
func eachHashForm(t *testing.T, fn func(*testing.T, *ember.Store, *ember.ManualClock)) {
	for encoding, filler := range map[string]string{"listpack": "", "hashtable": strings.Repeat("x", 65)} {
		t.Run(encoding, func(t *testing.T) {
			s, clock := newStore(t)
			must(s.HMSet("h", map[string]string{"a": "1", "b": "2", "filler": filler}))
			must(s.HDel("h", "filler"))
			require.Equal(t, encoding, must(s.ObjectEncoding("h")))
			fn(t, s, clock)
		})
	}
}

func TestHashResultsOutliveWrites(t *testing.T) {
	eachHashForm(t, func(t *testing.T, s *ember.Store, _ *ember.ManualClock) {
		one, some, all := must(s.HGet("h", "a")), must(s.HMGet("h", "a", "c")), must(s.HGetAll("h"))
		values, drawn := must(s.HVals("h")), must(s.HRandFieldN("h", 5))
		page, _, err := s.HScanPage("h", 0, ember.ScanOptions{Match: "a"})
		require.NoError(t, err)
		require.False(t, must(s.HSet("h", "a", "9")))

		require.Equal(t, "1", one)
		require.Equal(t, []ember.Optional[string]{{Value: "1", Found: true}, {}}, some)
		require.Equal(t, map[string]string{"a": "1", "b": "2"}, all)
		require.ElementsMatch(t, []string{"1", "2"}, values)
		require.ElementsMatch(t, []ember.Field{{Name: "a", Value: "1"}, {Name: "b", Value: "2"}}, drawn)
		require.Equal(t, []ember.Field{{Name: "a", Value: "1"}}, page)
	})
}

// A table returns its long values as they are, and copies the others.
func TestValuesOfEveryLengthOutliveWrites(t *testing.T) {
	s, _ := newStore(t)
	var names []string
	want := map[string]string{}
	for n := 200; n < 300; n++ {
		name := strconv.Itoa(n)
		names, want[name] = append(names, name), strings.Repeat("a", n)
	}
	must(s.HMSet("h", want))
	all, some, one := must(s.HGetAll("h")), must(s.HMGet("h", append(names, "absent")...)), map[string]string{}
	for _, name := range names {
		one[name] = must(s.HGet("h", name))
		must(s.HSet("h", name, strings.ToUpper(want[name])))
	}
	require.Equal(t, want, all)
	require.Equal(t, want, one)
	for i, name := range names {
		require.Equal(t, ember.Optional[string]{Value: want[name], Found: true}, some[i])
	}
	require.Zero(t, some[len(names)])
}

func TestHashRefusalsChangeNothing(t *testing.T) {
	eachHashForm(t, func(t *testing.T, s *ember.Store, _ *ember.ManualClock) {
		require.NoError(t, s.Set("s", "x"))
		must(s.HSet("h", "text", "x"))
		before := describeHashes(s.Commands)
		fields, late := []ember.Field{{Name: "a", Value: "9"}}, time.Date(4200, 1, 1, 0, 0, 0, 0, time.UTC)

		require.ErrorIs(t, errOf(s.HGet("h", "none")), ember.ErrNotFound)
		require.ErrorIs(t, errOf(s.HRandField("none")), ember.ErrNotFound)
		require.ErrorIs(t, errOf(s.HSet("s", "a", "1")), ember.ErrWrongType)
		require.ErrorIs(t, errOf(s.HRandFieldN("s", 0)), ember.ErrWrongType)
		require.ErrorIs(t, errOf(s.HIncrBy("h", "text", 1)), ember.ErrNotInteger)
		require.ErrorIs(t, errOf(s.HIncrBy("h", "a", math.MaxInt64)), ember.ErrOverflow)
		require.ErrorIs(t, errOf(s.HIncrByFloat("h", "text", 1)), ember.ErrNotFloat)
		require.ErrorIs(t, errOf(s.HIncrByFloat("g", "a", math.NaN())), ember.ErrInvalid)
		require.ErrorIs(t, errOf(s.HIncrByFloat("g", "a", math.Inf(1))), ember.ErrOverflow)
		require.ErrorIs(t, errOf(s.HRandFieldN("h", math.MinInt)), ember.ErrTooLarge)
		require.ErrorIs(t, errOf(s.HExpireAt("h", late, "a")), ember.ErrInvalid)
		require.ErrorIs(t, errOf(s.HExpireWith("h", ember.KeepTTL(), ember.ExpireAlways, "a")), ember.ErrInvalid)
		require.ErrorIs(t, errOf(s.HGetEx("h", ember.In(0), "a")), ember.ErrInvalid)
		require.ErrorIs(t, errOf(s.HSetEx("h", fields, ember.Expiry{}, ember.IfEqual("1"))), ember.ErrInvalid)
		require.ErrorIs(t, errOf(s.HSetEx("h", fields, ember.At(late), ember.Condition{})), ember.ErrInvalid)
		require.Zero(t, must(s.HMSet("g", nil)))
		require.Equal(t, before, describeHashes(s.Commands))
		require.Equal(t, 2, must(s.DBSize()))
	})
}

func TestFieldsExpireUnread(t *testing.T) {
	eachHashForm(t, func(t *testing.T, s *ember.Store, clock *ember.ManualClock) {
		require.Equal(t, []ember.FieldResult{ember.FieldChanged, ember.FieldAbsent}, must(s.HExpire("h", time.Second, "a", "c")))
		require.Equal(t, []ember.Optional[time.Duration]{{Value: time.Second, Found: true}, {Value: ember.NoExpiry, Found: true}, {}},
			must(s.HTTL("h", "a", "b", "c")))
		must(s.HExpire("h", time.Minute, "b"))
		require.NoError(t, s.Rename("h", "g"))

		clock.Advance(2 * time.Second)
		require.Equal(t, []string{"b"}, must(s.HKeys("g")))
		clock.Advance(time.Minute)
		require.Zero(t, must(s.DBSize()))
	})
}

func TestManyFieldsExpireAtOnce(t *testing.T) {
	s, clock := newStore(t)
	fields := make([]ember.Field, 5000)
	for i := range fields {
		fields[i].Name = strconv.Itoa(i)
	}
	must(s.HSetEx("h", fields, ember.In(time.Second), ember.Condition{}))
	must(s.HSet("h", "stays", ""))
	clock.Advance(time.Minute)
	require.Less(t, must(s.MemoryUsage("h")), int64(4096))
}

// A replica whose clock is ahead holds fields that are due, and may not delete them.
func TestDueFieldsAreHidden(t *testing.T) {
	eachHashForm(t, func(t *testing.T, s *ember.Store, _ *ember.ManualClock) {
		must(s.HExpire("h", time.Second, "a"))
		must(s.HExpire("h", time.Hour, "b"))
		ahead := ember.NewManualClock(start.Add(time.Minute))
		r := must(s.Replicate(ember.WithClock(ahead)))
		defer r.Close()
		require.NoError(t, r.Wait(t.Context()))

		onlyB := []ember.Field{{Name: "b", Value: "2"}}
		page, _, err := r.HScanPage("h", 0, ember.ScanOptions{})
		require.NoError(t, err)
		require.Equal(t, onlyB, page)
		require.Equal(t, onlyB, must(r.HFields("h")))
		require.Equal(t, slices.Repeat(onlyB, 9), must(r.HRandFieldN("h", -9)))
		require.Equal(t, 1, must(r.HLen("h")))
		require.False(t, must(r.HExists("h", "a")))
		ahead.Advance(time.Hour)
		require.Zero(t, must(r.Exists("h")))
	})
}

func TestAWriteDeletesDueFieldsFirst(t *testing.T) {
	eachHashForm(t, func(t *testing.T, s *ember.Store, _ *ember.ManualClock) {
		must(s.HExpire("h", time.Second, "a"))
		must(s.HSetEx("g", []ember.Field{{Name: "a"}}, ember.In(time.Second), ember.Condition{}))
		late := must(s.Fork(ember.WithClock(ember.NewManualClock(start.Add(time.Minute)))))
		defer late.Close()

		require.EqualValues(t, 5, must(late.HIncrBy("h", "a", 5)))
		require.Equal(t, ember.NoExpiry, must(late.HTTL("h", "a"))[0].Value)
		require.EqualValues(t, 1, must(late.Incr("g")))
		checkInvariants(t, late.Commands)
	})
}

func TestHScanYieldsEachFieldOnceWhileTheHashGrows(t *testing.T) {
	s, _ := newStore(t)
	for i := range 2000 {
		must(s.HSet("h", "old"+strconv.Itoa(i), ""))
	}
	seen := map[string]bool{}
	for f, err := range s.HScan("h", ember.ScanOptions{Match: "old*", Count: 20}) {
		require.NoError(t, err)
		require.False(t, seen[f.Name])
		seen[f.Name] = true
		must(s.HMSet("h", map[string]string{"a" + f.Name: "", "b" + f.Name: ""}))
	}
	require.Len(t, seen, 2000)
}

// describeHashes lists the fields of "g" and "h" with their deadlines, in their own order if that is defined.
func describeHashes(c ember.Commands) (lines []string) {
	for _, key := range []string{"g", "h"} {
		first := len(lines)
		for _, f := range must(c.HFields(key)) {
			lines = append(lines, fmt.Sprint(key, f, must(c.HExpireTime(key, f.Name))[0].Value.UnixMilli()))
		}
		if encoding, _ := c.ObjectEncoding(key); encoding == "hashtable" {
			slices.Sort(lines[first:])
		}
	}
	return lines
}

func writeRandomField(rng *rand.Rand, c ember.Commands) {
	key, field := []string{"g", "h"}[rng.IntN(2)], strconv.Itoa(rng.IntN(12))
	value, x := strconv.Itoa(rng.IntN(1000)), ember.In(time.Duration(1+rng.IntN(4))*time.Second)
	switch rng.IntN(10) {
	case 0, 1:
		must(c.HSet(key, field, value))
	case 2:
		must(c.HIncrBy(key, field, 1))
	case 3:
		must(c.HSetEx(key, []ember.Field{{Name: field, Value: value}, {Name: "0", Value: value}}, x, ember.Condition{}))
	case 4, 5:
		must(c.HGetEx(key, x, field, "1"))
	case 6:
		must(c.HPersist(key, field))
	case 7, 8:
		must(c.HGetDel(key, field))
	default:
		must(c.Copy(key, "h", rng.IntN(2)|int(key[0]-'g'), rng.IntN(4) == 0))
	}
}

func TestHashesSurviveUndoForksReplayAndDumps(t *testing.T) {
	errUndo := errors.New("undo")
	for _, packedFields := range []int{0, 5, 512} {
		s, clock := newStore(t)
		g := seam.ScopeOf(s).Session().Engine
		packing := g.Packing()
		packing.HashEntries = packedFields
		g.SetPacking(packing)
		r := must(s.Replicate())
		rng := rand.New(rand.NewPCG(1, uint64(packedFields)))
		for round := range 150 {
			before := describeHashes(s.Commands)
			fork := s.Commands
			if round%3 == 0 {
				f := must(s.Fork())
				t.Cleanup(func() { require.NoError(t, f.Close()) })
				fork = f.Commands
			}
			write := func(c ember.Commands) {
				for range 6 {
					writeRandomField(rng, c)
				}
			}
			require.ErrorIs(t, s.Update(func(tx *ember.Tx) error { write(tx.Commands); return errUndo }), errUndo)
			require.Equal(t, before, describeHashes(s.Commands))
			if write(s.Commands); round%3 == 0 {
				require.Equal(t, before, describeHashes(fork))
			}
			clock.Advance(300 * time.Millisecond)
			checkInvariants(t, s.Commands)
			require.NoError(t, r.Wait(t.Context()))
			require.ElementsMatch(t, describeHashes(s.Commands), describeHashes(r.Commands))
			if packedFields == 512 {
				require.Equal(t, describeHashes(s.Commands), describeHashes(r.Commands))
			}
			if round%10 == 0 {
				requireSameAfterDump(t, s, clock, g)
			}
		}
		require.NoError(t, r.Close())
	}
}

func requireSameAfterDump(t *testing.T, s *ember.Store, clock ember.Clock, g *engine.Engine) {
	loaded := ember.New(ember.WithClock(clock))
	defer loaded.Close()
	image := must(g.Freeze(nil))
	for shard := range 64 {
		require.NoError(t, image.Dump(shard, seam.ScopeOf(loaded).Session().Engine.Apply))
	}
	require.ElementsMatch(t, describeHashes(s.Commands), describeHashes(loaded.Commands))
	if g.Packing().HashEntries == 512 {
		require.Equal(t, describeHashes(s.Commands), describeHashes(loaded.Commands))
	}
}

func TestHashWritesInPlaceAllocateNothing(t *testing.T) {
	eachHashForm(t, func(t *testing.T, s *ember.Store, _ *ember.ManualClock) {
		require.Zero(t, testing.AllocsPerRun(100, func() {
			must(s.HSet("h", "a", "1"))
			must(s.HIncrBy("h", "a", 1))
			must(s.HExists("h", "a"))
		}))
	})
}

func TestHashWritesAreSpelledAsRedisCommands(t *testing.T) {
	s, clock := newStore(t)
	feed := must(s.Changes(ember.FeedOptions{}))
	defer feed.Close()
	must(s.HMSet("h", map[string]string{"a": "1", "b": "2"}))
	must(s.HExpire("h", time.Second, "a", "b"))
	must(s.HIncrByFloat("h", "a", 0.5))
	must(s.HPersist("h", "a"))
	clock.Advance(time.Minute)

	var spelled []string
	for range 5 {
		for _, command := range must(feed.Next(t.Context())).Commands() {
			spelled = append(spelled, strings.Join(command.Args, " "))
		}
	}
	require.Equal(t, []string{
		"HSET h a 1 b 2",
		"HPEXPIREAT h 1893456001000 FIELDS 1 a",
		"HPEXPIREAT h 1893456001000 FIELDS 1 b",
		"HSETEX h KEEPTTL FIELDS 1 a 1.5",
		"HPERSIST h FIELDS 1 a",
		"HDEL h b",
	}, spelled)
}

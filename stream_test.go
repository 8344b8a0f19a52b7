package ember_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ember/ember"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func ExampleCommands_XAdd() {
	store := ember.New(ember.WithClock(ember.NewManualClock(time.UnixMilli(1700000000000))))
	defer store.Close()

	capped := ember.XAddOptions{Trim: ember.MaxLen(2)}
	for _, celsius := range []string{"19.5", "20.1", "20.4"} {
		store.XAddWith("readings", capped, "celsius", celsius)
	}
	entries, _ := store.XRange("readings", ember.AllIDs().Rev())
	for _, e := range entries {
		fmt.Println(e.ID, e.Get("celsius"))
	}
	// Output:
	// 1700000000000-2 20.4
	// 1700000000000-1 20.1
}

// Workers share a stream, and one takes over what another never acknowledged.
func ExampleCommands_XReadGroup() {
	clock := ember.NewManualClock(time.Now())
	store := ember.New(ember.WithClock(clock))
	defer store.Close()

	store.XGroupCreate("orders", "packers", ember.XGroupOptions{MkStream: true})
	store.XAdd("orders", "item", "tea")
	store.XAdd("orders", "item", "jam")

	orders := ember.StreamCursor{Key: "orders"}
	store.XReadGroup(ember.XReadGroupOptions{Group: "packers", Consumer: "crashes", Count: 1}, orders)
	clock.Advance(time.Minute)

	batches, _ := store.XReadGroup(ember.XReadGroupOptions{Group: "packers", Consumer: "works", Claim: true, MinIdle: time.Minute}, orders)
	for i, e := range batches[0].Entries {
		fmt.Println(e.Get("item"), "after", batches[0].Claims[i].Deliveries, "deliveries")
		store.XAck("orders", "packers", e.ID)
	}
	pending, _ := store.XPending("orders", "packers")
	fmt.Println(pending.Count, "pending")
	// Output:
	// tea after 1 deliveries
	// jam after 0 deliveries
	// 0 pending
}

func streamID(ms uint64) ember.StreamID { return ember.StreamID{Ms: ms} }

func addEntries(c ember.Commands, key string, first, last uint64) {
	for ms := first; ms <= last; ms++ {
		must(c.XAddWith(key, ember.XAddOptions{ID: ember.ExactID(streamID(ms))}, "n", fmt.Sprint(ms)))
	}
}

func numbersOf(entries []ember.StreamEntry) string {
	var numbers []string
	for _, e := range entries {
		numbers = append(numbers, e.Get("n"))
	}
	return strings.Join(numbers, " ")
}

func TestStreamRanges(t *testing.T) {
	s, _ := newStore(t)
	addEntries(s.Commands, "x", 1, 250)
	greatest := ember.StreamID{Ms: math.MaxUint64, Seq: math.MaxUint64}
	for _, c := range []struct {
		r    ember.IDRange
		want string
	}{
		{ember.AllIDs().Limit(2), "1 2"},
		{ember.ByID(streamID(99), streamID(102)), "99 100 101 102"},
		{ember.IDsAfter(streamID(248)), "249 250"},
		{ember.IDsBefore(streamID(202)).Rev().Limit(3), "201 200 199"},
		{ember.IDsAfter(greatest), ""},
		{ember.IDsBefore(ember.StreamID{}), ""},
		{ember.ByID(streamID(5), streamID(4)), ""},
	} {
		assert.Equal(t, c.want, numbersOf(must(s.XRange("x", c.r))))
	}
	entries := must(s.XRange("x", ember.AllIDs()))
	entries[0].Fields = append(entries[0].Fields, "grown", "")
	assert.Equal(t, []string{"n", "2"}, entries[1].Fields, "entries do not share room")

	assert.Equal(t, 100, must(s.XTrim("x", ember.MaxLen(60).Approx())))
	assert.Zero(t, must(s.XTrim("x", ember.StreamTrim{})))
	assert.Equal(t, 150, must(s.XTrim("x", ember.MaxLen(0))))
	assert.Equal(t, ember.TypeStream, must(s.Type("x")), "an empty stream stays")
	assert.Equal(t, "250", entries[249].Get("n"))
}

func TestParseStreamID(t *testing.T) {
	assert.Equal(t, ember.StreamID{Ms: 5, Seq: 7}, must(ember.ParseStreamID("5-7")))
	assert.Equal(t, "5-0", must(ember.ParseStreamID("5")).String())
	for _, bad := range []string{"", "5-", "-5", "5-7-9", "5-*", "18446744073709551616"} {
		assert.ErrorIs(t, errOf(ember.ParseStreamID(bad)), ember.ErrInvalid, bad)
	}
}

func TestStreamRefusals(t *testing.T) {
	s, _ := newStore(t)
	addEntries(s.Commands, "x", 5, 5)
	require.NoError(t, s.XGroupCreate("x", "g", ember.XGroupOptions{}))
	add := func(key string, o ember.XAddOptions) error { return errOf(s.XAddWith(key, o, "f", "v")) }
	for want, got := range map[error][]error{
		ember.ErrStaleID: {add("x", ember.XAddOptions{ID: ember.ExactID(streamID(5))}), add("x", ember.XAddOptions{ID: ember.NextIDAt(4)})},
		ember.ErrInvalid: {
			errOf(s.XAdd("none", "odd")), add("none", ember.XAddOptions{ID: ember.ExactID(ember.StreamID{})}),
			add("none", ember.XAddOptions{Message: "m"}), add("none", ember.XAddOptions{Trim: ember.MaxLen(1).Limit(1)}),
			s.XCfgSet("x", ember.StreamConfig{IdmpDuration: time.Millisecond}), s.XSetID("x", streamID(4), ember.XSetIDOptions{}),
		},
		ember.ErrNotFound: {
			add("none", ember.XAddOptions{NoMkStream: true}), s.XGroupCreate("none", "g", ember.XGroupOptions{}), errOf(s.XInfoStream("none")),
		},
		ember.ErrNoGroup:     {errOf(s.XPending("x", "other")), errOf(s.XClaim("none", "g", "c", ember.XClaimOptions{}))},
		ember.ErrGroupExists: {s.XGroupCreate("x", "g", ember.XGroupOptions{})},
	} {
		for i, err := range got {
			assert.ErrorIs(t, err, want, "call %d", i)
		}
	}
	assert.Equal(t, 1, must(s.DBSize()))
	assert.Equal(t, 1, must(s.XLen("x")))
}

func TestAMessageIsRememberedForItsDuration(t *testing.T) {
	s, clock := newStore(t)
	send := func() ember.StreamID { return must(s.XAddWith("x", ember.XAddOptions{Producer: "p"}, "f", "v")) }
	first := send()
	clock.Advance(99 * time.Second)
	assert.Equal(t, first, send())
	clock.Advance(time.Second)
	assert.Zero(t, must(s.XInfoStream("x")).Messages, "it is reclaimed unread")
	assert.NotEqual(t, first, send())
}

// editStreamAtRandom makes one write to the stream "x".
func editStreamAtRandom(c ember.Commands, r *rand.Rand) {
	var ids []ember.StreamID
	for _, e := range must(c.XRange("x", ember.AllIDs())) {
		if r.IntN(20) == 0 {
			ids = append(ids, e.ID)
		}
	}
	group, consumer, policy := fmt.Sprint("g", r.IntN(2)), fmt.Sprint("c", r.IntN(3)), ember.RefPolicy(r.IntN(3))
	var err error
	switch r.IntN(20) {
	case 0, 1:
		err = c.XGroupCreate("x", group, ember.XGroupOptions{From: ember.StreamStart(), MkStream: true})
	case 2, 3, 4:
		o := ember.XReadGroupOptions{Group: group, Consumer: consumer, Count: 1 + r.IntN(5), Claim: r.IntN(2) == 0}
		_, err = c.XReadGroup(o, ember.StreamCursor{Key: "x", From: []ember.StreamPos{{}, {}, ember.StreamStart()}[r.IntN(3)]})
	case 5:
		_, err = c.XAckDel("x", group, policy, ids...)
	case 6:
		_, err = c.XNack("x", group, ember.XNackOptions{Force: true}, ids...)
	case 7:
		_, err = c.XAutoClaim("x", group, consumer, ember.XAutoClaimOptions{Count: 2})
	case 8:
		_, err = c.XDelEx("x", policy, ids...)
	case 9:
		_, err = c.XGroupDelConsumer("x", group, consumer)
	case 10:
		_, err = c.XGroupDestroy("x", "g1")
	case 11:
		err = c.XCfgSet("x", ember.StreamConfig{IdmpMaxSize: 2 + r.IntN(2)})
	case 12, 13:
		_, err = c.XAddWith("x", ember.XAddOptions{Producer: consumer, Trim: ember.MaxLen(30).Refs(policy)}, "n", fmt.Sprint(r.IntN(4)))
	default:
		_, err = c.XAdd("x", "text", strings.Repeat("v", r.IntN(900)))
	}
	if err != nil && !errors.Is(err, ember.ErrNoGroup) && !errors.Is(err, ember.ErrGroupExists) {
		panic(err)
	}
}

func TestStreamHistoryIsUndoneForkedAndReplayed(t *testing.T) {
	dir, r, clock := t.TempDir(), rand.New(rand.NewPCG(1, 2)), ember.NewManualClock(start)
	s := must(ember.Open(dir, ember.WithSync(ember.SyncEverySecond), ember.WithClock(clock)))
	replica := must(s.Replicate())
	defer replica.Close()
	must(s.XAdd("x", "f", "v"))
	// The order in which entries would be claimed shows only in claiming them, so that is done in a fork.
	state := func(of interface {
		Fork(...ember.Option) (*ember.Store, error)
	}) []any {
		fork := must(of.Fork())
		defer fork.Close()
		info := must(fork.XInfoStreamFull("x", 0))
		claims, _ := fork.XReadGroup(ember.XReadGroupOptions{Group: "g0", Claim: true}, ember.StreamCursor{Key: "x"})
		return []any{info, claims}
	}
	edit := func(c ember.Commands) {
		for range 5 {
			editStreamAtRandom(c, r)
		}
	}
	for round := range 120 {
		clock.Advance(time.Duration(r.IntN(2)) * 10 * time.Second)
		if round == 110 {
			require.NoError(t, s.Snapshot())
		}
		before, fork := state(s), must(s.Fork())
		edit(s.Commands)
		require.Equal(t, before, state(fork), "in a fork")
		require.NoError(t, fork.Close())

		// Without a fork in between, the transaction edits the stream itself.
		twin := must(s.Fork())
		for _, c := range []ember.Commands{s.Commands, twin.Commands} {
			must(c.XAdd("x", "f", "v"))
			_, _ = c.XReadGroup(ember.XReadGroupOptions{Group: "g0", Count: 1}, ember.StreamCursor{Key: "x"})
		}
		require.ErrorIs(t, s.Update(func(tx *ember.Tx) error {
			edit(tx.Commands)
			return context.Canceled
		}), context.Canceled)
		require.Equal(t, state(twin), state(s), "after an undo")
		require.NoError(t, twin.Close())
		checkInvariants(t, s.Commands)
	}
	want := state(s)
	require.NoError(t, replica.Wait(t.Context()))
	assert.Equal(t, want, state(replica), "on a replica")
	require.NoError(t, s.Close())
	s = must(ember.Open(dir, ember.WithClock(clock)))
	defer s.Close()
	assert.Equal(t, want, state(s), "after a reopen")
}

// readLater starts a blocking read, and returns where its outcome will be once it has one.
func readLater(read func() ([]ember.StreamBatch, error)) *string {
	outcome := new(string)
	go func() {
		if batches, err := read(); err != nil {
			*outcome = err.Error()
		} else {
			*outcome = numbersOf(batches[0].Entries)
		}
	}()
	synctest.Wait()
	return outcome
}

func TestBlockedStreamReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newStore(t)
		replica := must(s.Replicate())
		defer replica.Close()
		addEntries(s.Commands, "x", 1, 1)
		require.NoError(t, s.XGroupCreate("x", "g", ember.XGroupOptions{}))
		require.NoError(t, replica.Wait(t.Context()))

		x := ember.StreamCursor{Key: "x"}
		var outcomes []*string
		for _, c := range []ember.Commands{s.Commands, replica.Commands} {
			outcomes = append(outcomes, readLater(func() ([]ember.StreamBatch, error) { return c.XReadBlock(t.Context(), 0, x) }))
		}
		for _, consumer := range []string{"a", "b", "c"} {
			outcomes = append(outcomes, readLater(func() ([]ember.StreamBatch, error) {
				return s.XReadGroupBlock(t.Context(), ember.XReadGroupOptions{Group: "g", Consumer: consumer}, x)
			}))
		}
		addEntries(s.Commands, "x", 2, 3)
		must(s.XGroupDestroy("x", "g"))
		synctest.Wait()
		for i, want := range []string{"2", "2", "2", "3", `ember: no such consumer group "g" at "x"`} {
			assert.Equal(t, want, *outcomes[i])
		}
	})
}

func TestABlockedClaimWakesWhenAnEntryIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, clock := newStore(t)
		require.NoError(t, s.XGroupCreate("x", "g", ember.XGroupOptions{MkStream: true}))
		read := func(o ember.XReadGroupOptions) *string {
			return readLater(func() ([]ember.StreamBatch, error) {
				return s.XReadGroupBlock(t.Context(), o, ember.StreamCursor{Key: "x"})
			})
		}
		claim := ember.XReadGroupOptions{Group: "g", Consumer: "claims", Claim: true, MinIdle: time.Minute}
		read(ember.XReadGroupOptions{Group: "g", Consumer: "crashes"})
		outcome := read(claim)
		addEntries(s.Commands, "x", 1, 1)
		clock.Advance(59 * time.Second)
		synctest.Wait()
		assert.Empty(t, *outcome)
		clock.Advance(time.Second)
		synctest.Wait()
		assert.Equal(t, "1", *outcome)

		outcome = read(claim)
		must(s.XNack("x", "g", ember.XNackOptions{}, streamID(1)))
		synctest.Wait()
		assert.Equal(t, "1", *outcome)
	})
}

func BenchmarkStream(b *testing.B) {
	const n = 1_000_000
	s, value := ember.New(), strings.Repeat("v", 32)
	defer s.Close()
	for ms := range uint64(n) {
		must(s.XAddWith("x", ember.XAddOptions{ID: ember.NextIDAt(ms)}, "field", value))
	}
	for _, count := range []int{1, 100} {
		b.Run(fmt.Sprint("XRange/", count), func(b *testing.B) {
			for i := uint64(0); b.Loop(); i = (i + 7919) % n {
				must(s.XRange("x", ember.IDsAfter(streamID(i)).Limit(count)))
			}
		})
	}
	b.Run("XAdd", func(b *testing.B) {
		for b.Loop() {
			must(s.XAdd("x", "field", value))
		}
	})
	b.Run("XAddCapped", func(b *testing.B) {
		for b.Loop() {
			must(s.XAddWith("x", ember.XAddOptions{Trim: ember.MaxLen(n)}, "field", value))
		}
	})
	require.NoError(b, s.XGroupCreate("x", "g", ember.XGroupOptions{From: ember.StreamStart()}))
	b.Run("XAddReadAck", func(b *testing.B) {
		for b.Loop() {
			must(s.XAdd("x", "field", value))
			batches := must(s.XReadGroup(ember.XReadGroupOptions{Group: "g", Consumer: "c", Count: 1}, ember.StreamCursor{Key: "x"}))
			must(s.XAck("x", "g", batches[0].Entries[0].ID))
		}
	})
}

func TestEvictingAStreamWakesItsGroup(t *testing.T) {
	for seed := range uint64(8) { // a write evicts from its own shard, or afterwards from all
		synctest.Test(t, func(t *testing.T) {
			s := ember.New(ember.WithSeed(seed), ember.WithMaxMemory(1<<20, ember.AllKeysRandom))
			defer s.Close()
			require.NoError(t, s.XGroupCreate("x", "g", ember.XGroupOptions{MkStream: true}))
			outcome := readLater(func() ([]ember.StreamBatch, error) {
				return s.XReadGroupBlock(t.Context(), ember.XReadGroupOptions{Group: "g"}, ember.StreamCursor{Key: "x"})
			})
			for i := 0; must(s.Exists("x")) > 0; i++ {
				require.NoError(t, s.Set(fmt.Sprint(i), strings.Repeat("v", 200)))
			}
			synctest.Wait()
			assert.Equal(t, `ember: no such consumer group "g" at "x"`, *outcome)
		})
	}
}

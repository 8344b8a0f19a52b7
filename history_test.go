package ember_test

import (
	"errors"
	"flag"
	"fmt"
	"testing"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/history"
	"github.com/stretchr/testify/require"
)

var histories = flag.Uint64("histories", 4, "how many random histories each test of them runs")

func eachHistory(t *testing.T, test func(*testing.T, *history.History)) {
	for seed := range *histories {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, history.New(seed)) })
	}
}

func contentsOf(t testing.TB, v history.Viewer) string {
	t.Helper()
	contents, err := history.Contents(v)
	require.NoError(t, err)
	return contents
}

func TestAHistoryIsTheSameOnAForkAReplicaAndAfterAReopen(t *testing.T) {
	eachHistory(t, func(t *testing.T, h *history.History) {
		dir, clock := t.TempDir(), ember.NewManualClock(start)
		s := must(ember.Open(dir, ember.WithClock(clock), ember.WithSync(ember.SyncEverySecond)))
		defer s.Close()
		r := must(s.Replicate())
		defer r.Close()
		for round := range 8 {
			before := contentsOf(t, s)
			f := must(s.Fork(ember.WithClock(ember.NewManualClock(clock.Now()))))
			for range 150 {
				require.NoError(t, h.Step(s, clock))
			}
			after := contentsOf(t, s)
			require.Equal(t, before, contentsOf(t, f), "the fork saw its parent's writes")
			for range 50 {
				require.NoError(t, h.Step(f, nil))
			}
			require.Equal(t, after, contentsOf(t, s), "the parent saw its fork's writes")
			require.NoError(t, r.Wait(t.Context()))
			require.Equal(t, after, contentsOf(t, r))
			for _, c := range []ember.Commands{s.Commands, f.Commands, r.Commands} {
				checkInvariants(t, c)
			}
			require.NoError(t, f.Close())
			if round == 4 {
				require.NoError(t, s.Snapshot())
			}
		}
		want := contentsOf(t, s)
		require.NoError(t, s.Close())
		reopened := must(ember.Open(dir, ember.WithClock(clock)))
		defer reopened.Close()
		require.Equal(t, want, contentsOf(t, reopened))
		checkInvariants(t, reopened.Commands)
	})
}

func TestAnUndoneHistoryLeavesNoTrace(t *testing.T) {
	undo := errors.New("undo")
	eachHistory(t, func(t *testing.T, h *history.History) {
		s, clock := newStore(t)
		feed := must(s.Changes(ember.FeedOptions{}))
		defer feed.Close()
		for round := range 25 {
			for range 20 {
				require.NoError(t, h.Step(s, clock))
			}
			if round%5 == 0 {
				require.NoError(t, must(s.Fork()).Close()) // so that the transaction has to copy
			}
			before, seq := contentsOf(t, s), must(s.Stats()).Seq
			require.Equal(t, undo, s.Update(func(tx *ember.Tx) error {
				for i := range 40 {
					require.NoError(t, h.Command(tx.DB(i%8/7).Commands))
				}
				return undo
			}))
			require.Equal(t, before, contentsOf(t, s))
			require.Equal(t, seq, must(s.Stats()).Seq)
			checkInvariants(t, s.Commands)
		}
	})
}

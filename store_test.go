package ember_test

import (
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/seam"
	"github.com/stretchr/testify/require"
)

// start is where the tests' manual clocks stand at first.
var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// newStore returns a seeded store on a manual clock, whose invariants are checked when the test ends.
func newStore(t testing.TB, opts ...ember.Option) (*ember.Store, *ember.ManualClock) {
	clock := ember.NewManualClock(start)
	s := ember.New(append([]ember.Option{ember.WithClock(clock), ember.WithSeed(1)}, opts...)...)
	t.Cleanup(func() {
		checkInvariants(t, s.Commands)
		require.NoError(t, s.Close())
	})
	return s, clock
}

func checkInvariants(t testing.TB, c ember.Commands) {
	t.Helper()
	if err := seam.ScopeOf(c).Session().Engine.Check(); err != nil {
		require.ErrorIs(t, err, ember.ErrClosed)
	}
}

// must returns a call's result, and panics on its error.
func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// errOf returns only a call's error.
func errOf[T any](_ T, err error) error { return err }

func TestAWriteReachesAForkAndAReplica(t *testing.T) {
	s, clock := newStore(t)
	r := must(s.Replicate())
	defer r.Close()
	require.NoError(t, s.SetEx("k", "v", time.Second))
	f := must(s.Fork())
	defer f.Close()
	require.NoError(t, s.Update(func(tx *ember.Tx) error { return errOf(tx.DB(3).Incr("n")) }))
	require.NoError(t, r.Wait(t.Context()))

	require.Equal(t, "v", must(r.Get("k")))
	require.Equal(t, "v", must(f.Get("k")))
	require.Equal(t, "1", must(r.DB(3).Get("n")))
	require.ErrorIs(t, errOf(f.DB(3).Get("n")), ember.ErrNotFound)

	clock.Advance(time.Second)
	require.NoError(t, r.Wait(t.Context()))
	for _, c := range []ember.Commands{s.Commands, f.Commands, r.Commands} {
		require.Zero(t, must(c.DBSize()))
	}
}

func TestKeysAreReclaimedAfterTheClockIsSetBack(t *testing.T) {
	s, clock := newStore(t)
	clock.Advance(-time.Hour)
	require.NoError(t, s.SetEx("k", "v", time.Second))
	clock.Advance(time.Second)
	require.Zero(t, must(s.DBSize()))
}

package ember_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/stretchr/testify/require"
)

func TestUpdateIsUndoneByAPanicOrGoexit(t *testing.T) {
	s, _ := newStore(t)
	require.NoError(t, s.Set("k", "old"))
	update := func(end func()) {
		_ = s.Update(func(tx *ember.Tx) error {
			require.NoError(t, tx.Set("k", "new"))
			require.NoError(t, tx.DB(1).Set("k", "new"))
			end()
			return nil
		})
	}
	require.PanicsWithValue(t, "boom", func() { update(func() { panic("boom") }) })
	done := make(chan struct{})
	go func() {
		defer close(done)
		update(runtime.Goexit)
	}()
	<-done
	require.Equal(t, "old", must(s.Get("k")))
	require.Zero(t, must(s.DB(1).DBSize()))
}

func TestUpdateKeysLocksOnlyItsKeys(t *testing.T) {
	s, _ := newStore(t)
	require.NoError(t, s.UpdateKeys([]string{"b", "a"}, func(tx *ember.Tx) error {
		require.NoError(t, tx.Set("a", "1"))
		require.NoError(t, tx.Rename("a", "b"))
		for _, err := range []error{
			tx.Set("c", "1"), errOf(tx.Get("c")), tx.Rename("b", "c"), errOf(tx.DBSize()), errOf(tx.Keys("*")), tx.FlushAll(),
		} {
			require.ErrorIs(t, err, ember.ErrInvalid)
		}
		// Of many other keys, some are in other shards, and can be written meanwhile.
		wrote := make(chan error, 10)
		for i := range cap(wrote) {
			go func() { wrote <- errOf(s.Del(numbered("other", i))) }()
		}
		return <-wrote
	}))
	require.Equal(t, []string{"b"}, must(s.Keys("*")))
}

func TestTimeStandsStillInATransaction(t *testing.T) {
	s, clock := newStore(t)
	for _, transact := range []func(func(*ember.Tx) error) error{s.Update, s.View} {
		require.NoError(t, s.SetEx("k", "v", time.Second))
		require.NoError(t, transact(func(tx *ember.Tx) error {
			require.Equal(t, time.Second, must(tx.TTL("k")))
			clock.Advance(time.Hour)
			require.Equal(t, time.Second, must(tx.TTL("k")))
			return nil
		}))
		require.ErrorIs(t, errOf(s.Get("k")), ember.ErrNotFound)
	}
}

func TestAnUndonePushWakesNobodyAndACommittedOneServesInOrder(t *testing.T) {
	s, _ := newStore(t)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	moved := make(chan string, 1)
	go func() {
		value, _ := s.BLMove(ctx, "in", "out", ember.Left, ember.Right)
		moved <- value
	}()
	require.Error(t, s.Update(func(tx *ember.Tx) error {
		must(tx.RPush("in", "undone"))
		return errors.New("undo")
	}))
	require.NoError(t, s.UpdateKeys([]string{"in"}, func(tx *ember.Tx) error { return errOf(tx.RPush("in", "kept")) }))
	require.Equal(t, "kept", <-moved)
	require.Equal(t, []string{"kept"}, must(s.LRange("out", 0, -1)))
}

func TestBatchIsNotAtomic(t *testing.T) {
	s, _ := newStore(t)
	failed := errors.New("failed")
	require.Equal(t, failed, s.DB(2).Batch(func(c ember.Commands) error {
		require.NoError(t, c.Set("k", "v"))
		require.Equal(t, "v", must(s.DB(2).Get("k")))
		return failed
	}))
	require.Equal(t, "v", must(s.DB(2).Get("k")))
}

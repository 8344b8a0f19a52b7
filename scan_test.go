package ember_test

import (
	"errors"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
)

// The database has two keys at every commit, in new shards each time, and fewer inside a transaction.
func TestWholeDatabaseReadsSeeOnlyCommits(t *testing.T) {
	s := ember.New()
	require.NoError(t, s.MSet(map[string]string{"a0": "", "b0": ""}))
	var readers sync.WaitGroup
	for name, isRight := range map[string]func() (bool, error){
		"DBSize": func() (bool, error) { n, err := s.DBSize(); return n == 2, err },
		"Keys": func() (bool, error) {
			keys, err := s.Keys("*")
			return len(keys) == 2 && keys[0][1:] == keys[1][1:], err
		},
		"RandomKey": func() (bool, error) { key, err := s.RandomKey(); return key != "undone", err },
	} {
		readers.Go(func() {
			for {
				if right, err := isRight(); errors.Is(err, ember.ErrClosed) || !assert.NoError(t, err, name) || !assert.True(t, right, name) {
					return
				}
			}
		})
	}
	defer readers.Wait()
	defer s.Close()
	undo := errors.New("undo it")
	for i := range 2000 {
		old, next := strconv.Itoa(i), strconv.Itoa(i+1)
		keys := []string{"a" + old, "b" + old, "a" + next, "b" + next, "undone"}
		require.Equal(t, undo, s.UpdateKeys(keys, func(tx *ember.Tx) error {
			must(tx.Del(keys...))
			must(tx.Incr("undone"))
			return undo
		}))
		require.NoError(t, s.UpdateKeys(keys, func(tx *ember.Tx) error {
			must(tx.Del(keys...))
			return errors.Join(tx.Set(keys[2], ""), tx.Set(keys[3], ""))
		}))
	}
}

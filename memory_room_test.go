package ember_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACommitSparesEveryKeyThatItWrote(t *testing.T) {
	const limit = 100_000
	for _, policy := range evictingPolicies {
		s, _ := newStore(t, ember.WithMaxMemory(limit, policy))
		write := func(prefix string, n int) (keys []string) {
			require.NoError(t, s.Update(func(tx *ember.Tx) error {
				for i := range n {
					keys = append(keys, numbered(prefix, i))
					require.NoError(t, tx.SetEx(keys[i], "sixteen bytes...", time.Hour))
				}
				return nil
			}))
			require.LessOrEqual(t, usedBytes(s), int64(limit), policy)
			return keys
		}
		for round := range 36 {
			keys := write(fmt.Sprint(round, ":"), []int{2, 20, 300}[round%3])
			require.Equal(t, len(keys), must(s.Exists(keys...)), policy)
		}
		tooMany := write("more than fit:", 1500)
		require.Equal(t, 1, must(s.Exists(tooMany[len(tooMany)-1])), policy)
	}
}

func TestNoWayOfWritingMoreThanTheLimitEvictsAnything(t *testing.T) {
	s, _ := newStore(t, ember.WithMaxMemory(100_000, ember.AllKeysLFU))
	require.NoError(t, s.Set("string", "v"))
	must(s.RPush("list", "a"))
	must(s.SAdd("set", "a"))
	key := strings.Repeat("k", 100_000)
	members, fields := make([]string, 10_000), make([]ember.Field, 10_000)
	for i := range members {
		members[i], fields[i].Name = numbered("m", i), numbered("m", i)
	}
	for name, err := range map[string]error{
		"Rename":       s.Rename("string", key),
		"Copy":         errOf(s.Copy("string", key, 0, false)),
		"LMove":        errOf(s.LMove("list", key, 0, 0)),
		"SMove":        errOf(s.SMove("set", key, "a")),
		"SUnionStore":  errOf(s.SUnionStore(key, "set")),
		"RPush":        errOf(s.RPush(key, "a")),
		"SAdd":         errOf(s.SAdd(key, "a")),
		"HSet":         errOf(s.HSet(key, "f", "v")),
		"ZAdd":         errOf(s.ZAdd(key, ember.Z{})),
		"XAdd":         errOf(s.XAdd(key, "f", "v")),
		"many members": errOf(s.SAdd("new", members...)),
		"many fields":  errOf(s.HSetFields("new", fields...)),
	} {
		assert.ErrorIs(t, err, ember.ErrOutOfMemory, name)
	}
	require.Equal(t, 3, must(s.Exists("string", "list", "set")))
}

func TestAVolatilePolicyRefusesWhatEvictionCannotMakeRoomFor(t *testing.T) {
	const limit = 500_000
	value := strings.Repeat("v", 200)
	for name, overfill := range map[string]func(s *ember.Store) error{
		"one value": func(s *ember.Store) error { return s.Set("big", strings.Repeat("v", limit/2)) },
		"the only key with a deadline": func(s *ember.Store) (err error) {
			for err == nil {
				_, err = s.RPush("timed", value)
			}
			return err
		},
		"a transaction": func(s *ember.Store) error {
			return s.Update(func(tx *ember.Tx) (err error) {
				for i := 0; i < 5000 && err == nil; i++ {
					err = tx.Set(numbered("more", i), value)
				}
				return err
			})
		},
	} {
		s, _ := newStore(t, ember.WithMaxMemory(limit, ember.VolatileLRU))
		for i := 0; usedBytes(s) < limit*9/10; i++ {
			require.NoError(t, s.Set(numbered("kept", i), value))
		}
		must(s.RPush("timed", "a"))
		must(s.Expire("timed", time.Hour))
		assert.ErrorIs(t, overfill(s), ember.ErrOutOfMemory, name)
		assert.Less(t, usedBytes(s), int64(limit*21/20), name)
		assert.Equal(t, 1, must(s.Exists("timed")), name)
	}
}

func TestAValueCanHaveTheRoomOfTheOneThatItReplaces(t *testing.T) {
	for _, policy := range []ember.EvictionPolicy{ember.NoEviction, ember.VolatileLRU} {
		s, _ := newStore(t, ember.WithMaxMemory(100_000, policy))
		value := strings.Repeat("v", 60_000)
		require.NoError(t, s.Set("k", value))
		require.NoError(t, s.Set("k", value), policy)
		require.ErrorIs(t, s.Set("other", value), ember.ErrOutOfMemory, policy)
		require.ErrorIs(t, s.Set("k", value+value), ember.ErrOutOfMemory, policy)
	}
}

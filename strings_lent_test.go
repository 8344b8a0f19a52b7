package ember_test

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
)

// A keeper holds strings that a store has returned, each beside a copy.
type keeper struct{ pairs [][2]string }

func (k *keeper) keep(s string, _ error) { k.pairs = append(k.pairs, [2]string{s, strings.Clone(s)}) }

// take reads a key in one of the ways that return its string or a part of it.
func (k *keeper) take(r *rand.Rand, c ember.Commands, key string) {
	switch r.IntN(9) {
	case 0, 1:
		k.keep(c.Get(key))
	case 2:
		k.keep(must(c.MGet(key))[0].Value, nil)
	case 3, 4:
		k.keep(c.GetRange(key, 0, -1-r.Int64N(2)))
	case 5:
		k.keep(c.GetEx(key, ember.In(time.Hour)))
	case 6:
		result, err := c.SetWith(key, "7", ember.SetOptions{Get: true, If: ember.IfEqual(strconv.Itoa(r.IntN(9)))})
		k.keep(result.Old.Value, err)
	case 7:
		k.keep(c.Dump(key))
	case 8:
		k.keep(c.RandomKey())
	}
}

// editInPlace makes a change that needs no new memory, or moves a string to where its owner could be mistaken.
func editInPlace(r *rand.Rand, c ember.Commands, key string) (err error) {
	n, mark := must(c.StrLen(key)), strconv.Itoa(r.IntN(10))
	switch r.IntN(16) {
	case 0, 1:
		_, err = c.SetWith(key, strings.Repeat(mark, max(min(n, 3000)-r.IntN(2)*r.IntN(6), 0)), ember.SetOptions{Expiry: ember.KeepTTL()})
	case 2, 3, 4:
		_, err = c.SetRange(key, int64(r.IntN(max(n, 1))), mark)
	case 5, 6:
		_, err = c.SetBit(key, int64(r.IntN(8*n+1)), r.IntN(2) == 0)
	case 7:
		_, err = c.Append(key, mark)
	case 8:
		_, err = c.SetRange(key, int64(n+r.IntN(5)), mark)
	case 9:
		_, err = c.Incr(key)
	case 10:
		_, err = c.PFAdd(key, visitors(r.IntN(1e6), 5)...)
	case 11:
		_, err = c.Expire(key, time.Duration(1+r.IntN(100))*time.Hour)
	case 12:
		err = c.Rename(key, editedKeys[r.IntN(len(editedKeys))])
	case 13:
		_, err = c.Move(key, 1)
	case 14:
		err = c.SwapDB(0, 1)
	case 15:
		err = c.Set(key, strings.Repeat(mark, []int{1, 9, 100, 1990, 2100, 70_000, 530_000}[r.IntN(7)]))
	}
	return err
}

// The twin gets the same history, but its strings are all read after every step, so it edits next to none in place.
func TestNoStringChangesUnderItsHolder(t *testing.T) {
	for seed := range uint64(6) {
		r, clock := rand.New(rand.NewPCG(seed, 1)), ember.WithClock(ember.NewManualClock(start))
		s, twin := ember.New(clock), ember.New(clock)
		replica := must(s.Replicate())
		var k keeper
		forks := map[*ember.Store][]string{}
		step := func(c ember.Commands, seed uint64) error {
			r := rand.New(rand.NewPCG(seed, 2))
			key := editedKeys[r.IntN(len(editedKeys))]
			switch r.IntN(8) {
			case 0:
				editAString(t, r, c)
			case 1, 2:
				k.take(r, c, key)
			}
			return editInPlace(r, c, key)
		}
		for range 1000 {
			switch next := r.Uint64(); r.IntN(30) {
			case 0:
				forks[must(s.Fork())] = editedStrings(s.Commands)
			case 1: // go on in the fork
				require.NoError(t, replica.Close())
				forks[s] = editedStrings(s.Commands)
				s = must(s.Fork())
				replica = must(s.Replicate())
			case 2, 3, 4:
				k.keep(replica.Get(editedKeys[r.IntN(len(editedKeys))]))
			case 5, 6, 7, 8:
				undo := errors.New("undo it")
				require.Equal(t, undo, s.Update(func(tx *ember.Tx) error {
					for range 4 {
						_ = step(tx.Commands, r.Uint64())
					}
					return undo
				}))
			default:
				require.Equal(t, step(twin.Commands, next), step(s.Commands, next))
				must(twin.MGet(editedKeys...))
			}
			require.NoError(t, replica.Wait(t.Context()))
			require.Equal(t, editedStrings(twin.Commands), editedStrings(s.Commands))
			require.Equal(t, editedStrings(twin.Commands), editedStrings(replica.Commands))
		}
		for _, pair := range k.pairs {
			require.True(t, pair[0] == pair[1], "a result of %d bytes changed", len(pair[0]))
		}
		for fork, want := range forks {
			require.Equal(t, want, editedStrings(fork.Commands))
			require.NoError(t, fork.Close())
		}
		checkInvariants(t, s.Commands)
		require.NoError(t, errors.Join(replica.Close(), s.Close(), twin.Close()))
	}
}

// Each writer keeps its value one byte repeated, so a reader can tell a torn one.
func TestGetBesideEditsSeesWholeValues(t *testing.T) {
	digits := func(i, n int) string { return strings.Repeat(strconv.Itoa(1+i%9), n) }
	for name, write := range map[string]func(s *ember.Store, i int) error{
		"set":        func(s *ember.Store, i int) error { return s.Set("k", digits(i, 1000+i%7)) },
		"range":      func(s *ember.Store, i int) error { return errOf(s.SetRange("k", 0, digits(i, 1500))) },
		"long range": func(s *ember.Store, i int) error { return errOf(s.SetRange("k", 0, digits(i, 3000))) },
		"incr": func(s *ember.Store, i int) error {
			return errOf(s.IncrBy("k", []int64{111_111_111_111, 111_111_111_111, -222_222_222_222}[i%3]))
		},
		"append": func(s *ember.Store, i int) error {
			if i%4 == 0 {
				return s.Set("k", digits(i/4, 1000))
			}
			return errOf(s.Append("k", digits(i/4, 2)))
		},
		"expire": func(s *ember.Store, i int) error {
			return errors.Join(s.SetEx("k", digits(i, 1000), time.Hour), errOf(s.Expire("k", time.Duration(1+i%5)*time.Hour)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := newStore(t)
			require.NoError(t, write(s, 0))
			var (
				reader sync.WaitGroup
				done   atomic.Bool
			)
			reader.Go(func() {
				for last, copied := "", ""; !done.Load(); {
					value, err := s.Get("k")
					if err != nil || value == "" || strings.Count(value, value[:1]) != len(value) || last != copied {
						assert.Fail(t, "a value was lost, torn or changed", "%v: %.40q, after %.40q", err, value, last)
						return
					}
					last, copied = value, strings.Clone(value)
				}
			})
			defer reader.Wait()
			defer done.Store(true)
			for i := 1; i < 30_000; i++ {
				require.NoError(t, write(s, i))
			}
		})
	}
}

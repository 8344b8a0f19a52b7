package ember_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/ember/ember"
	"github.com/ember/ember/internal/history"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A world is the sequential model: three counters, where 0 is absent, two queues of letters, and a clock.
type world struct {
	counters  [3]int
	deadlines [3]int // in seconds; 0 is none
	queues    [2]string
	now       int
}

// An action is one call, on a store and on the model. Both return what the caller sees.
type action struct {
	name  string
	real  func(*ember.Store, *ember.ManualClock) string
	model func(*world) string
}

var counterKeys = []string{"c0", "c1", "c2"}

func queueKey(i int) string { return numbered("q", i) }

func readCounters(c ember.Commands) string {
	var counters [3]int
	for i, value := range must(c.MGet(counterKeys...)) {
		counters[i], _ = strconv.Atoi(value.Value)
	}
	return fmt.Sprint(counters)
}

func (w *world) take(q int) (letter string) {
	if w.queues[q] != "" {
		letter, w.queues[q] = w.queues[q][:1], w.queues[q][1:]
	}
	return letter
}

func briefly(pop func(context.Context) (string, error)) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	letter, err := pop(ctx)
	if err != nil {
		return gaveUp
	}
	return letter
}

// gaveUp is the result of a wait that ended first, which fits any state and changes none.
const gaveUp = "gave up"

func randomAction(rng *rand.Rand) action {
	type (
		store = *ember.Store
		clock = *ember.ManualClock
	)
	a, q, n := rng.IntN(3), rng.IntN(2), 1000*(1+rng.IntN(999))
	b, key, text, letter := (a+1)%3, counterKeys[a], strconv.Itoa(n), string(rune('a'+rng.IntN(26)))
	transfer := func(tx *ember.Tx) error {
		must(tx.IncrBy(key, 7))
		runtime.Gosched() // others get to look at half of it
		return errOf(tx.IncrBy(counterKeys[b], 7))
	}
	transferred := func(w *world) string { w.counters[a] += 7; w.counters[b] += 7; return "<nil>" }
	get := action{"Get " + key,
		func(s store, _ clock) string { v, _ := s.Get(key); n, _ := strconv.Atoi(v); return fmt.Sprint(n) },
		func(w *world) string { return fmt.Sprint(w.counters[a]) }}
	all := func(w *world) string { return fmt.Sprint(w.counters) }

	actions := []action{get, get, get,
		{"Incr " + key,
			func(s store, _ clock) string { return fmt.Sprint(must(s.Incr(key))) },
			func(w *world) string { w.counters[a]++; return fmt.Sprint(w.counters[a]) }},
		{"MSet " + key + " and the next " + text,
			func(s store, _ clock) string {
				return fmt.Sprint(s.MSet(map[string]string{key: text, counterKeys[b]: text}))
			},
			func(w *world) string {
				w.counters[a], w.counters[b], w.deadlines[a], w.deadlines[b] = n, n, 0, 0
				return "<nil>"
			}},
		{"MGet", func(s store, _ clock) string { return readCounters(s.Commands) }, all},
		{"Rename " + key + " to the next",
			func(s store, _ clock) string { return fmt.Sprint(s.Rename(key, counterKeys[b]) == nil) },
			func(w *world) string {
				if w.counters[a] == 0 {
					return "false"
				}
				w.counters[b], w.deadlines[b], w.counters[a], w.deadlines[a] = w.counters[a], w.deadlines[a], 0, 0
				return "true"
			}},
		{"Update " + key, func(s store, _ clock) string { return fmt.Sprint(s.Update(transfer)) }, transferred},
		{"UpdateKeys " + key,
			func(s store, _ clock) string {
				return fmt.Sprint(s.UpdateKeys([]string{key, counterKeys[b]}, transfer))
			}, transferred},
		{"undone Update " + key,
			func(s store, _ clock) string {
				return fmt.Sprint(s.Update(func(tx *ember.Tx) error {
					must(tx.RPush(queueKey(q), "!"))
					return errors.Join(transfer(tx), tx.FlushDB(), transfer(tx), errors.New("undone"))
				}))
			},
			func(*world) string { return "undone" }},
		{"Fork",
			func(s store, _ clock) string {
				f := must(s.Fork(ember.WithClock(ember.NewManualClock(start))))
				defer f.Close()
				runtime.Gosched()
				return fmt.Sprint(must(f.LRange(queueKey(q), 0, -1)))
			},
			func(w *world) string { return fmt.Sprint(letters(w.queues[q])) }},
		{"View",
			func(s store, _ clock) (seen string) {
				_ = s.View(func(tx *ember.Tx) error { seen = readCounters(tx.Commands); return nil })
				return seen
			}, all},
		{"FlushDB",
			func(s store, _ clock) string { return fmt.Sprint(s.FlushDB()) },
			func(w *world) string { *w = world{now: w.now}; return "<nil>" }},
		{"ExpireAt " + key,
			func(s store, _ clock) string {
				return fmt.Sprint(must(s.ExpireAt(key, start.Add(expirySeconds*time.Second))))
			},
			func(w *world) string {
				if w.counters[a] != 0 {
					w.deadlines[a] = expirySeconds
				}
				return fmt.Sprint(w.counters[a] != 0)
			}},
		{"Advance",
			func(_ store, c clock) string { c.Advance(time.Second); return "" },
			func(w *world) string { w.now++; return "" }},
		{"RPush " + queueKey(q) + " " + letter,
			func(s store, _ clock) string { return fmt.Sprint(errOf(s.RPush(queueKey(q), letter))) },
			func(w *world) string { w.queues[q] += letter; return "<nil>" }},
		{"BLPop",
			func(s store, _ clock) string {
				return briefly(func(ctx context.Context) (string, error) { _, v, err := s.BLPop(ctx, "q0", "q1"); return v, err })
			},
			func(w *world) string {
				if w.queues[0] != "" {
					return w.take(0)
				}
				return w.take(1)
			}},
		{"BLMove from " + queueKey(q),
			func(s store, _ clock) string {
				return briefly(func(ctx context.Context) (string, error) {
					return s.BLMove(ctx, queueKey(q), queueKey(1-q), ember.Left, ember.Right)
				})
			},
			func(w *world) string { letter := w.take(q); w.queues[1-q] += letter; return letter }},
	}
	return actions[rng.IntN(len(actions))]
}

// expirySeconds is about halfway through a run's advances.
const expirySeconds = 4

func letters(queue string) (each []string) {
	for _, letter := range queue {
		each = append(each, string(letter))
	}
	return each
}

var worldModel = porcupine.Model{
	Init: func() any { return world{} },
	Step: func(state, input, output any) (bool, any) {
		w := state.(world)
		if output == gaveUp {
			return true, w
		}
		seen := input.(action).model(&w)
		for i, deadline := range w.deadlines {
			if deadline != 0 && deadline <= w.now {
				w.counters[i], w.deadlines[i] = 0, 0
			}
		}
		return seen == output, w
	},
}

func TestConcurrentCallsAreLinearizable(t *testing.T) {
	for seed := range 25 * *histories {
		s, clock := newStore(t, ember.WithSeed(seed))
		var instant atomic.Int64
		var mu sync.Mutex
		var operations []porcupine.Operation
		var wg sync.WaitGroup
		for client := range 5 {
			wg.Go(func() {
				rng := rand.New(rand.NewPCG(seed, uint64(client)))
				for range 30 {
					a := randomAction(rng)
					op := porcupine.Operation{ClientId: client, Input: a, Call: instant.Add(1)}
					op.Output = a.real(s, clock)
					op.Return = instant.Add(1)
					mu.Lock()
					operations = append(operations, op)
					mu.Unlock()
				}
			})
		}
		wg.Wait()
		if !porcupine.CheckOperations(worldModel, operations) {
			for _, op := range operations {
				t.Logf("%4d..%-4d %s: %s", op.Call, op.Return, op.Input.(action).name, op.Output)
			}
			t.Fatalf("seed %d is not linearizable", seed)
		}
	}
}

func TestCloseMayRaceWithAnyCall(t *testing.T) {
	methods := reflect.TypeFor[ember.Commands]()
	for seed := range 3 * *histories {
		s := must(ember.Open(t.TempDir(), ember.WithSync(ember.SyncEverySecond), ember.WithMaxMemory(200_000, ember.AllKeysLFU)))
		h := history.New(seed)
		m := argumentMaker{Rand: rand.New(rand.NewPCG(seed, 1)), ctx: t.Context(), tame: true}
		var wg sync.WaitGroup
		for _, call := range []func() error{
			func() error { return h.Step(s, nil) },
			func() error {
				_, _ = m.call(s.Commands, methods.Method(m.IntN(methods.NumMethod())))
				return errOf(s.Stats())
			},
			func() error { return s.SetEx("k", "v", time.Millisecond) },
			s.Snapshot,
			s.Sync,
			func() error { return closing(s.Fork()) },
			func() error { return closing(s.Replicate()) },
			func() error { return closing(s.Changes(ember.FeedOptions{Initial: true})) },
		} {
			wg.Go(func() {
				err := call()
				for err == nil || errors.Is(err, ember.ErrOutOfMemory) {
					runtime.Gosched()
					err = call()
				}
				assert.ErrorIs(t, err, ember.ErrClosed)
			})
		}
		time.Sleep(time.Duration(seed%8) * time.Millisecond)
		wg.Go(func() { assert.NoError(t, s.Close()) })
		require.NoError(t, s.Close())
		wg.Wait()
	}
}

func closing[T interface{ Close() error }](opened T, err error) error {
	if err != nil {
		return err
	}
	return opened.Close()
}

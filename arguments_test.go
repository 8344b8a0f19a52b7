package ember_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/history"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These tests call every method of Commands by reflection, so that a new command cannot be left out.

type argumentMaker struct {
	*rand.Rand
	ctx  context.Context
	tame bool // only small, ordinary values
	// name, if set, makes every string.
	name func() string
}

func oneOf[T any](m argumentMaker, tame int, values ...T) T {
	if m.tame {
		values = values[:tame]
	}
	return values[m.IntN(len(values))]
}

func (m argumentMaker) int() int64 {
	return oneOf[int64](m, 2, 1, 2, 0, -1, 3, -7, 64, 1<<31-1, 1<<32, -1<<31, math.MaxInt64, math.MinInt64)
}

func (m argumentMaker) float() float64 {
	return oneOf(m, 1, 1, 0, -2.5, 1e308, math.Inf(1), math.Inf(-1), math.NaN())
}

func (m argumentMaker) string() string {
	if m.name != nil {
		return m.name()
	}
	if m.IntN(5) == 0 && !m.tame {
		return oneOf(m, 0, "", "*", "1", "\xff\x00", "[")
	}
	return fmt.Sprintf("%c%d", "sbplthzx"[m.IntN(8)], m.IntN(2))
}

// opaque returns a value of a type that only its constructors can make.
func (m argumentMaker) opaque(t reflect.Type) (value any) {
	id := func(n int64) ember.StreamID { return ember.StreamID{Ms: uint64(n), Seq: uint64(n)} }
	switch a, b := m.int(), m.int(); t {
	case reflect.TypeFor[context.Context]():
		return m.ctx
	case reflect.TypeFor[time.Time]():
		return oneOf(m, 1, start.Add(time.Hour), time.Time{}, time.Unix(a, 0), time.UnixMilli(a))
	case reflect.TypeFor[ember.Expiry]():
		return oneOf(m, 1, ember.In(time.Hour), ember.Expiry{}, ember.In(time.Duration(a)), ember.At(time.Unix(a, 0)), ember.KeepTTL(), ember.Persist())
	case reflect.TypeFor[ember.Condition]():
		return oneOf(m, 1, ember.Condition{}, ember.IfAbsent(), ember.IfExists(), ember.IfNotEqual("1"), ember.IfDigest("x"))
	case reflect.TypeFor[ember.BitRange]():
		return oneOf(m, 1, ember.Bytes(a, b), ember.Bits(a, b), ember.BytesFrom(a), ember.BitRange{})
	case reflect.TypeFor[ember.BitFieldOp]():
		f := m.make(reflect.TypeFor[ember.BitField]()).Interface().(ember.BitField)
		return oneOf(m, 1, f.Get(), f.Set(a), f.IncrBy(a), ember.BitFieldOp{})
	case reflect.TypeFor[ember.Range]():
		r := oneOf(m, 1, ember.ByRank(int(a), int(b)), ember.ByScore(m.float(), m.float()), ember.ByLex(m.string(), m.string()), ember.Range{})
		return oneOf(m, 1, r, r.Rev(), r.Limit(int(m.int()), int(m.int())), r.ExcludeLo().UnboundedHi())
	case reflect.TypeFor[ember.GeoShape]():
		return oneOf(m, 1, ember.ByRadius(m.float(), 1), ember.ByBox(m.float(), m.float(), ember.GeoUnit(m.float())), ember.GeoShape{})
	case reflect.TypeFor[ember.GeoCenter]():
		return oneOf(m, 1, ember.FromLonLat(m.float(), m.float()), ember.FromMember(m.string()), ember.GeoCenter{})
	case reflect.TypeFor[ember.IDRange]():
		return oneOf(m, 1, ember.AllIDs(), ember.ByID(id(a), id(b)).Rev(), ember.IDsAfter(id(a)).Limit(int(b)), ember.IDsBefore(id(a)))
	case reflect.TypeFor[ember.NewID]():
		return oneOf(m, 1, ember.NewID{}, ember.ExactID(id(a)), ember.NextIDAt(uint64(a)))
	case reflect.TypeFor[ember.StreamPos]():
		return oneOf(m, 1, ember.StreamStart(), ember.StreamPos{}, ember.AfterID(id(a)), ember.LastEntry())
	case reflect.TypeFor[ember.StreamTrim]():
		return oneOf(m, 1, ember.MaxLen(int(a)), ember.MinID(id(a)).Refs(ember.RefPolicy(b)), ember.MaxLen(1).Approx().Limit(int(b)))
	}
	return nil
}

func (m argumentMaker) make(t reflect.Type) reflect.Value {
	if value := m.opaque(t); value != nil {
		return reflect.ValueOf(value)
	}
	v := reflect.New(t).Elem()
	switch {
	case v.CanInt():
		v.SetInt(m.int())
	case v.CanUint() && !m.tame:
		v.SetUint(uint64(m.int()))
	case v.CanFloat():
		v.SetFloat(m.float())
	case t.Kind() == reflect.Bool:
		v.SetBool(m.IntN(2) == 0)
	case t.Kind() == reflect.String:
		v.SetString(m.string())
	case t.Kind() == reflect.Slice:
		for range oneOf(m, 2, 1, 2, 0, 3) {
			v = reflect.Append(v, m.make(t.Elem()))
		}
	case t.Kind() == reflect.Map:
		v = reflect.MakeMap(t)
		for range oneOf(m, 1, 1, 0, 2) {
			v.SetMapIndex(m.make(t.Key()), m.make(t.Elem()))
		}
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			if t.Field(i).IsExported() && m.IntN(3) > 0 {
				v.Field(i).Set(m.make(t.Field(i).Type))
			}
		}
	}
	return v
}

// call calls a method with made-up arguments, and returns a description of the call and its error.
func (m argumentMaker) call(c ember.Commands, method reflect.Method) (call string, err error) {
	call, _, err = m.callFor(c, method)
	return call, err
}

// callFor is call that also returns the results.
func (m argumentMaker) callFor(c ember.Commands, method reflect.Method) (call string, results []reflect.Value, err error) {
	args, call := []reflect.Value{reflect.ValueOf(c)}, method.Name
	for i := 1; i < method.Type.NumIn(); i++ {
		args = append(args, m.make(method.Type.In(i)))
		call += fmt.Sprintf(" %.99v", args[i])
	}
	defer func() {
		if bug := recover(); bug != nil {
			panic(fmt.Sprint(call, ": ", bug))
		}
	}()
	invoke := method.Func.Call
	if method.Type.IsVariadic() {
		invoke = method.Func.CallSlice
	}
	results = invoke(args)
	last := results[len(results)-1]
	if last.Kind() == reflect.Func {
		for _, last = range last.Seq2() { // an iterator's error comes last
		}
	}
	err, _ = last.Interface().(error)
	return call, results, err
}

func seededStore(t *testing.T) *ember.Store {
	s, _ := newStore(t)
	h := history.New(1)
	h.Bulk = 8
	for range 300 {
		require.NoError(t, h.Command(s.Commands))
	}
	return s
}

func TestNoCallPanicsAndOneThatFailsChangesNothing(t *testing.T) {
	seeded := seededStore(t)
	want := contentsOf(t, seeded)
	m := argumentMaker{Rand: rand.New(rand.NewPCG(1, 1)), ctx: t.Context()}
	for method := range reflect.TypeFor[ember.Commands]().Methods() {
		for range 4 * *histories {
			s := must(seeded.Fork(ember.WithMaxMemory(64<<20, ember.NoEviction)))
			require.NoError(t, s.Update(func(tx *ember.Tx) error {
				if call, err := m.call(tx.Commands, method); err != nil {
					assert.Equal(t, want, must(history.ContentsOf(tx)), "%s: %v", call, err)
				}
				return nil
			}))
			checkInvariants(t, s.Commands)
			require.NoError(t, s.Close())
		}
	}
}

func TestEveryCallGivesTheErrorOfItsHandle(t *testing.T) {
	s := seededStore(t)
	closed := must(s.Fork())
	require.NoError(t, closed.Close())
	var finished ember.Commands
	require.NoError(t, s.Update(func(tx *ember.Tx) error { finished = tx.Commands; return nil }))

	m := argumentMaker{Rand: rand.New(rand.NewPCG(2, 2)), ctx: t.Context(), tame: true}
	for method := range reflect.TypeFor[ember.Commands]().Methods() {
		for _, handle := range []struct {
			commands ember.Commands
			want     error
		}{
			{closed.Commands, ember.ErrClosed}, {finished, ember.ErrTxDone},
			{s.DB(16).Commands, ember.ErrInvalid}, {ember.Commands{}, ember.ErrInvalid},
		} {
			// Made-up arguments may be refused first, but then never all of them.
			seen := false
			for range 40 {
				call, err := m.call(handle.commands, method)
				require.Error(t, err, call)
				seen = seen || errors.Is(err, handle.want)
			}
			assert.True(t, seen, "%s never gave %v", method.Name, handle.want)
		}
	}
}

func TestNoCallChangesAReplicaOrAView(t *testing.T) {
	s := seededStore(t)
	r := must(s.Replicate())
	defer r.Close()
	want := contentsOf(t, s)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	m := argumentMaker{Rand: rand.New(rand.NewPCG(3, 3)), ctx: ctx, tame: true}
	for method := range reflect.TypeFor[ember.Commands]().Methods() {
		for range 10 {
			_, _ = m.call(r.Commands, method)
			require.NoError(t, s.View(func(tx *ember.Tx) error { _, _ = m.call(tx.Commands, method); return nil }))
		}
	}
	require.Equal(t, want, contentsOf(t, r))
	require.Equal(t, want, contentsOf(t, s))
	require.ErrorIs(t, r.Set("k", "v"), ember.ErrReadOnly)
	require.ErrorIs(t, r.DB(1).Update(func(*ember.Tx) error { return nil }), ember.ErrReadOnly)
	require.ErrorIs(t, s.View(func(tx *ember.Tx) error { return tx.Set("k", "v") }), ember.ErrReadOnly)
}

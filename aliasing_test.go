package ember_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/ember/ember"
	"github.com/stretchr/testify/require"
)

// refill gives the keys of a letter one type, packed in key 0 and large in key 1. Their elements are the names
// of those keys, so that any argument may find one. It edits in place whatever it can, and leaves a value behind.
func refill(c ember.Commands, letter byte, value string) {
	names := []string{string(letter) + "0", string(letter) + "1", string(letter) + "2"}
	for i, key := range names[:2] {
		for _, name := range append([]string{strings.Repeat(value, 5000*i)}, names...) {
			switch letter { // a key that a call has given another type is left so
			case 's':
				_, _ = c.SetRange(key, 0, strings.Repeat(value, 1+500*i))
			case 'l':
				_, _ = c.LRem(key, 0, name)
				_, _ = c.RPush(key, name)
			case 't':
				_, _ = c.SRem(key, name)
				_, _ = c.SAdd(key, value, name)
			case 'h':
				_, _ = c.HSet(key, name, value)
			case 'z':
				_, _ = c.ZIncrBy(key, float64(value[0]), name)
				_, _ = c.ZRem(key, names[value[0]%3])
			case 'x':
				_, _ = c.XAdd(key, value, names[0])
				_ = c.XGroupCreate(key, name, ember.XGroupOptions{From: ember.StreamStart()})
			}
		}
	}
}

func describeResults(results []reflect.Value) (text string) {
	for _, result := range results {
		text += fmt.Sprintln(result)
	}
	return text
}

// The server's arguments are views of a buffer that it reads into again, and a result is valid for ever.
func TestNothingKeptOrReturnedSharesMemoryThatChanges(t *testing.T) {
	ended, cancel := context.WithTimeout(t.Context(), -time.Second)
	defer cancel()
	for method := range reflect.TypeFor[ember.Commands]().Methods() {
		for _, letter := range []byte("slthzx") {
			var contents [2]string
			for i, overwritten := range []bool{false, true} {
				s := ember.New(ember.WithClock(ember.NewManualClock(start)), ember.WithSeed(1))
				var buffers [][]byte
				m := argumentMaker{Rand: rand.New(rand.NewPCG(uint64(letter), 4)), ctx: ended, tame: true}
				m.name = func() string {
					b := []byte{letter, byte('0' + m.IntN(5)/2)}
					buffers = append(buffers, b)
					return unsafe.String(&b[0], len(b))
				}
				refill(s.Commands, letter, "aa")
				for n := range int(*histories) {
					call, results, _ := m.callFor(s.Commands, method)
					before := describeResults(results)
					for _, b := range buffers {
						if overwritten {
							clear(b)
						}
					}
					if refill(s.Commands, letter, strings.Repeat(string(rune('b'+n%20)), 2)); !overwritten {
						require.Equal(t, before, describeResults(results), call)
					}
				}
				contents[i] = contentsOf(t, s)
				checkInvariants(t, s.Commands)
				require.NoError(t, s.Close())
			}
			require.Equal(t, contents[0], contents[1], method.Name)
		}
	}
}

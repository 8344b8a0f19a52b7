package ember_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/stretchr/testify/require"
)

func BenchmarkDurableSet(b *testing.B) {
	keys, value := make([]string, 10_000), strings.Repeat("v", 32)
	for i := range keys {
		keys[i] = fmt.Sprintf("key:%012d", i)
	}
	for policy, name := range []string{ember.SyncAlways: "always", ember.SyncEverySecond: "everysec"} {
		for _, writers := range []int{1, 64} {
			b.Run(fmt.Sprintf("%s/writers=%d", name, writers), func(b *testing.B) {
				s := openStore(b, b.TempDir(), ember.WithSync(ember.SyncPolicy(policy)))
				var next atomic.Int64
				var wg sync.WaitGroup
				b.ResetTimer()
				for range writers {
					wg.Go(func() {
						for i := next.Add(1); i <= int64(b.N); i = next.Add(1) {
							if err := s.Set(keys[i%int64(len(keys))], value); err != nil {
								b.Error(err)
								return
							}
						}
					})
				}
				wg.Wait()
			})
		}
	}
}

func BenchmarkMillionKeys(b *testing.B) {
	dir, value := b.TempDir(), strings.Repeat("v", 32)
	s := must(ember.Open(dir))
	require.NoError(b, s.Batch(func(c ember.Commands) (err error) {
		for i := 0; i < 1_000_000 && err == nil; i++ {
			err = c.Set(fmt.Sprintf("key:%012d", i), value)
		}
		return err
	}))
	require.NoError(b, s.Snapshot())
	b.Run("save", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, s.Snapshot())
		}
	})
	require.NoError(b, s.Close())
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			s := must(ember.Open(dir))
			b.StopTimer()
			require.NoError(b, s.Close())
			runtime.GC()
			b.StartTimer()
		}
	})
}

// BenchmarkStall reports the longest that a write takes while a snapshot is written.
func BenchmarkStall(b *testing.B) {
	const n = 10_000_000
	value := strings.Repeat("v", 32)
	for name, write := range map[string]func(c ember.Commands, i int) error{
		"keys": func(c ember.Commands, i int) error { return c.Set(fmt.Sprintf("key:%012d", i), value) },
		"zset": func(c ember.Commands, i int) error {
			return errOf(c.ZAdd("z", ember.Z{Member: fmt.Sprintf("key:%012d", i), Score: rand.Float64()}))
		},
	} {
		b.Run(name, func(b *testing.B) {
			s := must(ember.Open(b.TempDir(), ember.WithSync(ember.SyncEverySecond)))
			require.NoError(b, s.Batch(func(c ember.Commands) (err error) {
				for i := 0; i < n && err == nil; i++ {
					err = write(c, i)
				}
				return err
			}))
			require.NoError(b, s.Snapshot())
			runtime.GC()
			var longest time.Duration
			for b.Loop() {
				done := make(chan error, 1)
				go func() { done <- s.Snapshot() }()
				for len(done) == 0 {
					began := time.Now()
					err := write(s.Commands, rand.IntN(n))
					longest = max(longest, time.Since(began))
					if err != nil {
						b.Fatal(err)
					}
				}
				require.NoError(b, <-done)
			}
			b.ReportMetric(float64(longest)/1e6, "ms-stall")
			require.NoError(b, s.Close())
		})
	}
}

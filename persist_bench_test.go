package ember_test

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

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

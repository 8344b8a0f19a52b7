package wal_test

import (
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/record"
	"github.com/ember/ember/internal/vfs"
	"github.com/ember/ember/internal/wal"
)

func BenchmarkCommit(b *testing.B) {
	for _, interval := range []time.Duration{0, time.Second} {
		for _, writers := range []int{1, 4, 64} {
			b.Run(fmt.Sprintf("interval=%v/writers=%d", interval, writers), func(b *testing.B) {
				f, err := record.Create(vfs.OS{}, filepath.Join(b.TempDir(), "log"), record.Identity{})
				require.NoError(b, err)
				log := wal.New([]*wal.Segment{{File: f, Extent: record.Empty()}}, 0, wal.Options{Interval: interval})
				payload := make([]byte, 54)
				var done atomic.Int64
				var wg sync.WaitGroup
				for range writers {
					wg.Go(func() {
						for done.Add(1) <= int64(b.N) {
							seq, _ := log.Append(payload)
							_ = log.Wait(seq) // Close reports any failure
						}
					})
				}
				wg.Wait()
				b.StopTimer()
				require.NoError(b, log.Close())
			})
		}
	}
}

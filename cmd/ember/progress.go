package main

import (
	"time"

	"github.com/ember/ember/internal/datadir"
)

// logProgress logs at once, and then at most a line a second.
func logProgress(e *env, doing string) func(keys int, bytes int64) {
	var last time.Time
	return func(keys int, bytes int64) {
		if time.Since(last) >= time.Second {
			last = time.Now()
			e.log.Info(doing, "keys", keys, "bytes", bytes)
		}
	}
}

// checkProgress logs at most a line a second, and so nothing for a small store.
func checkProgress(e *env) datadir.Progress {
	last, percent := time.Now(), int64(0)
	return func(done, total int64) {
		if p := 100 * done / max(total, 1); p > percent {
			if percent = p; time.Since(last) >= time.Second {
				last = time.Now()
				e.log.Info("reading", "percent", percent)
			}
		}
	}
}

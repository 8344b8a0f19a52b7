package server

import (
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
)

// A slowLog takes a second for each sync, and fails once it is broken.
type slowLog struct {
	records, syncs atomic.Uint64
	broken, failed atomic.Bool
}

func (l *slowLog) Append([]byte) (uint64, error) { return l.records.Add(1), nil }
func (l *slowLog) Spill() error                  { return nil }
func (l *slowLog) Full() bool                    { return false }

func (l *slowLog) Wait(uint64) error {
	time.Sleep(time.Second)
	l.syncs.Add(1)
	l.failed.Store(l.broken.Load())
	return l.Err()
}

func (l *slowLog) Err() error {
	if l.failed.Load() {
		return ember.ErrLogFailed
	}
	return nil
}

func withSlowLog(t *testing.T, test func(t *testing.T, s *Server, log *slowLog)) {
	synctest.Test(t, func(t *testing.T) {
		s, log := newServer(t), new(slowLog)
		require.NoError(t, s.engine.Lead(log, 0))
		test(t, s, log)
	})
}

func TestPipelineWaitsForOneSync(t *testing.T) {
	withSlowLog(t, func(t *testing.T, s *Server, log *slowLog) {
		p, start := dial(t, s), time.Now()
		p.send(slices.Repeat([]string{"SET k v"}, 1000)...)
		p.expect("+OK")
		assert.NotZero(t, log.syncs.Load(), "a reply left before its write was durable")
		p.expect(slices.Repeat([]string{"+OK"}, 999)...)
		assert.Equal(t, time.Second, time.Since(start))
	})
}

func TestServedWaiterWaitsForTheSync(t *testing.T) {
	withSlowLog(t, func(t *testing.T, s *Server, _ *slowLog) {
		waiter, p, start := dial(t, s), dial(t, s), time.Now()
		waiter.send("BLPOP q 0")
		synctest.Wait()
		p.send("RPUSH q job")
		waiter.expect(`["q" "job"]`)
		assert.Equal(t, time.Second, time.Since(start))
	})
}

func TestFailedSyncAcknowledgesNothing(t *testing.T) {
	const refused = "-MISCONF Errors writing to the log, so writes are refused"
	withSlowLog(t, func(t *testing.T, s *Server, log *slowLog) {
		p := dial(t, s)
		p.check("SET safe v", "+OK")
		log.broken.Store(true)
		p.send("SET a 1", "SET b 1")
		p.expect(refused)
		p.expectClosed()

		p = dial(t, s)
		p.send("SET c 1", "MULTI", "GET safe", "EXEC")
		p.expect(refused, "+OK", "+QUEUED", `["v"]`)
	})
}

// A fullLog always has a buffer to write out, which takes as long as spill does.
type fullLog struct {
	slowLog
	spill func()
}

func (l *fullLog) Full() bool        { return true }
func (l *fullLog) Wait(uint64) error { return nil }

func (l *fullLog) Spill() error {
	l.spill()
	return nil
}

func TestPipelineHoldsNoLockWhileTheLogIsWritten(t *testing.T) {
	for _, request := range []string{"INCR k", `EVAL "return redis.call('incr', 'k')" 0`} {
		s := newServer(t)
		var spills atomic.Int64
		require.NoError(t, s.engine.Lead(&fullLog{spill: func() {
			spills.Add(1)
			read := make(chan error, 1)
			go func() { read <- s.store.View(func(*ember.Tx) error { return nil }) }()
			select {
			case <-read:
			case <-time.After(patience / 10):
				t.Errorf("%s kept a reader waiting for the disk", request)
			}
		}}, 0))
		p := dial(t, s)
		p.send(request, request, request)
		p.expect(":1", ":2", ":3")
		assert.EqualValues(t, 3, spills.Load())
	}
}

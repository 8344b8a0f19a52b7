package ember_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/history"
	"github.com/ember/ember/internal/simdisk"
	"github.com/stretchr/testify/require"
)

var crashSeeds = flag.Int("crash.seeds", 0, "crash and fail at every point of this many histories for each policy; 0 tries a share of one")

// crashStride is the distance between the points that are tried.
func crashStride() int {
	if *crashSeeds == 0 {
		return 5
	}
	return 1
}

// The script of a trial. A dot is one call of a random history, and a letter
// one of the events in trial.run. More calls are made in the middle of each snapshot and backup.
const crashScript = "......S...Y..B..K...T..S..R...P..S.."

// A trial takes a store through the script on a simulated disk, and keeps what
// the store held after each call, to judge what a restart finds.
type trial struct {
	t      *testing.T
	seed   uint64
	policy ember.SyncPolicy
	before func(simdisk.Op) error // sees every operation on the disk

	clock   *ember.ManualClock
	history *history.History
	store   *ember.Store
	inner   int // calls still to be made in the middle of a snapshot

	mu      sync.Mutex // a snapshot's workers and the sync timer reach the disk too
	rng     *rand.Rand
	disk    *simdisk.Disk
	states  []state
	promise promise
}

type state struct {
	at       time.Time
	contents string
}

// A promise bounds the states that a restart may find, by their index.
type promise struct {
	synced  int // the oldest after a power cut
	acked   int // the oldest after a kill
	started int // the newest
	// The backup holds this state, once begun; it must open, once done.
	backup                  int
	backupBegun, backupDone bool
}

func eachTrial(t *testing.T, fn func(t *testing.T, seed uint64, policy ember.SyncPolicy)) {
	for seed := range uint64(max(1, *crashSeeds)) {
		for policy, name := range []string{ember.SyncAlways: "always", ember.SyncEverySecond: "everysec"} {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { fn(t, 2*seed+uint64(policy), ember.SyncPolicy(policy)) })
			})
		}
	}
}

func newTrial(t *testing.T, seed uint64, policy ember.SyncPolicy) *trial {
	return &trial{
		t: t, seed: seed, policy: policy, clock: ember.NewManualClock(start),
		history: history.New(seed), rng: rand.New(rand.NewPCG(seed, 0)),
	}
}

func crashDir(name string) string { return must(filepath.Abs("/" + name)) }

func (tr *trial) locked(fn func()) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	fn()
}

// tolerate reports whether err is nil, and requires that otherwise the disk caused it.
func (tr *trial) tolerate(err error) bool {
	tr.t.Helper()
	if err != nil && !errors.Is(err, syscall.ENOSPC) {
		require.ErrorIs(tr.t, err, syscall.EIO)
	}
	return err == nil
}

func (tr *trial) run() {
	tr.states = []state{{at: start}}
	tr.boot(simdisk.New())
	for _, event := range crashScript {
		switch event {
		case '.':
			tr.call()
		case 'S':
			tr.inner = 8
			tr.tolerate(tr.store.Snapshot())
		case 'B':
			tr.locked(func() { tr.inner, tr.promise.backup, tr.promise.backupBegun = 2, tr.promise.started, true })
			if !tr.tolerate(tr.store.Backup(crashDir("backup"))) {
				tr.locked(func() { tr.inner, tr.promise.backup = 0, tr.promise.started })
				require.NoError(tr.t, tr.store.Backup(crashDir("backup")), "a failed backup can be tried again")
			}
			tr.locked(func() { tr.promise.backupDone = true })
		case 'Y':
			tr.synced(tr.store.Sync())
		case 'T':
			time.Sleep(time.Second + 1)
			tr.synced(tr.store.DiskStats().LogErr)
		case 'R':
			tr.close()
			tr.boot(tr.disk)
		case 'K':
			tr.abandon(tr.disk.Kill())
		case 'P':
			tr.locked(func() { tr.promise.acked = tr.promise.synced })
			tr.abandon(tr.disk.PowerCut(tr.rng))
		}
		if tr.inner = 0; tr.store.DiskStats().LogErr != nil {
			tr.afterLogFailure()
		}
	}
	tr.verify(tr.crash())
	tr.close()
}

// boot opens the store, and goes on from what it finds.
func (tr *trial) boot(disk *simdisk.Disk) {
	// Opening makes a state of its own, as it deletes what has expired in whichever state it finds.
	tr.locked(func() { tr.disk, tr.promise.started = disk, len(tr.states) })
	disk.Before = func(op simdisk.Op) (err error) {
		if op.Name == "Create" && strings.HasSuffix(op.Path, ".snapshot") {
			for ; tr.inner > 0; tr.inner-- {
				tr.call()
			}
		}
		tr.locked(func() { err = tr.before(op) })
		return err
	}
	for opened := false; !opened; {
		var err error
		tr.store, err = ember.Open(crashDir("data"), ember.WithFS(disk), ember.WithSync(tr.policy), ember.WithBusyCalls(1),
			ember.WithClock(tr.clock), ember.WithSeed(tr.seed))
		if opened = tr.tolerate(err); !opened {
			require.NoError(tr.t, disk.Audit())
		}
	}
	found := state{tr.clock.Now(), must(history.Contents(tr.store))}
	tr.locked(func() {
		tr.states = append(tr.states, found)
		tr.promise.synced, tr.promise.acked = tr.promise.started, tr.promise.started
	})
}

// abandon leaves the store as a crash would, and boots from what that left.
func (tr *trial) abandon(left *simdisk.Disk) {
	tr.disk.Before = nil
	tr.tolerate(tr.store.Close())
	tr.boot(left)
}

func (tr *trial) close() {
	tr.synced(tr.store.Close())
	require.NoError(tr.t, tr.disk.Audit())
}

func (tr *trial) synced(err error) {
	if tr.tolerate(err) {
		tr.locked(func() { tr.promise.synced = tr.promise.acked })
	}
}

func (tr *trial) call() {
	if tr.store.DiskStats().LogErr != nil {
		return
	}
	tr.locked(func() { tr.promise.started++ })
	err := tr.history.Step(tr.store, tr.clock)
	after := state{tr.clock.Now(), must(history.Contents(tr.store))}
	tr.locked(func() {
		tr.states = append(tr.states, after)
		if !errors.Is(err, ember.ErrLogFailed) {
			if tr.promise.acked++; tr.policy == ember.SyncAlways {
				tr.promise.synced++
			}
		}
	})
}

// afterLogFailure checks promise 3, and restarts the process but not the machine.
func (tr *trial) afterLogFailure() {
	require.ErrorIs(tr.t, tr.store.Set("refused", "v"), ember.ErrLogFailed)
	require.ErrorIs(tr.t, tr.store.Sync(), ember.ErrLogFailed)
	require.ErrorIs(tr.t, tr.store.Snapshot(), ember.ErrLogFailed)
	require.Equal(tr.t, tr.states[len(tr.states)-1].contents, must(history.Contents(tr.store)), "reads go on")
	require.ErrorIs(tr.t, tr.store.Close(), ember.ErrLogFailed)
	require.NoError(tr.t, tr.disk.Audit())
	tr.verify(tr.crash())
	tr.boot(tr.disk)
}

// A crash is what a kill, and what a power cut, would leave at one moment.
type crash struct {
	promise
	killed, cut *simdisk.Disk
}

func (tr *trial) crash() crash { return crash{tr.promise, tr.disk.Kill(), tr.disk.PowerCut(tr.rng)} }

func (tr *trial) verify(c crash) {
	for i, disk := range []*simdisk.Disk{c.killed, c.cut} {
		s, err := tr.find(disk, "data", []int{c.acked, c.synced}[i], c.started)
		require.NoError(tr.t, err, "crash %d of %+v", i, c.promise)

		// What recovery served is durable from then on, with the writes that follow it.
		require.NoError(tr.t, s.Set("probe", "v"))
		again, err := ember.Open(crashDir("data"), ember.WithFS(disk.PowerCut(tr.rng)), ember.WithClock(ember.NewManualClock(start)))
		require.NoError(tr.t, err)
		require.Equal(tr.t, must(history.Contents(s)), must(history.Contents(again)))
		require.NoError(tr.t, errors.Join(s.Close(), again.Close()))

		if c.backupBegun {
			// One that did not finish may be refused, or be nothing yet. It is never part of the data.
			s, err := tr.find(disk, "backup", c.backup, c.backup)
			if c.backupDone || !errors.Is(err, ember.ErrCorrupt) && (s == nil || must(history.Contents(s)) != "") {
				require.NoError(tr.t, err, "the backup, in crash %d of %+v", i, c.promise)
			}
			if s != nil {
				require.NoError(tr.t, s.Close())
			}
		}
	}
}

// find opens a directory, and returns an error unless it holds one of a range of states, each judged at its own time.
func (tr *trial) find(disk *simdisk.Disk, dir string, oldest, newest int) (*ember.Store, error) {
	clock := ember.NewManualClock(tr.states[oldest].at)
	s, err := ember.Open(crashDir(dir), ember.WithFS(disk), ember.WithClock(clock))
	if err != nil {
		return nil, err
	}
	checkInvariants(tr.t, s.Commands)
	got := must(history.Contents(s))
	for _, want := range tr.states[oldest : newest+1] {
		if gap := want.at.Sub(clock.Now()); gap > 0 {
			clock.Advance(gap)
			got = must(history.Contents(s))
		}
		if got == want.contents {
			return s, nil
		}
	}
	return s, fmt.Errorf("found\n%s\nwhich is none of the states from\n%s\nto\n%s", got, tr.states[oldest].contents, tr.states[newest].contents)
}

func TestCrashAtEveryOperation(t *testing.T) {
	points := 0
	eachTrial(t, func(t *testing.T, seed uint64, policy ember.SyncPolicy) {
		tr := newTrial(t, seed, policy)
		var crashes []crash
		n := 0
		tr.before = func(op simdisk.Op) error {
			if op.Changes() {
				if n++; n%crashStride() == 0 {
					crashes = append(crashes, tr.crash())
				}
			}
			return nil
		}
		tr.run()
		for _, c := range crashes {
			tr.verify(c)
		}
		points += len(crashes)
	})
	t.Logf("%d crash points, each as a kill and as a power cut", points)
}

func TestFailAtEveryOperation(t *testing.T) {
	points := 0
	eachTrial(t, func(t *testing.T, seed uint64, policy ember.SyncPolicy) {
		for k, reached := 0, true; reached; k += crashStride() {
			tr, n := newTrial(t, seed, policy), 0
			tr.before = func(simdisk.Op) error {
				if n++; n == k+1 {
					points++
					return []error{syscall.EIO, syscall.ENOSPC}[k%2]
				}
				return nil
			}
			tr.run()
			reached = n > k
		}
	})
	t.Logf("%d failure points", points)
}

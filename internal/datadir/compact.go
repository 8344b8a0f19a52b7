package datadir

import (
	"errors"
	"runtime"
	"slices"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/record"
	"github.com/ember/ember/internal/wal"
)

// DefaultSlack keeps a directory within three times its live data plus 64 MB.
//
// Compaction starts when the files reach 1.5 times the live data plus the
// slack. The new snapshot makes that 2.5 times, which leaves half the live
// data plus the slack for the writes that arrive meanwhile, and 16 MB to spare.
// Writers that would need more are slowed down: see pacer.
const DefaultSlack = 24 << 20

// grew notes a write to the log. It waits last of all, since a snapshot that ends meanwhile outdates logBytes.
func (d *Dir) grew(bytes int64) {
	logBytes := d.logBytes.Add(bytes)
	d.considerCompacting(logBytes)
	if p := d.pacer.Load(); p != nil {
		p.wrote(bytes)
	} else {
		d.awaitOverdue(bytes, logBytes)
	}
}

// considerCompacting starts a compaction if one is due.
func (d *Dir) considerCompacting(logBytes int64) {
	if logBytes < d.review.Load() {
		return
	}
	d.review.Store(logBytes + d.opts.Slack/32)
	// The store is asked for its size in another goroutine, as this one holds up the log.
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.compacting && !d.draining && d.status.SnapshotBytes+logBytes >= d.opts.Slack {
		d.compacting = true
		d.jobs.Go(d.compact)
	}
}

// due reports whether the files have outgrown the live data, which it takes
// to be the snapshot, scaled down if the store has shrunk since.
func (d *Dir) due() bool {
	size := d.store.Size()
	d.mu.Lock()
	defer d.mu.Unlock()
	live := d.status.SnapshotBytes
	if size < d.storeSize {
		live = int64(float64(live) * float64(size) / float64(d.storeSize))
	}
	return d.status.SnapshotBytes+d.logBytes.Load() >= live+live/2+d.opts.Slack
}

func (d *Dir) compact() {
	// Nobody waits for it, so it leaves half of the cores to the program, unless the writers are outrunning it.
	workers := max(1, runtime.GOMAXPROCS(0)/2)
	for again := true; again; workers = runtime.GOMAXPROCS(0) {
		again = d.compactIfDue(workers)
		d.mu.Lock()
		again = again && !d.draining
		d.compacting = again
		d.mu.Unlock()
	}
}

// compactIfDue reports whether it wrote a snapshot.
func (d *Dir) compactIfDue(workers int) bool {
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	if !d.due() {
		return false
	}
	err := d.snapshot(workers)
	if err != nil {
		d.review.Store(d.logBytes.Load() + d.opts.Slack)
		d.opts.Logger.Warn("ember: compaction failed, and is tried again when the log has grown", "dir", d.dir, "error", err)
	}
	return err == nil
}

// Snapshot writes a snapshot of the present state, and deletes the files that it replaces.
func (d *Dir) Snapshot() error {
	d.mu.Lock()
	if d.draining {
		d.mu.Unlock()
		return errs.Closed
	}
	d.jobs.Add(1)
	d.mu.Unlock()
	defer d.jobs.Done()
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	return d.snapshot(runtime.GOMAXPROCS(0))
}

func (d *Dir) snapshot(workers int) error {
	if err := d.Log.Err(); err != nil {
		return err
	}
	d.mu.Lock()
	d.status.Snapshotting = true
	p := newPacer(max(2*d.share()-d.logBytes.Load(), d.share()/2), d.took, d.store.Size)
	d.pacer.Store(p)
	defer func() { d.took = p.end() }()
	if d.begun != nil {
		close(d.begun)
		d.begun = nil
	}
	d.mu.Unlock()

	err := d.addLog()
	if err == nil {
		err = d.replaceSnapshot(workers)
	}
	// Once the log has failed it may be unknown which manifest is in force, and so what can go.
	if d.Log.Err() == nil {
		err = errors.Join(err, d.sweep(d.manifest))
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	d.pacer.Store(nil)
	d.status.Snapshotting, d.status.SnapshotErr = false, err
	return err
}

// addLog creates and lists the log that is to follow the next snapshot.
func (d *Dir) addLog() error {
	d.number++
	m := d.manifest
	f, e, err := d.createLog(m, d.number)
	if err != nil {
		return err
	}
	m.entries = append(slices.Clip(m.entries), e)
	if err := d.commit(m); err != nil {
		return errors.Join(err, f.Close())
	}
	d.segments = append(slices.Clip(d.segments), &wal.Segment{File: f, Extent: e.Extent})
	return nil
}

// replaceSnapshot moves on to the newest log, and saves the state at that moment.
func (d *Dir) replaceSnapshot(workers int) error {
	next := d.segments[len(d.segments)-1]
	var last uint64
	src, err := d.store.Capture(func() { last = d.Log.Rotate(next) })
	if err != nil {
		d.Log.Rotate(next) // the log is to close every segment
		return err
	}
	src.Last = last
	size := d.store.Size()
	d.pacer.Load().saved.Store(size)
	e, err := d.createSnapshot(d.manifest, d.number, src, workers)
	if err != nil {
		return err
	}
	if err := d.commit(manifest{d.manifest.store, last, []entry{e, *d.manifest.newest()}}); err != nil {
		return err
	}
	err = d.Log.Retire()
	for _, s := range d.segments[:len(d.segments)-1] {
		d.logBytes.Add(record.HeaderSize - s.Extent.Size)
	}
	d.segments = []*wal.Segment{next}
	d.review.Store(0)

	d.opts.Logger.Info("ember: wrote a snapshot", "dir", d.dir, "bytes", e.Extent.Size)
	now := d.opts.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.storeSize, d.status.SnapshotBytes, d.status.LastSnapshot = size, e.Extent.Size, now
	d.status.Snapshots++
	return err
}

// commit puts m in force. If that fails halfway, what the directory holds is unknown, and so the log is stopped.
func (d *Dir) commit(m manifest) error {
	if err := d.draftManifest(m); err != nil {
		return err
	}
	if err := d.publishManifest(); err != nil {
		return d.Log.Fail(err)
	}
	d.manifest = m
	return nil
}

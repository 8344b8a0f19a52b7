// Package rig is the Ember that tests compare with Redis: a server on a manual clock,
// whose data can also be read from a replica and, if it is durable, after a reopening.
package rig

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/server"
)

// A Rig is a probe.Server.
type Rig struct {
	dir     string
	clock   *ember.ManualClock
	store   *ember.Store
	server  *server.Server
	replica *ember.Replica
}

// New returns an empty rig. It is durable unless dir is "".
func New(dir string) (*Rig, error) {
	r := &Rig{dir: dir, clock: ember.NewManualClock(time.Unix(probe.Epoch, 0))}
	var err error
	if r.store, err = r.open(); err != nil {
		return nil, err
	}
	if r.replica, err = r.store.Replicate(); err != nil {
		return nil, errors.Join(err, r.store.Close())
	}
	r.server = server.New(r.store)
	return r, nil
}

func (r *Rig) open() (*ember.Store, error) {
	opts := []ember.Option{ember.WithClock(r.clock), ember.WithSeed(1)}
	if r.dir == "" {
		return ember.New(opts...), nil
	}
	return ember.Open(r.dir, append(opts, ember.WithSync(ember.SyncEverySecond))...)
}

// Dial opens a connection in memory.
func (r *Rig) Dial() (net.Conn, error) { return r.server.Dial(context.Background(), "", "") }

// Advance moves the clock on.
func (r *Rig) Advance(d time.Duration) error {
	r.clock.Advance(d)
	return nil
}

// Close closes the server and the stores.
func (r *Rig) Close() error { return errors.Join(r.server.Close(), r.replica.Close(), r.store.Close()) }

// Primary is the name under which Copies gives the contents of the store itself.
const Primary = "on the primary"

// Copies returns the contents as they are found in each place, under a phrase that names it.
// After that the rig can only be closed.
func (r *Rig) Copies() (map[string][]probe.Key, error) {
	copies := map[string][]probe.Key{}
	var err error
	for _, step := range []struct {
		name    string
		durable bool
		fork    func() (*ember.Store, error)
	}{
		{Primary, false, func() (*ember.Store, error) { return r.store.Fork() }},
		{"on a replica", false, r.forkReplica},
		{"after reopening the log", true, r.reopen},
		{"after reopening a snapshot", true, r.snapshotAndReopen},
	} {
		if step.durable && r.dir == "" {
			break
		}
		if copies[step.name], err = contents(step.fork); err != nil {
			return nil, errors.Join(errors.New(step.name), err)
		}
	}
	return copies, nil
}

func (r *Rig) forkReplica() (*ember.Store, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if err := r.replica.Wait(ctx); err != nil {
		return nil, err
	}
	return r.replica.Fork()
}

func (r *Rig) reopen() (*ember.Store, error) {
	if err := r.Close(); err != nil {
		return nil, err
	}
	store, err := r.open()
	if err != nil {
		return nil, err
	}
	r.store = store
	return store.Fork()
}

func (r *Rig) snapshotAndReopen() (*ember.Store, error) {
	if err := r.store.Snapshot(); err != nil {
		return nil, err
	}
	return r.reopen()
}

func contents(fork func() (*ember.Store, error)) ([]probe.Key, error) {
	store, err := fork()
	if err != nil {
		return nil, err
	}
	defer store.Close()
	view := &Rig{server: server.New(store)}
	defer view.server.Close()
	conn, err := probe.Dial(view, 2)
	if err != nil {
		return nil, err
	}
	return conn.Contents()
}

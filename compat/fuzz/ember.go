package fuzz

import (
	"errors"
	"os"

	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/rig"
)

type emberTarget struct {
	rig *rig.Rig
	dir string
}

// Ember returns the Target of a durable Ember with a replica, in this process.
func Ember() Target { return new(emberTarget) }

func (t *emberTarget) Fresh() (_ probe.Server, err error) {
	if err = t.Close(); err != nil {
		return nil, err
	}
	if t.dir, err = os.MkdirTemp("", "ember-fuzz"); err != nil {
		return nil, err
	}
	t.rig, err = rig.New(t.dir)
	return t.rig, err
}

func (t *emberTarget) Close() (err error) {
	if t.rig != nil {
		err = t.rig.Close()
	}
	return errors.Join(err, os.RemoveAll(t.dir))
}

package transfer

import (
	"cmp"
	"errors"
	"strings"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/rdb"
)

// Encode returns the payload of DUMP for an entry that is alive at now, in the oldest version that holds all of it.
func Encode(entry *keyspace.Entry, now int64) (string, error) {
	version := rdb.Portable
	if c := engine.ContentOf(entry); c.Stream != nil {
		version = exactVersion(c.Stream)
	} else if _, earliest := liveFields(c.Hash, now); earliest != 0 {
		version = rdb.Redis74
	}
	payload, err := encode(entry, now, version)
	if errors.Is(err, errors.ErrUnsupported) { // a stream with a string of a disputed length
		return encode(entry, now, rdb.Redis88)
	}
	return payload, err
}

func encode(entry *keyspace.Entry, now int64, version rdb.Version) (string, error) {
	var payload strings.Builder
	w := writer{Writer: rdb.NewPayloadWriter(&payload, version), options: WriteOptions{Now: now}}
	err := cmp.Or(w.value(entry), w.Close())
	return payload.String(), err
}

var (
	errBadPayload = errs.Case(errs.Corrupt, "the payload is malformed", "ERR Bad data format")
	errForeign    = errs.Case(errors.ErrUnsupported, "the payload has a type that Ember lacks", "ERR Bad data format")
)

// Decode returns what a payload of DUMP holds, in the form that g would give it.
func Decode(payload string, g *engine.Engine) (c engine.Content, err error) {
	value, err := rdb.ReadValue(payload)
	switch {
	case errors.Is(err, rdb.ErrFooter):
		return c, err
	case errors.Is(err, errors.ErrUnsupported) || err == nil && value.Kind == rdb.Foreign:
		return c, errForeign
	}
	if m := newMaker(g); err != nil || m.make(&c, value) != nil || c.Vacant() {
		return engine.Content{}, errBadPayload
	}
	return c, nil
}

package transfer

import (
	"errors"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/rdb"
)

// Encode returns the payload of DUMP for an entry of v, in the oldest version that holds all of it.
func Encode(v engine.View, entry *keyspace.Entry) (string, error) {
	if entry.IsInline() {
		w := rdb.NewPayloadWriter(rdb.Portable)
		w.String(entry.Borrow())
		return w.Payload(), nil
	}
	var now int64 // by which fields are left out
	version := rdb.Portable
	switch entry.Kind() {
	case keyspace.Stream:
		version = exactVersion(engine.ContentOf(entry).Stream)
	case keyspace.Hash:
		now = v.Now()
		if _, earliest := liveFields(engine.ContentOf(entry).Hash, now); earliest != 0 {
			version = rdb.Redis74
		}
	default:
	}
	payload, err := encode(entry, now, version)
	if errors.Is(err, errors.ErrUnsupported) { // a stream with a string of a disputed length
		return encode(entry, now, rdb.Redis88)
	}
	return payload, err
}

func encode(entry *keyspace.Entry, now int64, version rdb.Version) (string, error) {
	w := writer{Writer: *rdb.NewPayloadWriter(version), options: WriteOptions{Now: now}}
	if err := w.value(entry); err != nil {
		return "", err
	}
	return w.Payload(), nil
}

var (
	errBadPayload = errs.Case(errs.Corrupt, "the payload is malformed", "ERR Bad data format")
	errForeign    = errs.Case(errors.ErrUnsupported, "the payload has a type that Ember lacks", "ERR Bad data format")
)

// Decode returns what a payload of DUMP holds, in the form that g would give it. Its Text may be a part of the payload.
func Decode(payload string, g *engine.Engine) (c engine.Content, err error) {
	var value rdb.Value
	switch err = rdb.ReadValue(&value, payload); {
	case errors.Is(err, rdb.ErrFooter):
		return c, err
	case errors.Is(err, errors.ErrUnsupported) || err == nil && value.Kind == rdb.Foreign:
		return c, errForeign
	case err == nil && value.Kind == rdb.String:
		return engine.Content{Text: value.Text}, nil
	}
	if m := newMaker(g); err != nil || m.make(&c, &value) != nil || c.Vacant() {
		return engine.Content{}, errBadPayload
	}
	return c, nil
}

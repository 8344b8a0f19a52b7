package server

import (
	"errors"
	"strconv"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/resp"
)

// A reply collects a connection's replies until they are sent.
//
// Its lower-case methods take the results of a typed call as they come, and return what the handler should return:
//
//	return c.reply.int(c.db.LLen(key))
type reply struct {
	resp.Writer
	sent int64 // how many bytes came before Buf
}

// position returns how much has been written since the connection began.
func (r *reply) position() int64 { return r.sent + int64(len(r.Buf)) }

// rewind takes back what was written after a position.
func (r *reply) rewind(position int64) { r.Buf = r.Buf[:max(0, position-r.sent)] }

func (r *reply) ok(err error) error {
	if err == nil {
		r.OK()
	}
	return err
}

// okOrNull writes OK, or null for an unmet condition.
func (r *reply) okOrNull(done bool, err error) error {
	if err == nil && !done {
		r.Null()
		return nil
	}
	return r.ok(err)
}

func (r *reply) int(n int, err error) error { return r.int64(int64(n), err) }

func (r *reply) int64(n int64, err error) error {
	if err == nil {
		r.Int(n)
	}
	return err
}

// bool writes 1 or 0.
func (r *reply) bool(b bool, err error) error {
	if b {
		return r.int64(1, err)
	}
	return r.int64(0, err)
}

// bulk writes a string, or null for ErrNotFound.
func (r *reply) bulk(s string, err error) error {
	if err != nil {
		return r.nullOr(err)
	}
	r.Bulk(s)
	return nil
}

// double writes a score, or null for ErrNotFound.
func (r *reply) double(f float64, err error) error {
	if err != nil {
		return r.nullOr(err)
	}
	r.Double(f)
	return nil
}

// strings writes an array.
func (r *reply) strings(elems []string, err error) error {
	if err == nil {
		r.Strings(elems)
	}
	return err
}

// optionals writes an array, with null for each string that was not found.
func (r *reply) optionals(elems []ember.Optional[string], err error) error {
	r.Array(len(elems))
	for _, s := range elems {
		if s.Found {
			r.Bulk(s.Value)
		} else {
			r.Null()
		}
	}
	return err
}

// members writes a set.
func (r *reply) members(elems []string, err error) error {
	if err == nil {
		r.Set(len(elems))
		r.Bulks(elems)
	}
	return err
}

// nullOr writes null for ErrNotFound, and returns any other error.
func (r *reply) nullOr(err error) error {
	if !errors.Is(err, ember.ErrNotFound) {
		return err
	}
	r.Null()
	return nil
}

// nullArrayOr writes a null array for ErrNotFound, and returns any other error.
func (r *reply) nullArrayOr(err error) error {
	if !errors.Is(err, ember.ErrNotFound) {
		return err
	}
	r.NullArray()
	return nil
}

// cursor starts the reply to a scan. The array of results must follow.
func (r *reply) cursor(next uint64) {
	var scratch [20]byte
	r.Array(2)
	r.BulkBytes(strconv.AppendUint(scratch[:0], next, 10))
}

// field writes one entry of a map.
func (r *reply) field(name, value string) {
	r.Bulk(name)
	r.Bulk(value)
}

// intField writes one entry of a map.
func (r *reply) intField(name string, value int64) {
	r.Bulk(name)
	r.Int(value)
}

// statuses writes a set of simple strings.
func (r *reply) statuses(words []string) {
	r.Set(len(words))
	for _, word := range words {
		r.Status(word)
	}
}

// An openMap is a map whose size is counted as it is written.
type openMap struct {
	reply   *reply
	mark, n int
}

func (r *reply) beginMap() openMap { return openMap{reply: r, mark: r.Mark()} }

// key writes a key, and returns the reply to write its value to.
func (m *openMap) key(name string) *reply {
	m.n++
	m.reply.Bulk(name)
	return m.reply
}

func (m *openMap) end() { m.reply.Insert(m.mark, resp.Map, m.n) }

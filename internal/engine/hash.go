package engine

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/hash"
	"github.com/ember/ember/internal/keyspace"
)

// MaxFieldDeadline is the latest that Redis lets a field have, in the year 4199.
const MaxFieldDeadline = 1<<46 - 1

type hashValue struct{ *hash.Hash }

func (hashValue) Kind() keyspace.Kind { return keyspace.Hash }
func (h hashValue) clone() Value      { return hashValue{h.Clone()} }
func (h hashValue) undoByCopy() bool  { return h.IsPacked() }
func (h hashValue) vacant() bool      { return h.Len() == 0 }

func (h hashValue) Due() int64 {
	if next := h.NextDeadline(); next != 0 {
		return next
	}
	return keyspace.Never
}

func (h hashValue) outlives(now int64) bool {
	last := h.LastDeadline()
	return last == 0 || last > now
}

// reapFields is the most fields of one hash that the reaper deletes in a commit.
const reapFields = 1024

func (hashValue) reap(e *Edit, key string) {
	var h HashHandle
	_ = h.open(e, key) // it holds this hash
	h.deleteDue(reapFields)
}

func (h hashValue) dump(w *effect.Writer) {
	w.Add(effect.HashReserve).Int(int64(h.Len())).Int(h.textBytes())
	for field, value := range h.All() {
		w.Add(effect.HashSet).Str(field).Str(value).Break()
	}
	if !h.IsPacked() {
		for field, deadline := range h.Deadlines() {
			w.Add(effect.HashDeadline).Str(field).Int(deadline).Break()
		}
		return
	}
	// Among fields with one deadline the last to get it comes first, so this keeps their order.
	var fields []string
	var deadlines []int64
	for field, deadline := range h.Deadlines() {
		fields, deadlines = append(fields, field), append(deadlines, deadline)
	}
	for i, field := range slices.Backward(fields) {
		w.Add(effect.HashDeadline).Str(field).Int(deadlines[i])
	}
}

// textBytes estimates the bytes of all fields and values from one page, which for a packed hash is exact.
func (h hashValue) textBytes() int64 {
	var n, bytes int64
	h.Scan(0, 64, func(field, value string) { n, bytes = n+1, bytes+int64(len(field)+len(value)) })
	n = max(n, 1)
	return bytes/n*int64(h.Len()) + bytes%n*int64(h.Len())/n
}

// A HashView reads a hash, and hides the fields that have expired.
type HashView struct {
	hash *hash.Hash
	now  int64 // 0 unless some field is due
}

// Hash returns a view of the hash at key, which is empty if there is none.
func (v View) Hash(key string) (HashView, error) {
	h, err := lookup[hashValue](v, key)
	if v.Passed(h.NextDeadline()) {
		return HashView{h.Hash, v.Now()}, nil
	}
	return HashView{hash: h.Hash}, err
}

// Get returns the value of field.
func (h HashView) Get(field string) (value string, found bool) {
	if h.now != 0 && h.expired(field) {
		return "", false
	}
	return h.hash.Get(field)
}

// GetEach is [hash.Hash.GetEach].
func (h HashView) GetEach(fields []string, fn func(i int, value string)) {
	h.hash.GetEach(fields, func(i int, value string) {
		if h.now == 0 || !h.expired(fields[i]) {
			fn(i, value)
		}
	})
}

func (h HashView) expired(field string) bool {
	deadline := h.hash.Deadline(field)
	return deadline != 0 && deadline <= h.now
}

// Scan is [hash.Hash.Scan].
func (h HashView) Scan(cursor uint64, count int, fn func(field, value string)) (next uint64) {
	return h.hash.Scan(cursor, count, func(field, value string) {
		if h.now == 0 || !h.expired(field) {
			fn(field, value)
		}
	})
}

// PageSize returns about the most fields that Scan gives for a count.
func (h HashView) PageSize(count int) int {
	if n := h.hash.Len(); h.hash.IsPacked() || n <= count {
		return n
	}
	return count + count/8 + 4
}

// Lifetime returns the deadline of field, or 0 for none, and whether it is there.
func (h HashView) Lifetime(field string) (deadline int64, found bool) {
	if deadline, found = h.hash.Lifetime(field); h.now != 0 && deadline != 0 && deadline <= h.now {
		return 0, false
	}
	return deadline, found
}

// Keep is [hash.Hash.Keep].
func (h HashView) Keep(s string) string { return h.hash.Keep(s) }

// LongestView is [hash.Hash.LongestView].
func (h HashView) LongestView() int { return h.hash.LongestView() }

// Len returns the number of fields.
func (h HashView) Len() int {
	n := h.hash.Len()
	if h.now != 0 {
		h.eachDue(func(string) { n-- })
	}
	return n
}

func (h HashView) eachDue(fn func(field string)) {
	for field, deadline := range h.hash.Deadlines() {
		if deadline > h.now {
			return
		}
		fn(field)
	}
}

// Live returns all the fields, to read only. While some are due, that takes a
// clone without them, since a reader may not delete.
func (h HashView) Live() *hash.Hash {
	if h.now == 0 {
		return h.hash
	}
	live := h.hash.Clone()
	h.eachDue(func(field string) { live.Delete(field) })
	return live
}

// A HashHandle is a hash that is open for editing. None of its fields is due.
// The keyspace learns of its changes when they are named, however many they are.
type HashHandle struct {
	handle
	fields *hash.Hash
}

// OpenHash opens the hash at key, or an empty one, and deletes the fields that have expired.
func (e *Edit) OpenHash(key string) (*HashHandle, error) {
	h := new(HashHandle)
	return h, h.openLive(e, key)
}

func (h *HashHandle) openLive(e *Edit, key string) error {
	err := h.open(e, key)
	if err == nil && h.entry != nil && h.entry.Mortal() && e.Passed(h.fields.NextDeadline()) {
		h.deleteDue(h.fields.Len()) // some field is left, or the key would have been found absent
	}
	return err
}

func (h *HashHandle) open(e *Edit, key string) error {
	value, err := open(&h.handle, e, key, func() hashValue { return hashValue{new(hash.Hash)} })
	h.fields = value.Hash
	return err
}

func (h *HashHandle) deleteDue(limit int) {
	var due []string
	for field, deadline := range h.fields.Deadlines() {
		if len(due) == limit || !h.e.Passed(deadline) {
			break
		}
		due = append(due, strings.Clone(field))
	}
	for _, field := range due {
		h.Delete(field)
	}
	if len(due) > 0 {
		h.Notify(event.HExpired)
	}
}

func (h *HashHandle) packing() hash.Packing {
	p := h.e.Packing()
	return hash.Packing{MaxFields: p.HashEntries, MaxLen: p.HashValue, Salt: h.salt()}
}

// View returns the hash, to read.
func (h *HashHandle) View() HashView { return HashView{hash: h.fields} }

// Notify names the changes so far. If they emptied the hash, it deletes the key.
func (h *HashHandle) Notify(op event.Op) {
	h.changed()
	h.handle.Notify(op)
}

// NotifyFirst is Notify for a command that has another event to follow, and so leaves an empty hash for that one to delete.
func (h *HashHandle) NotifyFirst(op event.Op) {
	h.changed()
	h.e.Notify(op, h.key)
}

// Reserve precedes the setting of n fields that total so many bytes with their values.
func (h *HashHandle) Reserve(n int, bytes int64) {
	if h.fields.IsPacked() {
		h.fields.Reserve(n, bytes, h.packing())
	}
}

// Set gives field a value and no deadline, and reports whether the field is new.
func (h *HashHandle) Set(field, value string) (added bool) {
	h.remember(field)
	p := h.packing()
	if added = h.fields.Set(field, value, p); !added && h.fields.NextDeadline() != 0 {
		h.fields.SetDeadline(field, 0, p)
	}
	h.record().Add(effect.HashSet).Str(field).Str(value)
	return added
}

// Update is Set that keeps the field's deadline.
func (h *HashHandle) Update(field, value string) (added bool) {
	if h.fields.Deadline(field) == 0 {
		return h.Set(field, value)
	}
	h.remember(field)
	h.fields.Set(field, value, h.packing())
	h.record().Add(effect.HashUpdate).Str(field).Str(value)
	return false
}

// Delete removes field, and reports whether it was there.
func (h *HashHandle) Delete(field string) bool {
	h.remember(field)
	if !h.fields.Delete(field) {
		return false
	}
	h.record().Add(effect.HashDelete).Str(field)
	return true
}

// SetDeadline gives a field that exists a deadline, or with 0 takes it away.
func (h *HashHandle) SetDeadline(field string, deadline int64) {
	h.remember(field)
	h.fields.SetDeadline(field, deadline, h.packing())
	h.record().Add(effect.HashDeadline).Str(field).Int(deadline)
}

// AllowDeadlines gives a hash that exists the encoding that Redis gives it when
// asked to set deadlines, even if none is set. That is no effect.
func (h *HashHandle) AllowDeadlines() {
	if h.Exists() && h.fields.AllowDeadlines(h.packing()) {
		h.e.g.shardOf(h.hash).data.Edited(h.e.db, h.hash, h.entry)
	}
}

// remember arranges for an undo to put field back as it is now. Only a table is
// undone this way, so packing does not come into it.
func (h *HashHandle) remember(field string) {
	if h.e.undoable {
		h.addInverse(field)
	}
}

func (h *HashHandle) addInverse(field string) {
	if !h.undoing() {
		return
	}
	fields, name := h.fields, strings.Clone(field)
	value, found := fields.Get(name)
	if !found {
		h.onUndo(func() { fields.Delete(name) })
		return
	}
	old, deadline := fields.Keep(value), fields.Deadline(name)
	h.onUndo(func() {
		fields.Set(name, old, hash.Packing{})
		fields.SetDeadline(name, deadline, hash.Packing{})
	})
}

// maxReservedField bounds, with maxReservedEntries, what a HashReserve effect can allocate.
const maxReservedField = 128

func (e *Edit) replayHash(r *effect.Reader) error {
	var h HashHandle
	if err := h.open(e, r.Key); err != nil {
		return err
	}
	defer func() {
		h.changed()
		h.dropIfVacant()
	}()
	for more := true; more; more = r.NextInRun() {
		switch field := r.Str[0]; r.Code {
		case effect.HashSet:
			h.Set(field, r.Str[1])
		case effect.HashUpdate:
			h.Update(field, r.Str[1])
		case effect.HashDelete:
			h.Delete(field)
		case effect.HashDeadline:
			if _, found := h.fields.Get(field); !found || r.Int[0] < 0 {
				return errs.Invalid
			}
			h.SetDeadline(field, r.Int[0])
		case effect.HashReserve:
			if h.Exists() {
				return errs.Invalid
			}
			n, bytes := max(r.Int[0], 0), max(r.Int[1], 0)
			if n > maxReservedEntries {
				n, bytes = maxReservedEntries, min(bytes/n, maxReservedField)*maxReservedEntries
			}
			h.Reserve(int(n), min(bytes, n*maxReservedField))
		}
	}
	return nil
}

func (s *speller) spellHash() {
	switch field := s.Str[0]; {
	case s.Code == effect.HashSet:
		s.join("HSET", field, s.Str[1])
	case s.Code == effect.HashUpdate:
		s.add("HSETEX", s.Key, "KEEPTTL", "FIELDS", "1", field, s.Str[1])
	case s.Code == effect.HashDelete:
		s.join("HDEL", field)
	case s.Code == effect.HashDeadline && s.Int[0] == 0:
		s.add("HPERSIST", s.Key, "FIELDS", "1", field)
	case s.Code == effect.HashDeadline:
		s.add("HPEXPIREAT", s.Key, itoa(s.Int[0]), "FIELDS", "1", field)
	}
}

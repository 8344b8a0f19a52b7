// Package hash is the value of a hash key: fields, their values and, for some
// fields, deadlines. It has three forms, which follow Redis's encodings so that
// both OBJECT ENCODING and the order of a small hash's fields are as in Redis.
//
//	listpack     field value field value ...         in order of insertion
//	listpackex   field value deadline ...            soonest first, then those with none
//	hashtable    field → value, and once a field has a deadline,
//	             field → deadline, and the fields in order of deadline
//
// A hash only ever moves down this list. In every form the next deadline is at
// hand, and a hash that never had one pays nothing for them.
//
// Deadlines are Unix milliseconds, with 0 for none. A Hash has no clock: a field
// is there until it is deleted, however long it has been due.
//
// A Hash allows many readers or one writer, and a nil Hash reads as empty. The
// strings that it returns are views, valid until the next write, unless a method
// says otherwise. It copies the strings that it is given, which must not be views
// of the same Hash.
package hash

import (
	"unsafe"

	"github.com/ember/ember/internal/hashtable"
	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/packed"
)

// A Hash maps fields to values. The zero Hash is empty.
type Hash struct {
	small packed.List
	large *large // if set, small is empty
	timed bool   // small has a deadline after each value
}

type large struct {
	values    *hashtable.Table
	deadlines *schedule // nil while no field has one
	salt      uint64
}

// Packing says when a hash becomes a table.
type Packing struct {
	MaxFields int    // the most fields of a packed hash
	MaxLen    int    // the longest field or value in one
	Salt      uint64 // for the table's hash function
}

// stride returns how many entries a field takes in the packed forms.
func (h *Hash) stride() int {
	if h.timed {
		return 3
	}
	return 2
}

// Len returns the number of fields.
func (h *Hash) Len() int {
	switch {
	case h == nil:
		return 0
	case h.large != nil:
		return h.large.values.Len()
	case h.timed:
		return h.small.Len() / 3
	}
	return h.small.Len() / 2
}

// Size returns the heap bytes of the hash.
func (h *Hash) Size() int64 {
	if h == nil {
		return 0
	}
	size := heap.Size(int(unsafe.Sizeof(*h)))
	if h.large == nil {
		return size + h.small.Size()
	}
	return size + heap.Size(int(unsafe.Sizeof(*h.large))) + h.large.values.Size() + h.large.deadlines.size()
}

// IsPacked reports whether the hash is in one of its two small forms.
func (h *Hash) IsPacked() bool { return h == nil || h.large == nil }

// Encoding returns Redis's name for the hash's form.
func (h *Hash) Encoding() string {
	switch {
	case !h.IsPacked():
		return "hashtable"
	case h != nil && h.timed:
		return "listpackex"
	}
	return "listpack"
}

// Clone returns a hash with the same contents. h must not be written while the clone is in use.
func (h *Hash) Clone() *Hash {
	switch {
	case h == nil:
		return nil
	case h.large == nil:
		return &Hash{small: h.small.Clone(), timed: h.timed}
	}
	return &Hash{large: &large{h.large.values.Clone(), h.large.deadlines.clone(), h.large.salt}}
}

// Get returns the value of field.
func (h *Hash) Get(field string) (value string, found bool) {
	switch {
	case h == nil:
		return "", false
	case h.large != nil:
		return h.large.values.Get(field)
	}
	_, at, found := h.findPacked(field)
	if found {
		value, _ = h.small.Next(at)
	}
	return value, found
}

// findPacked returns the places before a field and before its value.
func (h *Hash) findPacked(field string) (start, value packed.Pos, found bool) {
	start, value, i := h.small.FindFrom(0, field, h.stride())
	return start, value, i >= 0
}

// GetEach calls fn with the index and value of each of fields that is there. In a table, their cache misses overlap.
func (h *Hash) GetEach(fields []string, fn func(i int, value string)) {
	if !h.IsPacked() && len(fields) > 2 {
		h.large.values.GetEach(fields, fn)
		return
	}
	for i, field := range fields {
		if value, found := h.Get(field); found {
			fn(i, value)
		}
	}
}

// Reserve prepares for n fields that total so many bytes with their values. As in
// Redis, the hash becomes a table if that many could not be packed, even if they
// turn out not to be new.
func (h *Hash) Reserve(n int, bytes int64, p Packing) {
	switch {
	case h.large != nil || n == 0:
	case n > p.MaxFields:
		h.unpack(h.Len()+n, int(bytes/int64(n)), p.Salt)
	case h.Len() == 0 && bytes/int64(2*n) <= int64(p.MaxLen) && bytes < packed.MaxBytes/2:
		h.small.Reserve(0, int(bytes)+2*n*packed.Cost(0))
	}
}

// Set gives field a value, and reports whether the field is new. It keeps its deadline.
func (h *Hash) Set(field, value string, p Packing) (added bool) {
	const overhead = 32 // more than the links, lengths and deadline of one field
	if h.large == nil && (max(len(field), len(value)) > p.MaxLen ||
		int64(h.small.Bytes())+int64(len(field))+int64(len(value)) > packed.MaxBytes-overhead) {
		h.unpack(h.Len()+1, 0, p.Salt)
	}
	if h.large != nil {
		return h.large.values.Set(field, value)
	}
	_, at, found := h.findPacked(field)
	switch {
	case found:
		h.small.Replace(at, value)
	case h.timed:
		h.small.Append(field, value, "")
	default:
		h.small.Append(field, value)
	}
	if h.Len() > p.MaxFields {
		h.unpack(h.Len(), 0, p.Salt)
	}
	return !found
}

// unpack makes the hash a table with room for n fields.
func (h *Hash) unpack(n, fieldBytes int, salt uint64) {
	if fieldBytes == 0 {
		fieldBytes = h.small.Bytes() / max(n, 1)
	}
	// A table that is reloaded gets its fields in the order of their old hashes, which must not be the new order.
	salt += uint64(n)
	l := &large{values: hashtable.New(salt, n, fieldBytes), salt: salt}
	for field, value := range h.All() {
		l.values.Set(field, value)
	}
	for field, deadline := range h.Deadlines() {
		l.setDeadline(field, deadline)
	}
	*h = Hash{large: l}
}

// Delete removes field, and reports whether it was there.
func (h *Hash) Delete(field string) bool {
	if h.large != nil {
		found := h.large.values.Delete(field)
		if found && h.large.deadlines != nil {
			h.large.setDeadline(field, 0)
		}
		return found
	}
	at, i := h.small.Find(field, h.stride())
	if i >= 0 {
		h.small.Delete(at, h.stride())
	}
	return i >= 0
}

// Prefetch makes coming lookups of fields faster.
func (h *Hash) Prefetch(fields []string) {
	if h.large != nil {
		h.large.values.Prefetch(fields)
	}
}

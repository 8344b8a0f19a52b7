package engine

import (
	"github.com/ember/ember/internal/bitmap"
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
)

// minCounted is the length from which a string that is set whole gets its
// ones counted as it is copied, so that BITCOUNT never reads more than this.
const minCounted = 512 << 10

// A pagedString is a string that is edited in place.
type pagedString struct{ *bitmap.Bitmap }

func (pagedString) Kind() keyspace.Kind     { return keyspace.String }
func (pagedString) Encoding() string        { return "raw" }
func (s pagedString) source() bitmap.Source { return s.Source() }
func (s pagedString) clone() Value          { return pagedString{s.Clone()} }
func (pagedString) undoByCopy() bool        { return false }
func (pagedString) vacant() bool            { return false }

func (s pagedString) dump(w *effect.Writer) {
	if s.InOnePiece() {
		dumpString(w, s.Source().View(), Raw)
		return
	}
	w.Add(effect.StringGrow).Int(int64(s.Len()))
	for offset, chunk := range s.Source().Chunks() {
		w.Add(effect.StringWrite).Int(int64(offset)).Str(chunk).Break()
	}
}

// StoreString replaces key with the result of a command, as BITOP does. Nothing
// else may hold it. It admits it and notifies; an empty one deletes the key.
func (e *Edit) StoreString(key string, s bitmap.Source) error {
	switch {
	case s.Len() == 0:
		e.Delete(key)
		return nil
	case s.Bitmap() != nil:
		return e.store(key, pagedString{s.Bitmap()}, event.Set)
	}
	if err := e.Admit(key, s.View()); err != nil {
		return err
	}
	e.SetString(key, s.View(), Raw, 0)
	e.Notify(event.Set, key)
	return nil
}

// A StringHandle is a string that is open for editing. Its callers keep it within MaxString.
type StringHandle struct {
	handle
	text bitmap.Source
}

// OpenString opens the string at key, or an empty one.
func (e *Edit) OpenString(key string) (h StringHandle, err error) {
	if h.locate(e, key); h.Exists() {
		h.text, err = SourceOf(h.entry)
	}
	return h, err
}

// Text returns the string, to be read until the next change.
func (h *StringHandle) Text() bitmap.Source { return h.text }

// Notify names the changes made through the handle. Unlike a collection, a string may be empty.
func (h *StringHandle) Notify(op event.Op) { h.e.Notify(op, h.key) }

// MarkRaw gives a string the encoding that Redis gives it when asked to edit it,
// even if nothing changes. That is no effect.
func (h *StringHandle) MarkRaw() {
	if h.Exists() && h.entry.IsInline() && Form(h.entry.Form()) != Raw {
		h.patch(0, "")
	}
}

// Write copies data to a byte offset, after padding the string with zeros to reach it.
func (h *StringHandle) Write(offset int, data string) {
	h.patch(offset, data)
	h.record().Add(effect.StringWrite).Int(int64(offset)).Str(data)
}

// Grow pads the string with zeros to n bytes, and reports whether it was shorter.
func (h *StringHandle) Grow(n int) bool {
	if n <= h.text.Len() {
		return false
	}
	h.patch(n, "")
	h.record().Add(effect.StringGrow).Int(int64(n))
	return true
}

// SetBit sets or clears a bit, after padding the string with zeros to hold it.
func (h *StringHandle) SetBit(offset int64, on bool) {
	at, bit := int(offset/8), int64(0)
	if on {
		bit = 1
	}
	if mask := byte(0x80) >> (offset % 8); h.staysInline(at + 1) {
		text := h.inline(at + 1)
		text[at] = text[at]&^mask | mask*byte(bit)
	} else {
		h.pages(at, at+1).SetBit(offset, on)
		h.changed()
	}
	h.record().Add(effect.StringBit).Int(offset).Int(bit)
}

// staysInline reports whether the string is an inline entry after an edit that ends at a byte offset.
func (h *StringHandle) staysInline(end int) bool { return fitsInline(h.key, max(h.text.Len(), end)) }

func (h *StringHandle) patch(offset int, data string) {
	if end := offset + len(data); h.staysInline(end) {
		copy(h.inline(end)[offset:], data)
	} else {
		h.pages(offset, end).Write(offset, data)
		h.changed()
	}
}

// inline returns the bytes of the string to be edited, padded with zeros up to end.
func (h *StringHandle) inline(end int) []byte {
	old, deadline := h.text.View(), h.deadline()
	h.arrive()
	text, ok := h.e.reopen(max(len(old), end), Raw, deadline)
	if ok {
		clear(text[len(old):])
	} else {
		text = h.e.putInline(max(len(old), end), Raw, deadline)
		copy(text, old)
	}
	h.refresh()
	return text
}

// rewrite stores a copy of text in the place of the string, and records no effect.
func (h *StringHandle) rewrite(text string) {
	h.arrive()
	h.e.putString(text, Raw, h.deadline())
	h.refresh()
}

// refresh makes the handle one on the string that was just stored.
func (h *StringHandle) refresh() {
	h.entry = h.e.at.Entry
	h.value, _ = h.entry.Value().(Value)
	h.text, _ = SourceOf(h.entry)
}

// pages returns the string as pages, ready for the bytes from start up to end to be written.
func (h *StringHandle) pages(start, end int) *bitmap.Bitmap {
	if h.text.Bitmap() == nil {
		h.become(pagedString{bitmap.New(h.text.View())})
	} else {
		h.own()
	}
	b := h.value.(pagedString).Bitmap
	h.text = b.Source()
	if h.undoing() {
		length := b.Len()
		at := min(start, length)
		old := h.text.Slice(at, min(end, length))
		h.onUndo(func() {
			b.Resize(length)
			b.Write(at, old)
		})
	}
	return b
}

func (e *Edit) replayStringEdit(r *effect.Reader) error {
	h, err := e.OpenString(r.Key)
	switch n := r.Int[0]; {
	case err != nil:
		return err
	case r.Code == effect.StringWrite && uint64(n) <= MaxString && n+int64(len(r.Str[0])) <= MaxString:
		h.Write(int(n), r.Str[0])
	case r.Code == effect.StringGrow && uint64(n) <= MaxString:
		h.Grow(int(n))
	case r.Code == effect.StringBit && uint64(n)/8 < MaxString:
		h.SetBit(n, r.Int[1] != 0)
	default:
		return errs.Invalid
	}
	return nil
}

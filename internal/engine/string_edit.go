package engine

import (
	"github.com/ember/ember/internal/bitmap"
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
)

// minCounted is the length from which a string that is set whole gets its
// pages, whose ones are counted, so that no BITCOUNT reads, and no edit copies, more than this.
const minCounted = 512 << 10

// A pagedString is a string that is very long, or that edits have made long.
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

// StoreBitOp replaces key with the result of op on some strings, and returns its
// length. It admits it and notifies; an empty one deletes the key.
func (e *Edit) StoreBitOp(key string, op bitmap.Op, sources []bitmap.Source) (length int, err error) {
	switch length = bitmap.Longest(sources); {
	case length == 0:
		e.Delete(key)
	case length > bitmap.MaxShort:
		err = e.store(key, pagedString{bitmap.Combine(op, sources)}, event.Set)
	case !fitsInline(key, length):
		s := &longString{form: Raw}
		s.Combine(op, sources)
		err = e.store(key, s, event.Set)
	default:
		var result bitmap.Piece
		result.Combine(op, sources)
		if err = e.Admit(key, result.View()); err == nil {
			e.SetString(key, result.View(), Raw, 0)
			e.Notify(event.Set, key)
		}
	}
	if err != nil {
		return 0, err
	}
	return length, nil
}

// A StringHandle is a string that is open for editing. Its callers keep it within MaxString.
type StringHandle struct {
	handle
	text bitmap.Source
}

// OpenString opens the string at key, or an empty one.
func (e *Edit) OpenString(key string) (*StringHandle, error) {
	h := new(StringHandle)
	return h, h.open(e, key)
}

// OpenStringToAdd is OpenString that also admits an edit which adds about n bytes.
func (e *Edit) OpenStringToAdd(key string, n int) (*StringHandle, error) {
	h := new(StringHandle)
	return h, h.openToAdd(e, key, n)
}

func (h *StringHandle) open(e *Edit, key string) (err error) {
	if h.locate(e, key); h.Exists() {
		h.text, err = SourceOf(h.entry)
	}
	return err
}

func (h *StringHandle) openToAdd(e *Edit, key string, n int) error {
	if err := h.open(e, key); err != nil {
		return err
	}
	return e.AdmitBytes(int64(len(key)) + int64(n))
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
	if mask := byte(0x80) >> (offset % 8); h.staysFlat(at + 1) {
		text := h.flat(at, at+1)
		text[at] = text[at]&^mask | mask*byte(bit)
	} else {
		h.pages(at, at+1).SetBit(offset, on)
		h.changed()
	}
	h.record().Add(effect.StringBit).Int(offset).Int(bit)
}

// staysFlat reports whether the string has no pages after an edit that ends at a byte offset.
func (h *StringHandle) staysFlat(end int) bool {
	return h.text.Bitmap() == nil && end <= max(h.text.Len(), bitmap.MaxShort)
}

func (h *StringHandle) patch(offset int, data string) {
	if end := offset + len(data); h.staysFlat(end) {
		copy(h.flat(offset, end)[offset:], data)
	} else {
		h.pages(offset, end).Write(offset, data)
		h.changed()
	}
}

// flat returns the bytes of the string, padded with zeros, for those from start up to end to be written.
func (h *StringHandle) flat(start, end int) []byte {
	if fitsInline(h.key, max(h.text.Len(), end)) {
		return h.inline(end)
	}
	s, ok := h.value.(*longString)
	switch {
	case !ok:
		s = new(longString)
		copy(s.Edit(max(h.text.Len(), end)), h.text.View())
		h.become(s)
	case h.undoing() && (end > s.Len() || s.form.encoding(s.View(), false) != "raw"):
		h.become(s.clone())
	default:
		h.own()
	}
	if s = h.value.(*longString); h.undoing() {
		old := h.text.Slice(start, end)
		h.onUndo(func() { copy(s.Edit(0)[start:], old) })
	}
	text := s.Edit(end)
	s.form, h.text = Raw, s.Source()
	h.changed()
	return text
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
		h.become(pagedString{h.paginate()})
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

// paginate returns the string as pages. A long one is not copied.
func (h *StringHandle) paginate() *bitmap.Bitmap {
	if s, ok := h.value.(*longString); ok && s.Len() >= 4*bitmap.MaxShort {
		piece := new(bitmap.Piece)
		piece.Share(&s.Piece)
		return bitmap.Paged(piece)
	}
	b := new(bitmap.Bitmap)
	b.Write(0, h.text.View())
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

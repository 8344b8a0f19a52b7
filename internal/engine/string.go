package engine

import (
	"unsafe"

	"github.com/ember/ember/internal/bitmap"
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/number"
)

// A Form is how a string came to be, which is all that OBJECT ENCODING needs beside its text.
type Form uint8

// The forms. Their numbers are stored in the log.
const (
	// Plain was set whole: it is "int" if it reads as one.
	Plain Form = iota
	// Textual is never "int", as a result of INCRBYFLOAT is not.
	Textual
	// Raw was edited in place.
	Raw
)

// maxEmbedded is the most that a key and its string total in Redis's "embstr".
const maxEmbedded = 41

// Encoding returns the name that OBJECT ENCODING gives the form of an entry's value.
func Encoding(entry *keyspace.Entry) string {
	if !entry.IsInline() {
		return entry.Value().(Value).Encoding()
	}
	text := entry.Borrow()
	return Form(entry.Form()).encoding(text, len(entry.Key())+len(text) <= maxEmbedded)
}

func (f Form) encoding(text string, short bool) string {
	if _, isInt := number.ParseInt(text); isInt && f == Plain {
		return "int"
	}
	if short && f != Raw {
		return "embstr"
	}
	return "raw"
}

// settledForm returns the form of an inline string under a new key: once "raw", it stays so.
func settledForm(entry *keyspace.Entry) Form {
	if Encoding(entry) == "raw" {
		return Raw
	}
	return Form(entry.Form())
}

// A text is a boxed value that is a string: a longString, a pagedString or a sketchString.
type text interface {
	Value
	source() bitmap.Source
	// Lend returns the string, which stays valid for ever.
	Lend() string
}

// A longString is a string in one piece that is too long to be inline.
type longString struct {
	bitmap.Piece
	form Form
}

func (*longString) Kind() keyspace.Kind     { return keyspace.String }
func (s *longString) Size() int64           { return heap.Size(int(unsafe.Sizeof(*s))) + s.Piece.Size() }
func (s *longString) Encoding() string      { return s.form.encoding(s.View(), false) }
func (*longString) Check() error            { return nil }
func (s *longString) source() bitmap.Source { return s.Source() }
func (s *longString) dump(w *effect.Writer) { dumpString(w, s.View(), s.form) }
func (*longString) undoByCopy() bool        { return false }
func (*longString) vacant() bool            { return false }

func (s *longString) clone() Value {
	c := &longString{form: s.form}
	c.Share(&s.Piece)
	return c
}

func dumpString(w *effect.Writer, text string, form Form) {
	w.Add(effect.SetString).Str(text).Int(int64(form)).Int(0)
}

// SourceOf returns the string in an entry, to be read while the entry is locked. A nil entry gives errs.NotFound.
func SourceOf(entry *keyspace.Entry) (bitmap.Source, error) {
	switch {
	case entry == nil:
		return bitmap.Source{}, errs.NotFound
	case entry.IsInline() && entry.Lent():
		return bitmap.Flat(entry.Borrow()), nil
	case entry.IsInline():
		return bitmap.Borrowed(entry.Borrow()), nil
	case entry.Kind() != keyspace.String:
		return bitmap.Source{}, errs.WrongType
	}
	return entry.Value().(text).source(), nil
}

// StringOf returns the string in an entry, which stays valid for ever. A nil entry gives errs.NotFound.
func StringOf(entry *keyspace.Entry) (string, error) {
	switch {
	case entry == nil:
		return "", errs.NotFound
	case entry.IsInline():
		return entry.Lend(), nil
	case entry.Kind() != keyspace.String:
		return "", errs.WrongType
	}
	return entry.Value().(text).Lend(), nil
}

// Get returns the string at key, which stays valid for ever, or errs.NotFound.
func (v View) Get(key string) (string, error) { return StringOf(v.Entry(key)) }

// Text returns the string at key without copying it. It is empty unless found.
func (v View) Text(key string) (s bitmap.Source, found bool, err error) {
	entry := v.Entry(key)
	if entry == nil {
		return s, false, nil
	}
	s, err = SourceOf(entry)
	return s, err == nil, err
}

// StrLen returns the length of the string at key, or 0 if there is none.
func (v View) StrLen(key string) (int, error) {
	s, _, err := v.Text(key)
	return s.Len(), err
}

func fitsInline(key string, length int) bool { return length <= keyspace.MaxInline-len(key) }

// putString stores a copy of value at the cursor: in the entry that is there, if that may be edited.
func (e *Edit) putString(value string, form Form, deadline int64) {
	if room, ok := e.reopen(len(value), form, deadline); ok {
		copy(room, value)
	} else {
		e.putNewString(value, form, deadline)
	}
}

// reopen is [keyspace.Shard.Reopen] at the cursor. What a transaction may need back is not edited.
func (e *Edit) reopen(length int, form Form, deadline int64) (room []byte, ok bool) {
	at := &e.at
	if at.Entry == nil || e.undoable || !fitsInline(at.key, length) {
		return nil, false
	}
	if room, ok = at.shard.data.Reopen(&at.Place, length, uint8(form), deadline); ok {
		e.stored(false)
	}
	return room, ok
}

func (e *Edit) putNewString(value string, form Form, deadline int64) {
	if fitsInline(e.at.key, len(value)) {
		copy(e.putInline(len(value), form, deadline), value)
	} else {
		e.put(e.box(boxedString(value, form), deadline))
	}
}

// putInline stores a new inline entry at the cursor, and returns its value to be filled in.
func (e *Edit) putInline(length int, form Form, deadline int64) []byte {
	at := &e.at
	// Most short strings are set once and then only read. A longer one costs more to copy than to lend.
	willEdit := at.Entry != nil || form == Raw || length >= 256
	entry, room := at.shard.data.NewInline(at.key, length, uint8(form), deadline, willEdit)
	e.put(entry)
	return room
}

func boxedString(value string, form Form) Value {
	s := &longString{form: form}
	if s.Set(value); len(value) >= minCounted {
		return pagedString{bitmap.Paged(&s.Piece)}
	}
	return s
}

// SetString replaces whatever is at key with a string, as SET does. A deadline of 0 is none. The caller notifies.
func (e *Edit) SetString(key, value string, form Form, deadline int64) {
	e.seek(e.db, key)
	e.overwriting(keyspace.String)
	e.putString(value, form, deadline)
	e.recordString(key, value, form, deadline)
}

// UpdateString changes or creates the string at key and keeps its deadline, as INCR does. The caller notifies.
func (e *Edit) UpdateString(key, value string, form Form) {
	var deadline int64
	if old := e.current(e.db, key).Entry; old != nil {
		deadline = old.Deadline()
	} else {
		e.announce(e.db, event.New, key)
	}
	e.putString(value, form, deadline)
	e.recordString(key, value, form, deadline)
}

func (e *Edit) recordString(key, value string, form Form, deadline int64) {
	if e.out != nil {
		e.out.At(e.db, key).Add(effect.SetString).Str(value).Int(int64(form)).Int(deadline)
	}
}

func (e *Edit) replayString(r *effect.Reader) error {
	switch r.Code {
	case effect.StringWrite, effect.StringGrow, effect.StringBit:
		return e.replayStringEdit(r)
	case effect.SketchNew, effect.SketchAdd, effect.SketchCount:
		return e.replaySketch(r)
	}
	if uint64(r.Int[0]) > uint64(Raw) || len(r.Str[0]) > MaxString {
		return errs.Invalid
	}
	if e.seek(e.db, r.Key).Entry == nil {
		e.announce(e.db, event.New, r.Key)
	}
	e.putString(r.Str[0], Form(r.Int[0]), r.Int[1])
	return nil
}

func (s *speller) spellString() {
	switch text, n := s.Str[0], s.Int[0]; {
	case s.Code == effect.SetString && s.Int[1] != 0:
		s.add("SET", s.Key, text, "PXAT", itoa(s.Int[1]))
	case s.Code == effect.SetString:
		s.add("SET", s.Key, text)
	case s.Code == effect.StringWrite:
		s.add("SETRANGE", s.Key, itoa(n), text)
	case s.Code == effect.StringGrow:
		s.add("SETRANGE", s.Key, itoa(n-1), "\x00")
	case s.Code == effect.StringBit:
		s.add("SETBIT", s.Key, itoa(n), itoa(s.Int[1]))
	case s.Code == effect.SketchNew:
		s.join("PFADD")
	case s.Code == effect.SketchAdd:
		s.join("PFADD", text)
	case s.Code == effect.SketchCount:
		s.add("PFCOUNT", s.Key)
	}
}

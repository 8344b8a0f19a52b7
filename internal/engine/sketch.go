package engine

import (
	"cmp"
	"math"

	"github.com/ember/ember/internal/bitmap"
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/hll"
	"github.com/ember/ember/internal/keyspace"
)

// A sketchString is a string that is edited in place as a HyperLogLog. It is
// never damaged: a string that is stays in another form.
type sketchString struct{ *hll.Sketch }

func (sketchString) Kind() keyspace.Kind     { return keyspace.String }
func (sketchString) Encoding() string        { return "raw" }
func (s sketchString) source() bitmap.Source { return bitmap.Borrowed(s.View()) }
func (s sketchString) Lend() string          { return s.source().String() }
func (s sketchString) clone() Value          { return sketchString{s.Clone()} }
func (sketchString) undoByCopy() bool        { return false }
func (sketchString) vacant() bool            { return false }
func (s sketchString) dump(w *effect.Writer) { dumpString(w, s.View(), Raw) }

// Sketch returns a view of the HyperLogLog at key, or "" if there is none.
func (v View) Sketch(key string) (string, error) {
	text, found, err := v.Text(key)
	if !found {
		return "", err
	}
	return sketchIn(text)
}

func sketchIn(text bitmap.Source) (string, error) {
	if text.Bitmap() != nil { // look before copying what may be 512 MB
		if err := hll.CheckHeader(text.Slice(0, min(hll.HeaderLen, text.Len())), text.Len()); err != nil {
			return "", err
		}
	}
	view := text.View()
	return view, hll.CheckHeader(view, len(view))
}

// sketch returns the string as a sketch, ready to edit. If it is damaged, that
// is a copy which the key does not hold.
func (h *StringHandle) sketch() (s *hll.Sketch, damaged bool, err error) {
	if _, ok := h.value.(sketchString); ok {
		h.own()
		return h.value.(sketchString).Sketch, false, nil
	}
	view, err := sketchIn(h.text)
	if err == nil {
		s, err = hll.Parse(view)
	}
	if err != nil || s.Check() != nil {
		return s, true, err
	}
	h.become(sketchString{s})
	return s, false, nil
}

// AddToSketch takes elements into the HyperLogLog, creating it if the key is
// absent, and reports whether anything changed. It leaves Text stale.
func (h *StringHandle) AddToSketch(elements ...string) (changed bool, err error) {
	return h.addToSketch(elements, h.e.Packing().HLLSparseBytes)
}

func (h *StringHandle) addToSketch(elements []string, sparseMax int) (changed bool, err error) {
	if changed = !h.Exists(); changed {
		h.become(sketchString{hll.New()})
		h.record().Add(effect.SketchNew)
	}
	s, damaged, err := h.sketch()
	if err != nil {
		return false, err
	}
	var undo *hll.Undo
	if !damaged && h.undoing() {
		u := new(hll.Undo)
		h.onUndo(func() { s.Revert(u) })
		undo = u
	}
	for _, element := range elements {
		raised, err := s.Add(element, sparseMax, undo)
		if err != nil {
			return false, err
		}
		if changed = changed || raised; raised && !damaged {
			h.changed().Add(effect.SketchAdd).Str(element).Int(int64(sparseMax))
		}
	}
	if changed && damaged {
		h.rewrite(s.View())
		h.e.recordString(h.key, s.View(), Raw, h.deadline())
	}
	return changed, nil
}

// CacheCount stores the count of a HyperLogLog that is not damaged. It leaves Text stale.
func (h *StringHandle) CacheCount(n int64) error {
	s, damaged, err := h.sketch()
	if damaged {
		return cmp.Or(err, hll.ErrDamaged)
	}
	if h.undoing() {
		old := s.Cache()
		h.onUndo(func() { s.SetCache(old) })
	}
	s.SetCache(n)
	h.changed().Add(effect.SketchCount).Int(n)
	return nil
}

// SetSketch replaces the string with a sketch that nothing else holds, and keeps its deadline. It leaves Text stale.
func (h *StringHandle) SetSketch(s *hll.Sketch) {
	h.become(sketchString{s})
	h.e.recordString(h.key, s.View(), Raw, h.deadline())
}

func (e *Edit) replaySketch(r *effect.Reader) error {
	h, err := e.OpenString(r.Key)
	switch {
	case err != nil:
	case r.Code == effect.SketchNew:
		_, err = h.addToSketch(nil, 0)
	case r.Code == effect.SketchAdd:
		_, err = h.addToSketch(r.Str[:1], int(min(r.Int[0], math.MaxInt32)))
	default:
		err = h.CacheCount(r.Int[0])
	}
	return err
}

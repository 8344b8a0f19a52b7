package engine

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/effect"
)

// A Library is the source text of some functions. The engine keeps it, and the server gives it meaning.
type Library struct{ Name, Source string }

// Libraries is every library, in order of name. It is never edited, only replaced, and so may be kept and shared.
type Libraries []Library

// Find returns where the library with a name is, or would be.
func (all Libraries) Find(name string) (index int, found bool) {
	return slices.BinarySearchFunc(all, name, func(l Library, name string) int { return strings.Compare(l.Name, name) })
}

// Same reports, in constant time, whether nothing was changed between the reading of all and of other.
func (all Libraries) Same(other Libraries) bool {
	return len(all) == len(other) && (len(all) == 0 || &all[0] == &other[0])
}

// Libraries returns the store's libraries, which belong to no database. Any claim will do.
func (v View) Libraries() Libraries { return v.g.libraries }

// SetLibrary adds or replaces a library, which the caller has checked. It needs a claim of All.
func (e *Edit) SetLibrary(name, source string) {
	all, library := slices.Clone(e.g.libraries), Library{strings.Clone(name), strings.Clone(source)}
	if i, found := all.Find(name); found {
		all[i] = library
	} else {
		all = slices.Insert(all, i, library)
	}
	e.replaceLibraries(all)
	e.out.Add(effect.LibrarySet).Str(name).Str(source)
}

// DeleteLibrary removes a library, and reports whether it was there. It needs a claim of All.
func (e *Edit) DeleteLibrary(name string) bool {
	all := e.g.libraries
	i, found := all.Find(name)
	if found {
		e.replaceLibraries(slices.Concat(all[:i], all[i+1:]))
		e.out.Add(effect.LibraryDelete).Str(name)
	}
	return found
}

// FlushLibraries removes every library. It needs a claim of All.
func (e *Edit) FlushLibraries() {
	e.replaceLibraries(nil)
	e.out.Add(effect.LibraryFlush)
}

func (e *Edit) replaceLibraries(all Libraries) {
	g, old := e.g, e.g.libraries
	g.libraries = all
	if e.undoable {
		e.undo = append(e.undo, undoStep{inverse: func() { g.libraries = old }})
	}
}

func (all Libraries) dump(emit func(payload []byte) error) error {
	for _, library := range all {
		var w effect.Writer
		if err := emit(w.Add(effect.LibrarySet).Str(library.Name).Str(library.Source).Payload()); err != nil {
			return err
		}
	}
	return nil
}

func (e *Edit) replayLibrary(r *effect.Reader) {
	switch r.Code {
	case effect.LibrarySet:
		e.SetLibrary(r.Str[0], r.Str[1])
	case effect.LibraryDelete:
		e.DeleteLibrary(r.Str[0])
	case effect.LibraryFlush:
		e.FlushLibraries()
	}
}

func (s *speller) spellLibrary() {
	switch s.Code {
	case effect.LibrarySet:
		s.add("FUNCTION", "LOAD", "REPLACE", s.Str[1])
	case effect.LibraryDelete:
		s.add("FUNCTION", "DELETE", s.Str[0])
	case effect.LibraryFlush:
		s.add("FUNCTION", "FLUSH")
	}
}

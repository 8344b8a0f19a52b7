package main

import (
	"go/parser"
	"go/scanner"
	"go/token"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/ember/ember"
)

// maxFile is the largest file that the tour keeps.
const maxFile = 4 << 20

// load puts a folder's files in the store, and returns how many it passed over as too large or unreadable.
func load(store *ember.Store, folder fs.FS, progress func(files int)) (skipped int, err error) {
	files := 0
	// A batch waits for the disk once, at its end.
	err = store.Batch(func(c ember.Commands) error {
		return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil && name == ".":
				return err
			case err != nil:
				skipped++
				return nil
			case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
				return fs.SkipDir
			case !entry.Type().IsRegular():
				return nil
			}
			source, ok := readSmall(folder, name, entry)
			if !ok {
				skipped++
				return nil
			}
			files++
			progress(files)
			return add(c, name, source)
		})
	})
	return skipped, err
}

func readSmall(folder fs.FS, name string, entry fs.DirEntry) ([]byte, bool) {
	if info, err := entry.Info(); err != nil || info.Size() > maxFile {
		return nil, false
	}
	source, err := fs.ReadFile(folder, name)
	return source, err == nil
}

// add is all that the tour writes: each of Redis's types, for one file.
func add(c ember.Commands, name string, source []byte) (err error) {
	keep := func(_ any, failure error) {
		if err == nil {
			err = failure
		}
	}
	keep(nil, c.Set("file:"+name, string(source)))
	keep(c.ZAdd("sizes", ember.Z{Member: name, Score: float64(len(source))}))
	keep(c.HIncrBy("totals", "bytes", int64(len(source))))
	keep(c.HIncrBy("totals", "files", 1))
	keep(c.RPush("order", name))

	var names []string
	for identifier, uses := range identifiers(name, source) {
		keep(c.ZIncrBy("identifiers", float64(uses), identifier))
		names = append(names, identifier)
	}
	keep(c.PFAdd("identifiers:hll", names...))

	if imported := imports(name, source); len(imported) > 0 {
		pkg := path.Dir(name)
		keep(c.SAdd("imports:"+pkg, imported...))
		count, failure := c.SCard("imports:" + pkg)
		keep(nil, failure)
		keep(c.ZAdd("packages", ember.Z{Member: pkg, Score: float64(count)}))
	}
	return err
}

// identifiers counts the identifiers of a Go file, or the words of any other text.
func identifiers(name string, source []byte) map[string]int {
	uses := map[string]int{}
	if path.Ext(name) != ".go" {
		if utf8.Valid(source) {
			for word := range strings.FieldsFuncSeq(string(source), func(r rune) bool { return !token.IsIdentifier("_" + string(r)) }) {
				if token.IsIdentifier(word) {
					uses[word]++
				}
			}
		}
		return uses
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile(name, -1, len(source)), source, nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind == token.IDENT && text != "_" {
			uses[text]++
		}
	}
	return uses
}

// imports returns what a Go file imports, unless it is a test.
func imports(name string, source []byte) (paths []string) {
	if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
		return nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	if err != nil {
		return nil
	}
	for _, spec := range file.Imports {
		paths = append(paths, strings.Trim(spec.Path.Value, "\"`"))
	}
	return paths
}

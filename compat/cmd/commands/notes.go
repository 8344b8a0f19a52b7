package main

import (
	_ "embed"
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/ember/ember"
)

var (
	//go:embed introduction.md
	introduction string
	//go:embed commands.txt
	notesText string
)

// The kinds of note, which commands.txt explains.
const (
	typedNote   = "typed"
	wireNote    = "wire"
	absentNote  = "absent"
	differsNote = "differs"
)

type note struct {
	line     int
	patterns []string
	kind     string
	text     string
	used     bool
}

type notes []*note

var notePattern = regexp.MustCompile(`^(.+?)\s+(typed|wire|absent|differs):\s*(.*)$`)

func parseNotes() (ns notes, err error) {
	for i, line := range strings.Split(notesText, "\n") {
		if m := notePattern.FindStringSubmatch(line); m != nil && line[0] != '#' {
			ns = append(ns, &note{line: i + 1, patterns: strings.Fields(m[1]), kind: m[2], text: m[3]})
		} else if line != "" && line[0] != '#' {
			return nil, fmt.Errorf("commands.txt:%d: this is no note", i+1)
		}
	}
	return ns, nil
}

// about returns the texts of one kind that concern c.
func (ns notes) about(c command, kind string) (texts []string) {
	for _, n := range ns {
		if n.kind == kind && slices.ContainsFunc(n.patterns, c.matches) {
			n.used = true
			texts = append(texts, n.text)
		}
	}
	return texts
}

func (c command) matches(pattern string) bool {
	matched, _ := path.Match(pattern, c.name) // a bad pattern is reported as unused
	return matched || pattern == "@"+c.group
}

func (ns notes) unused() error {
	var problems []error
	for _, n := range ns {
		if !n.used {
			problems = append(problems, fmt.Errorf("commands.txt:%d: this note applies to no command", n.line))
		}
	}
	return errors.Join(problems...)
}

// typedForm says how c is done in Go: by the methods of its name, those that the notes add, or not at all.
func typedForm(c command, ns notes) (string, error) {
	var methods []string
	for _, t := range []reflect.Type{reflect.TypeFor[*ember.Store](), reflect.TypeFor[*ember.Tx]()} {
		for method := range t.Methods() {
			methods = append(methods, method.Name)
		}
	}
	names := slices.DeleteFunc(slices.Clone(methods), func(method string) bool {
		return !strings.EqualFold(strings.TrimSuffix(method, "With"), strings.ReplaceAll(c.name, "|", ""))
	})
	if noted := ns.about(c, typedNote); noted != nil {
		names = append(names, strings.Fields(strings.Join(noted, " "))...)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for _, name := range names {
		if !slices.Contains(methods, name) {
			return "", fmt.Errorf("%s: there is no method %s", c.name, name)
		}
	}
	// A command about connections or servers may share its name with an unrelated method.
	wire := ns.about(c, wireNote)
	switch {
	case len(names) > 0 && (wire == nil || ns.about(c, typedNote) != nil):
		return "`" + strings.Join(names, "`, `") + "`", nil
	case wire != nil:
		return wire[0], nil
	}
	return "", fmt.Errorf("%s has no method of its name, and commands.txt names none", c.name)
}

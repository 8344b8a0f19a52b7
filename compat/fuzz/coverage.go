package fuzz

import (
	"maps"
	"slices"
	"strings"

	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/resp"
)

// coverage holds, by command, the option words that the reference has yet to accept.
// The word "" stands for the command itself. A subcommand is named as in "OBJECT ENCODING".
type coverage map[string]map[string]bool

// newCoverage takes what there is to reach in the grammars' groups from the reply to COMMAND DOCS.
func newCoverage(docs resp.Value, grammars []grammar) coverage {
	c := coverage{}
	for name, doc := range probe.CommandDocs(docs) {
		if slices.ContainsFunc(grammars, func(g grammar) bool { return g.group == probe.Field(doc, "group").Str }) {
			name = strings.ToUpper(strings.ReplaceAll(name, "|", " "))
			c[name] = map[string]bool{}
			c.addWords(name, doc)
		}
	}
	for _, g := range grammars {
		for _, skip := range g.skips {
			maps.DeleteFunc(c, func(name string, _ map[string]bool) bool { return strings.HasPrefix(name+" ", skip+" ") })
			if i := strings.LastIndexByte(skip, ' '); i > 0 {
				delete(c[skip[:i]], skip[i+1:])
			}
		}
	}
	return c
}

func (c coverage) addWords(name string, doc resp.Value) {
	c[name][strings.ToUpper(probe.Field(doc, "token").Str)] = true
	for _, argument := range probe.Field(doc, "arguments").Elems {
		c.addWords(name, argument)
	}
}

func (c coverage) observe(command probe.Command, r resp.Value) {
	name := command.Name()
	if c[name] == nil && len(command) > 1 {
		name += " " + strings.ToUpper(command[1])
	}
	if words := c[name]; len(words) > 0 && r.Kind != resp.Error {
		delete(words, "")
		for _, arg := range command[1:] {
			delete(words, strings.ToUpper(arg))
		}
	}
}

func (c coverage) unreached() (missing []string) {
	for name, words := range c {
		if words[""] {
			missing = append(missing, name)
			continue
		}
		for word := range words {
			missing = append(missing, name+" "+word)
		}
	}
	slices.Sort(missing)
	return missing
}

// Commands writes docs/commands.md, from the commands that Redis and Ember say they have,
// the methods of package ember, and the notes in commands.txt:
//
//	go -C compat run ./cmd/commands
package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/ember/ember/compat/fuzz"
	"github.com/ember/ember/compat/reference"
	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/resp"
)

func main() {
	log.SetFlags(0)
	text, err := page()
	if text != "" {
		err = errors.Join(err, os.WriteFile("../docs/commands.md", []byte(text), 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A command is one of Redis's commands or subcommands.
type command struct {
	name       string // as in "CLIENT|LIST"
	group      string
	deprecated bool
	served     bool // by Ember
}

func listCommands() ([]command, error) {
	redis, err := fuzz.Real(reference.Redis)
	if err != nil {
		return nil, err
	}
	defer redis.Close()
	docs, err := fuzz.Ask(redis, probe.Command{"COMMAND", "DOCS"})
	if err != nil {
		return nil, err
	}
	ember := fuzz.Ember()
	defer ember.Close()
	served, err := fuzz.Ask(ember, probe.Command{"COMMAND", "LIST"})
	if err != nil {
		return nil, err
	}
	var commands []command
	for name, doc := range probe.CommandDocs(docs) {
		commands = append(commands, command{
			name:       strings.ToUpper(name),
			group:      probe.Field(doc, "group").Str,
			deprecated: probe.Field(doc, "deprecated_since").Kind == resp.Bulk,
			served:     slices.Contains(probe.Texts(served), name),
		})
	}
	slices.SortFunc(commands, func(a, b command) int { return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.name, b.name)) })
	return commands, nil
}

// page returns the text of the page, and an error for whatever the notes leave out or get wrong.
func page() (string, error) {
	commands, err := listCommands()
	if err != nil {
		return "", err
	}
	notes, err := parseNotes()
	if err != nil {
		return "", err
	}
	var b strings.Builder
	b.WriteString(introduction)
	var problems []error
	for len(commands) > 0 {
		n := slices.IndexFunc(commands, func(c command) bool { return c.group != commands[0].group })
		if n < 0 {
			n = len(commands)
		}
		problems = append(problems, writeGroup(&b, commands[:n], notes))
		commands = commands[n:]
	}
	return b.String(), errors.Join(append(problems, notes.unused())...)
}

func writeGroup(b *strings.Builder, commands []command, notes notes) error {
	var problems []error
	var rows, reasons []string
	absent := map[string][]string{}
	for _, c := range commands {
		name := "`" + strings.ReplaceAll(c.name, "|", " ") + "`"
		if !c.served {
			reason := notes.about(c, absentNote)
			if len(reason) == 0 {
				problems = append(problems, fmt.Errorf("%s is absent, and commands.txt gives no reason", c.name))
				continue
			}
			if absent[reason[0]] == nil {
				reasons = append(reasons, reason[0])
			}
			absent[reason[0]] = append(absent[reason[0]], name)
			continue
		}
		if c.deprecated {
			name += " (deprecated)"
		}
		typed, err := typedForm(c, notes)
		problems = append(problems, err)
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |\n", name, typed, strings.Join(notes.about(c, differsNote), " ")))
	}

	fmt.Fprintf(b, "\n## %s\n", commands[0].group)
	if len(rows) > 0 {
		b.WriteString("\n| Command | Typed API | Differences |\n|---|---|---|\n" + strings.Join(rows, ""))
	}
	for _, reason := range reasons {
		fmt.Fprintf(b, "\n**Absent:** %s. %s\n", strings.Join(absent[reason], ", "), reason)
	}
	return errors.Join(problems...)
}

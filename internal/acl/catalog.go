// Package acl holds what a user of the server may do, in the rules of Redis's ACL SETUSER.
//
// A [User] is a value that never changes: [User.With] returns another. It has passwords and one or more selectors, each
// a set of commands, keys and channels. A request is allowed if a single selector allows all of it.
package acl

import (
	"slices"
	"strings"
)

// A Command is a command or subcommand that rules can name.
type Command struct {
	Name       string   // in lower case: "get", "config|get"
	Categories []string // without the @
}

// A Catalog is all that rules can name. Elsewhere a command is its index in the catalog.
type Catalog struct {
	size       int
	families   map[string][]int // for each name, the command and then its subcommands
	categories map[string][]int
}

// NewCatalog returns a catalog of commands, where subcommands follow their parent. A category may have no commands.
func NewCatalog(commands []Command, categories []string) *Catalog {
	c := &Catalog{size: len(commands), families: make(map[string][]int), categories: make(map[string][]int)}
	for _, name := range categories {
		c.categories[name] = nil
	}
	for id, cmd := range commands {
		c.families[cmd.Name] = []int{id}
		if parent, _, isSub := strings.Cut(cmd.Name, "|"); isSub {
			c.families[parent] = append(c.families[parent], id)
		}
	}
	for _, cmd := range commands {
		for _, name := range cmd.Categories {
			c.categories[name] = append(c.categories[name], c.families[cmd.Name]...)
		}
	}
	return c
}

// lower folds ASCII letters only, and returns a copy.
func lower(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] += 'a' - 'A'
		}
	}
	return string(b)
}

// hasSpace reports whether s has a byte that would break the line of ACL LIST.
func hasSpace(s string) bool { return strings.ContainsAny(s, " \t\n\v\f\r\x00") }

// ValidName reports whether a user may have that name.
func ValidName(name string) bool { return !hasSpace(name) }

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}

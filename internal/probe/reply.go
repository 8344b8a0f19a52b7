// Package probe is the client with which tests compare two servers: it sends pipelines,
// puts unordered replies in order, and reads a server's whole contents.
package probe

import (
	"maps"
	"slices"

	"github.com/ember/ember/internal/resp"
)

// Texts returns the strings of an aggregate reply.
func Texts(r resp.Value) []string {
	texts := make([]string, len(r.Elems))
	for i, elem := range r.Elems {
		texts[i] = elem.Str
	}
	return texts
}

// Field returns the value of a key of a map, or of RESP2's array of pairs. It is zero if there is none.
func Field(r resp.Value, key string) resp.Value {
	for i := 0; i+1 < len(r.Elems); i += 2 {
		if r.Elems[i].Str == key {
			return r.Elems[i+1]
		}
	}
	return resp.Value{}
}

// CommandDocs walks the reply to COMMAND DOCS. In place of a command that has subcommands,
// it gives those, named as in "client|list".
func CommandDocs(docs resp.Value) map[string]resp.Value {
	commands := map[string]resp.Value{}
	for pair := range slices.Chunk(docs.Elems, 2) {
		if subcommands := Field(pair[1], "subcommands"); len(subcommands.Elems) > 0 {
			maps.Copy(commands, CommandDocs(subcommands))
		} else {
			commands[pair[0].Str] = pair[1]
		}
	}
	return commands
}

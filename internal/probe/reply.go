// Package probe is the client with which tests compare two servers: it sends pipelines,
// puts unordered replies in order, and reads a server's whole contents.
package probe

import "github.com/ember/ember/internal/resp"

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

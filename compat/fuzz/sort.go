package fuzz

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/resp"
)

func sorts(c probe.Command) bool { return (c.Name() == "SORT" || c.Name() == "SORT_RO") && len(c) > 1 }

// sortsOpenly reports whether a command is a SORT whose order Redis leaves open: among
// equal values with BY and ALPHA, or of what may be a set when it is not sorted at all.
func sortsOpenly(c probe.Command) bool {
	if !sorts(c) {
		return false
	}
	var by, unsorted, alpha, stores bool
	for i := 2; i < len(c); i++ {
		switch word := strings.ToUpper(c[i]); {
		case word == "ALPHA":
			alpha = true
		case word == "BY" && i+1 < len(c):
			i++
			by, unsorted = true, unsorted || !strings.Contains(c[i], "*")
		case word == "GET" || word == "STORE":
			i++
			stores = stores || word == "STORE"
		}
	}
	if unsorted {
		return !stores && !strings.HasPrefix(c[1], "ordered:")
	}
	return by && alpha
}

// prepareSorts precedes each SORT with commands that make a skiplist of a sorted set at its
// key, and change nothing else. Redis's SORT does that itself, while Ember's only reads.
func prepareSorts(commands []probe.Command) (prepared []probe.Command) {
	for _, c := range commands {
		if sorts(c) {
			long := strings.Repeat("s", 100)
			prepared = append(prepared, probe.Command{"ZADD", c[1], "0", long}, probe.Command{"ZREM", c[1], long})
		}
		prepared = append(prepared, c)
	}
	return prepared
}

// upToNUL cuts each element of SORT's reply at its first NUL, past which Redis's ALPHA does not look.
func upToNUL(r resp.Value) resp.Value {
	r.Elems = slices.Clone(r.Elems)
	for i := range r.Elems {
		r.Elems[i].Str, _, _ = strings.Cut(r.Elems[i].Str, "\x00")
	}
	return r
}

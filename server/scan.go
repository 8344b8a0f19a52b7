package server

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ember/ember"
)

// A scanQuery is the options of SCAN, HSCAN, SSCAN or ZSCAN.
type scanQuery struct {
	ember.ScanOptions
	onlyEmpty bool // the pattern is "", which to the typed API is no pattern
	noValues  bool
}

// scanOptions reads MATCH, COUNT and the command's own option, which is "TYPE", "NOVALUES" or "" for none.
func (a *arguments) scanOptions(own string) (q scanQuery) {
	for a.more() {
		switch option := a.option(); {
		case option == "MATCH":
			q.Match = a.next()
			q.onlyEmpty = q.Match == ""
		case option == "COUNT":
			if q.Count = a.int(); q.Count < 1 {
				a.fail(errSyntax)
			}
		case option == "TYPE" && own == "TYPE":
			// No key has a type that does not exist, such as the empty one.
			q.Type = ember.Type(cmp.Or(strings.ToLower(a.next()), "none"))
		case option == "NOVALUES" && own == "NOVALUES":
			q.noValues = true
		case option == "NOVALUES":
			a.fail(refusal("ERR NOVALUES option can only be used in HSCAN"))
		default:
			a.fail(errSyntax)
		}
	}
	return q
}

// keepMatching applies to a page the one pattern that the typed API has not.
func keepMatching[T any](q scanQuery, page []T, name func(T) string) []T {
	if !q.onlyEmpty {
		return page
	}
	return slices.DeleteFunc(page, func(element T) bool { return name(element) != "" })
}

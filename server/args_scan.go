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

// scanValue is HSCAN, SSCAN or ZSCAN, given what counts the elements at a key and what replies with a page of them.
func (c *call) scanValue(own string, length func(ember.Commands, string) (int, error), page func(key string, cursor uint64, q scanQuery) error) error {
	key, cursor := c.args.next(), c.args.cursor()
	if c.args.err != nil {
		return c.args.err
	}
	q := c.args.scanOptions(own)
	if c.args.err == nil {
		return page(key, cursor, q)
	}
	// Redis reads the options only once it has found a value of the right type.
	if n, err := length(c.db, key); err != nil || n > 0 {
		return cmp.Or(err, c.args.err)
	}
	c.reply.cursor(0)
	return c.reply.strings(nil, nil)
}

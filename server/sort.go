package server

import (
	"math"
	"strings"

	"github.com/ember/ember"
)

const (
	sortACL    = aclSet | aclSortedSet | aclList | aclDangerous
	sortSyntax = "key [BY pattern] [LIMIT offset count] [<GET pattern>...] [ASC|DESC] [ALPHA]"
)

// sortedKeys is the key to sort, and those that patterns name, which nobody can tell beforehand.
var sortedKeys = keyAt(1, keyRO|keyAccess).and(keySpecs{{use: keyRO | keyAccess}})

var sortCommands = []command{
	{name: "sort", arity: -2, flags: flagWrite | flagDenyOOM, acl: sortACL,
		keys: sortedKeys.and(keySpecs{{use: keyOW | keyUpdate}}), findKeys: findSortKeys,
		run: cmdSort, syntax: sortSyntax + " [STORE destination]", summary: "Lists or stores the elements of a list, set or sorted set in order."},
	{name: "sort_ro", arity: -2, flags: flagReadOnly, acl: sortACL,
		keys: sortedKeys, findKeys: func([]string) []keyRef { return []keyRef{{1, keyRO | keyAccess}} },
		run: cmdSortRO, syntax: sortSyntax, summary: "Is SORT without STORE, so that a replica can run it."},
}

func findSortKeys(args []string) []keyRef {
	refs := []keyRef{{1, keyRO | keyAccess}}
	for i := 2; i < len(args)-1; i++ {
		switch {
		case isWord(args[i], "LIMIT"):
			i += 2
		case isWord(args[i], "BY"), isWord(args[i], "GET"):
			i++
		case isWord(args[i], "STORE"):
			i++
			refs = append(refs[:1], keyRef{i, keyOW | keyUpdate})
		}
	}
	return refs
}

// A sortQuery is the options of SORT.
type sortQuery struct {
	ember.SortOptions
	patterns []string
	dest     string
	stores   bool
}

func (c *call) sortOptions(mayStore bool) (q sortQuery) {
	a := &c.args
	for a.more() {
		switch option := a.option(); {
		case option == "ASC", option == "DESC":
			q.Desc = option == "DESC"
		case option == "ALPHA":
			q.Alpha = true
		case option == "LIMIT" && a.left() >= 2:
			offset, count := a.int(), a.int()
			q.Offset, q.Count = max(offset, 0), max(count, 0)
			if count == 0 { // to the typed API that is no limit
				q.Offset = math.MaxInt
			}
		case option == "BY":
			// One pattern without a * turns sorting off, whatever follows.
			pattern := a.next()
			if !strings.Contains(pattern, "*") {
				q.By = ember.NoSort
			} else if a.fail(c.screenPattern("BY", pattern)); q.By != ember.NoSort {
				q.By = pattern
			}
		case option == "GET":
			pattern := a.next()
			a.fail(c.screenPattern("GET", pattern))
			q.patterns = append(q.patterns, pattern)
		case option == "STORE" && mayStore:
			q.dest, q.stores = a.next(), true
		default:
			a.fail(errSyntax)
		}
	}
	return q
}

func cmdSort(c *call) error { return c.sort(true) }

func cmdSortRO(c *call) error { return c.sort(false) }

func (c *call) sort(mayStore bool) error {
	key := c.args.next()
	q := c.sortOptions(mayStore)
	if c.script != nil && q.By == ember.NoSort {
		// A script must not see an order that is arbitrary.
		if kind, _ := c.db.Type(key); kind == ember.TypeSet {
			q.By, q.Alpha = "", true
		}
	}
	switch {
	case c.args.err != nil:
		return c.args.err
	case q.stores:
		return c.reply.int(c.db.SortStore(q.dest, key, q.SortOptions, q.patterns...))
	case len(q.patterns) == 0:
		return c.reply.strings(c.db.Sort(key, q.SortOptions))
	}
	return c.reply.optionals(c.db.SortGet(key, q.SortOptions, q.patterns...))
}

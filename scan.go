package ember

import (
	"cmp"
	"iter"

	"github.com/ember/ember/internal/glob"
	"github.com/ember/ember/internal/keyspace"
)

// ScanOptions filters and paces a scan of keys, or of a collection's elements.
type ScanOptions struct {
	// Match is a glob-style pattern, as for [Commands.Keys]. If empty, everything matches.
	Match string
	// Count is about how many elements one page looks at, before any filter.
	// If 0, it is 10 for a single page and 256 for an iterator.
	Count int
	// Type keeps only keys of that type, unless it is empty. Only a scan of keys may set it.
	Type Type
}

const (
	pageCount     = 10
	iteratorCount = 256
)

var (
	errBadCount = invalid("the count of a scan is negative", "ERR syntax error")
	errScanType = invalid("only a scan of keys has a type", "ERR syntax error")
)

// count returns how many elements a page of a collection is to look at.
func (o ScanOptions) count() (int, error) {
	switch {
	case o.Count < 0:
		return 0, errBadCount
	case o.Type != "":
		return 0, errScanType
	}
	return cmp.Or(o.Count, pageCount), nil
}

func (o ScanOptions) matches(s string) bool { return o.Match == "" || glob.Match(o.Match, s) }

// pages iterates over a scan, and holds no lock between its pages.
func pages[T any](o ScanOptions, page func(cursor uint64, o ScanOptions) ([]T, uint64, error)) iter.Seq2[T, error] {
	o.Count = cmp.Or(o.Count, iteratorCount)
	return func(yield func(T, error) bool) {
		for cursor := uint64(0); ; {
			elements, next, err := page(cursor, o)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, element := range elements {
				if !yield(element, nil) {
					return
				}
			}
			if cursor = next; cursor == 0 {
				return
			}
		}
	}
}

// Scan iterates over the database's keys, in no useful order. A key that is
// there throughout is yielded exactly once; one that comes or goes may be or not.
// Outside a [Tx] no lock is held while it yields, so the loop may write. An error ends it.
func (c Commands) Scan(o ScanOptions) iter.Seq2[string, error] { return pages(o, c.ScanPage) }

// ScanPage returns one page of [Commands.Scan] and the cursor of the next. The
// first cursor is 0, and so is the one after the last page. A page may be empty.
func (c Commands) ScanPage(cursor uint64, o ScanOptions) (keys []string, next uint64, err error) {
	if o.Count < 0 {
		return nil, 0, errBadCount
	}
	found := make([]string, 0, 128) // on the stack, so that a usual page is allocated once
	at, err := c.scope().Scan(keyspace.Cursor(cursor)%keyspace.End, cmp.Or(o.Count, pageCount), func(entry *keyspace.Entry) {
		if (o.Type == "" || o.Type == typeOf(entry)) && o.matches(entry.Key()) {
			found = append(found, entry.Key())
		}
	})
	if err != nil {
		return nil, 0, err
	}
	return append(keys, found...), uint64(at % keyspace.End), nil
}

// Keys returns the keys that match a pattern, in no useful order. In a pattern *
// is any bytes, ? is one byte, [a-c] and [^a] are sets of bytes, and \ quotes.
// It holds writers up while it runs, which [Commands.Scan] does not.
func (c Commands) Keys(pattern string) (keys []string, err error) {
	err = c.scope().Each(func(entry *keyspace.Entry) {
		if glob.Match(pattern, entry.Key()) {
			keys = append(keys, entry.Key())
		}
	})
	return keys, err
}

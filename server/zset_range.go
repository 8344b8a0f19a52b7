package server

import (
	"strings"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/number"
)

// A rangeKind says what the two ends of a range of a sorted set are.
type rangeKind uint8

const (
	byRank rangeKind = iota + 1
	byScore
	byLex
)

// parse turns the words for the two ends into a range.
func (by rangeKind) parse(lo, hi string) (r ember.Range, err error) {
	switch by {
	case byRank:
		start, okStart := number.ParseInt(lo)
		stop, okStop := number.ParseInt(hi)
		if !okStart || !okStop {
			return r, errNotInteger
		}
		r = ember.ByRank(nearestInt(start), nearestInt(stop))
	case byScore:
		least, okLeast := number.ParseBound(strings.TrimPrefix(lo, "("))
		most, okMost := number.ParseBound(strings.TrimPrefix(hi, "("))
		if !okLeast || !okMost {
			return r, refusal("ERR min or max is not a float")
		}
		r = ember.ByScore(least, most)
	case byLex:
		if !isLexBound(lo) || !isLexBound(hi) {
			return r, refusal("ERR min or max not valid string range item")
		}
		if lo[0] == '+' || hi[0] == '-' {
			return ember.ByLex("", "").ExcludeHi(), nil // nothing
		}
		if r = ember.ByLex(lo[1:], hi[1:]); lo[0] == '-' {
			r = r.UnboundedLo()
		}
		if hi[0] == '+' {
			r = r.UnboundedHi()
		}
	}
	if strings.HasPrefix(lo, "(") {
		r = r.ExcludeLo()
	}
	if strings.HasPrefix(hi, "(") {
		r = r.ExcludeHi()
	}
	return r, nil
}

func isLexBound(word string) bool {
	word = cString(word)
	return word == "-" || word == "+" || word != "" && (word[0] == '[' || word[0] == '(')
}

func (by rangeKind) count(c *call) error  { return by.apply(c, ember.Commands.ZCount) }
func (by rangeKind) remove(c *call) error { return by.apply(c, ember.Commands.ZRemRange) }

func (by rangeKind) apply(c *call, command func(ember.Commands, string, ember.Range) (int, error)) error {
	key := c.args.next()
	r, err := by.parse(c.args.next(), c.args.next())
	if err != nil {
		return err
	}
	return c.reply.int(command(c.db, key, r))
}

// A rangeForm is one spelling of ZRANGE. With the zero one, options choose the kind and the direction.
type rangeForm struct {
	by      rangeKind
	reverse bool
	stores  bool
}

// parse reads the two ends and the options.
func (f rangeForm) parse(a *arguments) (r ember.Range, withScores bool, err error) {
	lo, hi := a.next(), a.next()
	offset, count, open := 0, -1, f.by == 0
	for a.more() {
		switch option := a.option(); {
		case option == "WITHSCORES" && !f.stores:
			withScores = true
		case option == "LIMIT" && a.left() >= 2:
			offset, count = a.int(), a.int()
		case option == "REV" && open && !f.reverse:
			f.reverse = true
		case option == "BYSCORE" && f.by == 0:
			f.by = byScore
		case option == "BYLEX" && f.by == 0:
			f.by = byLex
		default:
			a.fail(errSyntax)
		}
	}
	ranked := f.by == 0 || f.by == byRank
	switch {
	case a.err != nil:
		return r, false, a.err
	case ranked && count != -1:
		return r, false, refusal("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX")
	case withScores && f.by == byLex:
		return r, false, refusal("ERR syntax error, WITHSCORES not supported in combination with BYLEX")
	case ranked:
		f.by, offset = byRank, 0
	case f.reverse:
		lo, hi = hi, lo
	}
	if r, err = f.by.parse(lo, hi); f.reverse {
		r = r.Rev()
	}
	return r.Limit(offset, count), withScores, err
}

func (f rangeForm) read(c *call) error {
	key := c.args.next()
	r, withScores, err := f.parse(&c.args)
	if err != nil {
		return err
	}
	members, err := c.db.ZRange(key, r)
	c.reply.scored(members, withScores)
	return err
}

func cmdZRangeStore(c *call) error {
	dest, src := c.args.next(), c.args.next()
	r, _, err := rangeForm{stores: true}.parse(&c.args)
	if err != nil {
		return err
	}
	return c.reply.int(c.db.ZRangeStore(dest, src, r))
}

package server

import (
	"cmp"

	"github.com/ember/ember"
)

// A combination is the arguments of ZUNION or one of its kin.
type combination struct {
	ember.ZCombineOptions
	keys       []string
	withScores bool
	limit      int
}

// combineOptions says which options a command has.
type combineOptions uint8

const (
	takesWeights combineOptions = 1 << iota // and AGGREGATE
	takesScores
	takesLimit
)

// combination reads "numkeys key..." and the options.
func (c *call) combination(takes combineOptions) (q combination, err error) {
	a := &c.args
	n := a.int()
	if n < 1 {
		a.fail(refusal("ERR at least 1 input key is needed for '" + c.cmd.name + "' command"))
	}
	if q.keys = a.take(n); a.err != nil {
		return q, a.err
	}
	for a.more() {
		switch option := a.option(); {
		case option == "WEIGHTS" && takes&takesWeights != 0 && a.left() >= n:
			q.Weights = make([]float64, n)
			for i := range q.Weights {
				q.Weights[i] = a.floatOr(refusal("ERR weight value is not a float"))
			}
		case option == "AGGREGATE" && takes&takesWeights != 0:
			q.Aggregate = a.aggregate()
		case option == "WITHSCORES" && takes&takesScores != 0:
			q.withScores = true
		case option == "LIMIT" && takes&takesLimit != 0 && a.more():
			q.limit = a.atLeast(0, refusal("ERR LIMIT can't be negative"))
		default:
			a.fail(errSyntax)
		}
	}
	if a.err != nil {
		// Redis checks the types of the keys before it reads the options.
		_, err = c.db.ZInterCard(1, q.keys...)
	}
	return q, cmp.Or(err, a.err)
}

func (a *arguments) aggregate() ember.Aggregate {
	switch a.option() {
	case "MIN":
		return ember.AggregateMin
	case "MAX":
		return ember.AggregateMax
	case "COUNT":
		return ember.AggregateCount
	case "SUM":
	default:
		a.fail(errSyntax)
	}
	return ember.AggregateSum
}

func cmdZCombine(combine func(ember.Commands, ember.ZCombineOptions, ...string) ([]ember.Z, error)) func(*call) error {
	return func(c *call) error {
		q, err := c.combination(takesWeights | takesScores)
		if err != nil {
			return err
		}
		members, err := combine(c.db, q.ZCombineOptions, q.keys...)
		c.reply.scored(members, q.withScores)
		return err
	}
}

func cmdZCombineStore(store func(ember.Commands, string, ember.ZCombineOptions, ...string) (int, error)) func(*call) error {
	return func(c *call) error {
		dest := c.args.next()
		q, err := c.combination(takesWeights)
		if err != nil {
			return err
		}
		return c.reply.int(store(c.db, dest, q.ZCombineOptions, q.keys...))
	}
}

func cmdZInterCard(c *call) error {
	q, err := c.combination(takesLimit)
	if err != nil {
		return err
	}
	return c.reply.int(c.db.ZInterCard(q.limit, q.keys...))
}

func cmdZDiff(c *call) error {
	q, err := c.combination(takesScores)
	if err != nil {
		return err
	}
	members, err := c.db.ZDiff(q.keys...)
	c.reply.scored(members, q.withScores)
	return err
}

func cmdZDiffStore(c *call) error {
	dest := c.args.next()
	q, err := c.combination(0)
	if err != nil {
		return err
	}
	return c.reply.int(c.db.ZDiffStore(dest, q.keys...))
}

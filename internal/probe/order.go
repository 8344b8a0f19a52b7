package probe

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/resp"
)

// CallScript is a script that runs its arguments as a command, and returns the reply.
const CallScript = "return redis.pcall(unpack(ARGV))"

// A Rule rewrites a command's reply so that all right answers come out the same.
type Rule func(Command, resp.Value) resp.Value

// Sorted is the Rule that sorts the replies whose order Redis leaves open.
func Sorted(c Command, r resp.Value) resp.Value {
	name := c.Name()
	if len(c) > 1 && (name == "CONFIG" || name == "PUBSUB" || name == "COMMAND" || name == "ACL") {
		name += " " + strings.ToUpper(c[1])
	}
	switch name {
	case "KEYS", "HKEYS", "HVALS", "SMEMBERS", "SINTER", "SUNION", "SDIFF", "SPOP", "SRANDMEMBER",
		"PUBSUB CHANNELS", "PUBSUB SHARDCHANNELS", "COMMAND LIST", "ACL CAT":
		return sortItems(r, 1)
	case "HGETALL", "CONFIG GET":
		return sortItems(r, 2)
	case "HRANDFIELD", "ZRANDMEMBER":
		if len(c) > 3 && len(r.Elems) > 0 && r.Elems[0].Kind == resp.Bulk {
			return sortItems(r, 2)
		}
		return sortItems(r, 1)
	case "SCAN", "SSCAN":
		return sortPage(r, 1)
	case "HSCAN", "ZSCAN":
		if hasNoValues(c) {
			return sortPage(r, 1)
		}
		return sortPage(r, 2)
	}
	return r
}

// hasNoValues tells HSCAN's option from a pattern that is spelled the same.
func hasNoValues(c Command) bool {
	for i := 3; i < len(c); i += 2 {
		if strings.EqualFold(c[i], "NOVALUES") {
			return true
		}
	}
	return false
}

func sortPage(r resp.Value, stride int) resp.Value {
	if len(r.Elems) == 2 {
		r.Elems = []resp.Value{r.Elems[0], sortItems(r.Elems[1], stride)}
	}
	return r
}

// sortItems sorts an aggregate, keeping each run of stride items together.
func sortItems(r resp.Value, stride int) resp.Value {
	runs := slices.Collect(slices.Chunk(r.Elems, stride))
	slices.SortFunc(runs, compareItems)
	r.Elems = slices.Concat(runs...)
	return r
}

func compareItems(a, b []resp.Value) int {
	return slices.CompareFunc(a, b, func(a, b resp.Value) int {
		if order := strings.Compare(a.Str, b.Str); order != 0 {
			return order
		}
		return compareItems(a.Elems, b.Elems)
	})
}

// Shape is the Rule that keeps a reply's types, lengths and errors, and forgets its values.
func Shape(c Command, r resp.Value) resp.Value {
	if r.Kind == resp.Error || r.Kind == resp.Null {
		return r
	}
	shape := resp.Value{Kind: r.Kind, Nil: r.Nil}
	if r.Kind == resp.Array && len(c) > 1 && c.Name() == "HELLO" && c[1] == "3" {
		return shape // the server's modules
	}
	for _, item := range r.Elems {
		shape.Elems = append(shape.Elems, Shape(c, item))
	}
	return shape
}

// A Session follows the commands of one connection, so that a Rule also reaches
// the replies that arrive inside EXEC's, and through CallScript.
type Session struct {
	queued []Command
}

// Apply returns r, the reply to the connection's next command c, under rule.
func (s *Session) Apply(rule Rule, c Command, r resp.Value) resp.Value {
	if r.Kind == resp.Status && r.Str == "QUEUED" {
		s.queued = append(s.queued, c)
		return r
	}
	switch name := c.Name(); {
	case name == "MULTI" && r.Kind != resp.Error:
		s.queued = nil
	case name == "EXEC" && len(r.Elems) == len(s.queued):
		queued := s.queued
		s.queued = nil
		r.Elems = slices.Clone(r.Elems)
		for i := range r.Elems {
			r.Elems[i] = s.Apply(rule, queued[i], r.Elems[i])
		}
		return r
	case name == "EVAL" && len(c) > 3 && c[1] == CallScript:
		c = c[3:]
	}
	return rule(c, r)
}

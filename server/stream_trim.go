package server

import "github.com/ember/ember"

// trimOptions gathers the options that XADD and XTRIM share.
type trimOptions struct {
	ember.StreamTrim
	limit                  int
	refs                   ember.RefPolicy
	given, approx, limited bool
	hasRefs                bool
}

// read reads option's arguments if it is one of them, and reports whether it was.
func (t *trimOptions) read(a *arguments, option string) bool {
	switch {
	case (option == "MAXLEN" || option == "MINID") && a.more():
		if t.given {
			a.fail(refusal("ERR syntax error, MAXLEN and MINID options at the same time are not compatible"))
		}
		if t.given = true; a.left() >= 2 && !a.accept("=") {
			t.approx = a.accept("~")
		}
		if option == "MINID" {
			t.StreamTrim = ember.MinID(a.streamID())
		} else {
			t.StreamTrim = ember.MaxLen(a.notNegative("ERR The MAXLEN argument must be >= 0."))
		}
	case option == "LIMIT" && a.more():
		t.limit, t.limited = a.notNegative("ERR The LIMIT argument must be >= 0."), true
	case !t.hasRefs:
		t.refs, t.hasRefs = refPolicyOf(option)
		return t.hasRefs
	default:
		return false
	}
	return true
}

func (t *trimOptions) finish(c *call, required bool) ember.StreamTrim {
	if c.scope().FromPrimary() { // which makes the threshold exact, and leaves its LIMIT behind
		t.limited = false
	}
	switch a := &c.args; {
	case t.limit != 0 && !t.given:
		a.fail(refusal("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy"))
	case required && !t.given:
		a.fail(refusal("ERR syntax error, XTRIM must be called with a trimming strategy"))
	case t.limited && !t.approx:
		a.fail(refusal("ERR syntax error, LIMIT cannot be used without the special ~ option"))
	}
	trim := t.Refs(t.refs)
	if t.approx {
		trim = trim.Approx()
	}
	if t.limited {
		trim = trim.Limit(t.limit)
	}
	return trim
}

func (a *arguments) notNegative(err refusal) int {
	n := a.int()
	if n < 0 {
		a.fail(err)
	}
	return n
}

func refPolicyOf(option string) (ember.RefPolicy, bool) {
	switch option {
	case "DELREF":
		return ember.DelRef, true
	case "ACKED":
		return ember.Acked, true
	}
	return ember.KeepRef, option == "KEEPREF"
}

func cmdXTrim(c *call) error {
	key := c.args.next()
	var options trimOptions
	for c.args.more() {
		if !options.read(&c.args, c.args.option()) {
			c.args.fail(errSyntax)
		}
	}
	trim := options.finish(c, true)
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.int(c.db.XTrim(key, trim))
}

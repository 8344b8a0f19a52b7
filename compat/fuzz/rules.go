package fuzz

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/resp"
)

// canonical rewrites a reply so that all right answers come out the same. With the
// unordered replies of probe.Sorted, these are the only differences that are let through.
func canonical(c probe.Command, r resp.Value) resp.Value {
	switch c.Name() {
	case "SPOP", "SRANDMEMBER", "HRANDFIELD", "ZRANDMEMBER", "RANDOMKEY":
		return probe.Shape(c, r)
	case "SCAN", "SSCAN", "HSCAN", "ZSCAN":
		if r.Kind != resp.Error && !scansAll(c) {
			return resp.Value{Kind: resp.Status, Str: "some page"}
		}
	case "SORT", "SORT_RO":
		return upToNUL(r)
	case "OBJECT":
		if len(c) > 1 && !strings.EqualFold(c[1], "ENCODING") {
			return probe.Shape(c, r) // figures about the server itself
		}
	case "GEODIST", "GEOSEARCH", "GEORADIUS", "GEORADIUS_RO", "GEORADIUSBYMEMBER", "GEORADIUSBYMEMBER_RO":
		return withoutFarDecimals(r)
	case "DUMP":
		if r.Kind == resp.Bulk && !r.Nil {
			r.Str = "a payload" // Ember's is in an older format
		}
	case "EVAL", "EVAL_RO", "SCRIPT", "FUNCTION":
		if r.Kind == resp.Error && strings.HasPrefix(r.Str, "ERR Error compiling") {
			r.Str, _, _ = strings.Cut(r.Str, ":") // a syntax error is in gopher-lua's words
		}
	case "XINFO":
		return probe.WithoutStreamInternals(r)
	}
	return probe.Sorted(c, r)
}

// withoutFarDecimals drops the decimals of distances of a million units or more. The fourth
// of those is at least the eleventh digit, on which Go's trigonometry and C's now and then disagree.
func withoutFarDecimals(r resp.Value) resp.Value {
	if whole, decimals, _ := strings.Cut(r.Str, "."); r.Kind == resp.Bulk && len(whole) > 6 && len(decimals) == 4 {
		r.Str = whole
	}
	r.Elems = slices.Clone(r.Elems)
	for i := range r.Elems {
		r.Elems[i] = withoutFarDecimals(r.Elems[i])
	}
	return r
}

// scansAll reports whether a scan starts at cursor 0 with a COUNT so large that it ends in one call.
// Where any other page starts and ends is the server's own business.
func scansAll(c probe.Command) bool {
	args := c[2:]
	if c.Name() == "SCAN" {
		args = c[1:]
	}
	count := int64(0)
	for i := 1; i+1 < len(args); i++ {
		if strings.EqualFold(args[i], "COUNT") {
			count, _ = strconv.ParseInt(args[i+1], 10, 64) // no number is no count
		}
	}
	return args[0] == "0" && count >= 1000 && count < 1<<32
}

// avoided reports whether a command is never sent. Each kind gives its reason.
func avoided(c probe.Command) bool {
	return slices.ContainsFunc([]func(probe.Command) bool{
		tooCostly,
		goesUnanswered,
		recordsStale,
		namesWithNUL,
		misreadByRedis,
		packsOddly,
		unspecified,
		answersTwice,
		storesExpired,
		overflowsUnchecked,
		sortsOpenly,
		forgesReply,
		listsOpenly,
	}, func(is func(probe.Command) bool) bool { return is(c) })
}

// halfDone reports whether Redis refused a command after doing part of it, where Ember does none:
// a PFADD of several elements that ran into damage. What differs later in that round is let through.
func halfDone(c probe.Command, r resp.Value) bool {
	return r.Kind == resp.Error && strings.HasPrefix(r.Str, "INVALIDOBJ") && c.Name() == "PFADD" && len(c) > 3
}

// recordsStale reports whether a command is an XIDMPRECORD for an entry from before the round. Ember
// forgets the message at once, as it is past its duration, and Redis when its periodic work next runs.
func recordsStale(c probe.Command) bool {
	if c.Name() != "XIDMPRECORD" || len(c) != 5 {
		return false
	}
	millis, _, _ := strings.Cut(c[4], "-")
	n, err := strconv.ParseUint(strings.TrimLeft(millis, "+ "), 10, 64)
	return err == nil && n < probe.Epoch*1000
}

// forgesReply reports whether a script could raise an argument that has a line break. Redis sends
// that as it is, which ends the reply early and puts a client out of step.
func forgesReply(c probe.Command) bool {
	runsLua := strings.HasPrefix(c.Name(), "FCALL") || strings.HasPrefix(c.Name(), "EVAL") && len(c) > 1 && strings.Contains(c[1], "error(")
	return runsLua && len(c) > 2 && strings.ContainsAny(strings.Join(c[2:], ""), "\r\n")
}

// listsOpenly reports whether a command is a FUNCTION LIST that may name several libraries, whose order is open.
func listsOpenly(c probe.Command) bool {
	if c.Name() != "FUNCTION" || len(c) < 2 || !strings.EqualFold(c[1], "LIST") {
		return false
	}
	return !slices.ContainsFunc(c, func(arg string) bool { return strings.EqualFold(arg, "LIBRARYNAME") }) || slices.Contains(c, "*")
}

// goesUnanswered reports whether a command is an AUTH that fails. Behind other commands in a pipeline, Redis gives it no reply.
func goesUnanswered(c probe.Command) bool {
	return c.Name() == "AUTH" && len(c) == 3 && c[1] != "default"
}

// namesWithNUL reports whether a command gives a client a name with a NUL, past which Redis does not check it.
func namesWithNUL(c probe.Command) bool {
	return c.Name() == "CLIENT" && strings.Contains(strings.Join(c, ""), "\x00")
}

// growsUnseen reports whether a command is a BITFIELD whose writes could all fail.
// Redis creates or extends the string all the same, and does not tell WATCH.
func growsUnseen(c probe.Command) bool {
	return c.Name() == "BITFIELD" && slices.ContainsFunc(c, func(arg string) bool { return strings.EqualFold(arg, "FAIL") })
}

// misreadByRedis reports whether a command is an LSET whose index Redis cuts to 32 bits, to overwrite some other element.
func misreadByRedis(c probe.Command) bool {
	if c.Name() != "LSET" || len(c) < 3 {
		return false
	}
	index, err := strconv.ParseInt(c[2], 10, 64)
	return err == nil && index != int64(int32(index))
}

// tooCostly reports whether a command would build a string or a reply of many megabytes.
func tooCostly(c probe.Command) bool {
	holds := func(low, high int64) bool {
		return slices.ContainsFunc(c[1:], func(arg string) bool {
			n, err := strconv.ParseInt(strings.TrimPrefix(arg, "#"), 10, 64)
			return err == nil && low <= n && n <= high
		})
	}
	switch c.Name() {
	case "SETBIT", "BITFIELD":
		return holds(1<<21, 1<<32-1)
	case "EVAL", "EVAL_RO": // a count or an index that Redis either obeys or cuts to 32 bits
		counts := len(c) > 1 && (strings.Contains(c[1], ".rep(") || strings.Contains(c[1], ".gsub(") || strings.Contains(c[1], ".insert("))
		return counts && (holds(1<<17, 1<<63-1) || holds(-1<<63, -1<<17))
	case "SETRANGE":
		return holds(1<<18, 1<<29)
	case "SRANDMEMBER", "HRANDFIELD", "ZRANDMEMBER":
		return holds(-(1<<63 - 1), -1000)
	}
	return false
}

// unspecified reports whether a command could ask for a range of names where scores differ, to
// which Redis's answer depends on its dice. Only the key "names" is sure to have equal scores.
func unspecified(c probe.Command) bool {
	name, rest := c.Name(), c[1:]
	if name == "ZADD" && len(rest) > 0 && rest[0] == "names" {
		for i := 1; i < len(rest); i += 2 {
			if rest[i] != "0" {
				return true
			}
		}
	}
	if name == "ZRANGESTORE" && len(rest) > 1 {
		if strings.HasPrefix(rest[0], "name") {
			return true
		}
		rest = rest[1:]
	}
	lexical := slices.ContainsFunc(c, func(arg string) bool { return strings.Contains(strings.ToUpper(arg), "LEX") })
	return lexical && strings.HasPrefix(name, "Z") && len(rest) > 2 && rest[0] != "names" && rest[0] != "nameless" && rest[1]+rest[2] != "-+"
}

// answersTwice reports whether a command could be a SET with GET and a digest of the wrong
// length. Redis sends both the old value and an error for that, which puts a client out of step.
func answersTwice(c probe.Command) bool {
	get, badDigest := false, false
	for i, arg := range c {
		get = get || strings.EqualFold(arg, "GET")
		if strings.EqualFold(arg, "IFDEQ") || strings.EqualFold(arg, "IFDNE") {
			badDigest = badDigest || i+1 < len(c) && len(c[i+1]) != 16
		}
	}
	return c.Name() == "SET" && get && badDigest
}

// overflowsUnchecked reports whether a command is a RESTORE whose deadline may overflow, which Redis takes for one that has passed.
func overflowsUnchecked(c probe.Command) bool {
	if c.Name() != "RESTORE" || len(c) < 3 {
		return false
	}
	ttl, err := strconv.ParseInt(c[2], 10, 64)
	return err == nil && ttl > 1<<62
}

// storesExpired reports whether a command could be an MSETEX with a deadline that has passed.
// Its keys are stored all the same, and when they expire is the server's own business.
func storesExpired(c probe.Command) bool {
	const afterAnyRound = 2_100_000_000
	for i := 1; c.Name() == "MSETEX" && i < len(c); i++ {
		n, _ := strconv.ParseInt(c[i], 10, 64) // no number is no deadline
		if n > 0 && (strings.EqualFold(c[i-1], "EXAT") && n < afterAnyRound || strings.EqualFold(c[i-1], "PXAT") && n < afterAnyRound*1000) {
			return true
		}
	}
	return false
}

// packsOddly reports whether a command is an HSETEX with words after its fields. Redis
// weighs those against the packing thresholds as if they were fields, which tiny ones show.
func packsOddly(c probe.Command) bool {
	at := slices.IndexFunc(c, func(arg string) bool { return strings.EqualFold(arg, "FIELDS") })
	if c.Name() != "HSETEX" || at < 0 || at+1 == len(c) {
		return false
	}
	n, _ := strconv.Atoi(c[at+1])
	return n > 0 && n < (len(c)-at-1)/2
}

func blocks(c probe.Command) bool {
	switch c.Name() {
	case "BLPOP", "BRPOP", "BRPOPLPUSH", "BLMOVE", "BLMPOP", "BZPOPMIN", "BZPOPMAX", "BZMPOP", "WAIT", "WAITAOF":
		return true
	case "XREAD", "XREADGROUP":
		return slices.ContainsFunc(c, func(arg string) bool { return strings.EqualFold(arg, "BLOCK") })
	}
	return false
}

func transacts(c probe.Command) bool {
	name := c.Name()
	return name == "MULTI" || name == "EXEC" || name == "DISCARD" || name == "WATCH"
}

// subscribes reports whether a command may bring pushes.
func subscribes(c probe.Command) bool {
	return strings.HasSuffix(c.Name(), "SUBSCRIBE") || len(c) > 1 && c.Name() == "CLIENT" && c[1] == "TRACKING"
}

// pops reports whether a command changes data at random, so that the servers must be brought back in step.
func pops(c probe.Command) bool { return c.Name() == "SPOP" }

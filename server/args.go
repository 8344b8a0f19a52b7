package server

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/resp"
)

// arguments reads a request from left to right, starting after the command's name. The first error sticks: from then on
// nothing is left to read, and every method returns a zero value. Reading past the end is a syntax error.
type arguments struct {
	all     []string // the whole request
	at      int      // the index of the next word; a handler may set it, to check in another order
	err     error
	scratch resp.Keyword
}

// fail records err, unless there is an earlier error.
func (a *arguments) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// end returns the first error, or a syntax error if words are left over.
func (a *arguments) end() error {
	if a.more() {
		a.err = errSyntax
	}
	return a.err
}

// left returns the number of words still to read.
func (a *arguments) left() int {
	if a.err != nil {
		return 0
	}
	return len(a.all) - a.at
}

func (a *arguments) more() bool { return a.left() > 0 }

// next reads one word.
func (a *arguments) next() string {
	if !a.more() {
		a.fail(errSyntax)
		return ""
	}
	a.at++
	return a.all[a.at-1]
}

// take reads n words.
func (a *arguments) take(n int) []string {
	if n < 0 || n > a.left() {
		a.fail(errSyntax)
		return nil
	}
	a.at += n
	return a.all[a.at-n : a.at : a.at]
}

// rest reads all that is left.
func (a *arguments) rest() []string { return a.take(a.left()) }

// option reads a word and returns it in upper case, for a switch. The result is valid until the next call.
func (a *arguments) option() string { return a.scratch.Upper(a.next()) }

// accept reads the next word only if it is the given one, in either case.
func (a *arguments) accept(word string) bool {
	if !a.more() || !isWord(a.all[a.at], word) {
		return false
	}
	a.at++
	return true
}

// either reads one of two words, and reports whether it was the first.
func (a *arguments) either(yes, no string) bool {
	if a.accept(yes) {
		return true
	}
	if !a.accept(no) {
		a.fail(errSyntax)
	}
	return false
}

// int64 reads an integer.
func (a *arguments) int64() int64 { return a.int64In(math.MinInt64, math.MaxInt64, errNotInteger) }

// int64Or reads an integer, and fails with err on anything else.
func (a *arguments) int64Or(err error) int64 { return a.int64In(math.MinInt64, math.MaxInt64, err) }

// int reads an index or a count. Where int has 32 bits, a larger one becomes the nearest that fits.
func (a *arguments) int() int { return nearestInt(a.int64()) }

// int64In reads an integer from lo to hi, and fails with err on anything else. With a nil err it has Redis's default
// texts, one for a word that is no integer and one that names the range.
func (a *arguments) int64In(lo, hi int64, err error) int64 {
	n, ok := number.ParseInt(a.next())
	switch {
	case ok && lo <= n && n <= hi:
		return n
	case err != nil:
		a.fail(err)
	case !ok:
		a.fail(errNotInteger)
	default:
		a.fail(refusal("ERR value is out of range, value must between " +
			strconv.FormatInt(lo, 10) + " and " + strconv.FormatInt(hi, 10)))
	}
	return 0
}

// atLeast reads an integer that is lo or more, and fails as int64In does.
func (a *arguments) atLeast(lo int64, err error) int {
	return nearestInt(a.int64In(lo, math.MaxInt64, err))
}

// int32 reads an integer that Redis keeps in 32 bits, such as the number of a database.
func (a *arguments) int32() int { return int(a.int64In(math.MinInt32, math.MaxInt32, nil)) }

func nearestInt(n int64) int { return int(max(-math.MaxInt, min(n, math.MaxInt))) }

// float reads a score.
func (a *arguments) float() float64 { return a.floatOr(errNotFloat) }

// floatOr reads a score, and fails with err on anything else.
func (a *arguments) floatOr(err error) float64 {
	f, ok := number.ParseFloat(a.next())
	if !ok {
		a.fail(err)
	}
	return f
}

// parseUnsigned refuses a negative number that is spelled canonically, as Redis does, and reads any other as C's strtoull
// does: after spaces, with a sign that wraps around.
func parseUnsigned(word string) (uint64, bool) {
	if n, ok := number.ParseInt(word); ok {
		return uint64(n), n >= 0
	}
	digits, negative := strings.CutPrefix(strings.TrimLeft(cString(word), " \t\n\v\f\r"), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	n, err := strconv.ParseUint(digits, 10, 64)
	if negative {
		n = -n
	}
	return n, err == nil
}

// cursor reads the cursor of a scan.
func (a *arguments) cursor() uint64 {
	n, ok := parseUnsigned(a.next())
	if !ok {
		a.fail(errCursor)
	}
	return n
}

// picks reads how many elements to pick at random, and whether the option for their values follows.
func (a *arguments) picks(option string) (count int, withValues bool) {
	n, withValues := a.int64In(-math.MaxInt64, math.MaxInt64, nil), a.accept(option)
	if a.end() == nil && withValues && max(n, -n) > math.MaxInt64/2 {
		a.fail(refusal("ERR value is out of range"))
	}
	return nearestInt(n), withValues
}

// timeout reads a blocking command's timeout in seconds, rounded up to a millisecond. Zero means none.
func (a *arguments) timeout() time.Duration {
	word := a.next()
	if _, ok := number.ParseLong(word); !ok {
		a.fail(refusal("ERR timeout is not a float or out of range"))
		return 0
	}
	seconds, _ := number.ParseBound(word)
	// The factor takes off the error of binary fractions, which would round 0.07 up to 71 ms.
	ms := math.Ceil(seconds * 1000 * (1 - 0x1p-51))
	if ms >= math.MaxInt64 {
		a.fail(errTimeoutRange)
		return 0
	}
	return a.checkTimeout(int64(max(ms, -1)))
}

// timeoutMillis reads a timeout in milliseconds.
func (a *arguments) timeoutMillis() time.Duration {
	const errTimeout refusal = "ERR timeout is not an integer or out of range"
	return a.checkTimeout(a.int64Or(errTimeout))
}

func (a *arguments) checkTimeout(ms int64) time.Duration {
	const longest = int64(math.MaxInt64 / time.Millisecond)
	switch {
	case ms < 0:
		a.fail(errTimeoutNegative)
	case ms > longest && ms > math.MaxInt64-time.Now().UnixMilli():
		a.fail(errTimeoutRange)
	}
	return time.Duration(max(0, min(ms, longest))) * time.Millisecond
}

// isWord reports whether arg is the ASCII word, in either case.
func isWord(arg, word string) bool { return len(arg) == len(word) && strings.EqualFold(arg, word) }

// cString returns a word up to its first NUL, which is as far as Redis reads some.
func cString(word string) string {
	word, _, _ = strings.Cut(word, "\x00")
	return word
}

// cloneWords copies a request in two allocations.
func cloneWords(words []string) []string {
	var all strings.Builder
	size := 0
	for _, word := range words {
		size += len(word)
	}
	all.Grow(size)
	clones := make([]string, len(words))
	for i, word := range words {
		all.WriteString(word)
		clones[i] = all.String()[all.Len()-len(word):]
	}
	return clones
}

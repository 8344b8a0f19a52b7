package ember

import (
	"math"
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
)

// NoExpiry is the TTL of what never expires.
const NoExpiry time.Duration = -1

// An Expiry says what a command does to a deadline. Make one with [In], [At],
// [KeepTTL] or [Persist]. The zero value is the command's default.
type Expiry struct {
	kind   expiryKind
	millis int64
}

type expiryKind uint8

const (
	expiryDefault expiryKind = iota
	expiryIn
	expiryAt
	expiryKeep
	expiryPersist
)

// In expires after ttl, rounded up to a millisecond. In(NoExpiry) is [Persist].
// Any other ttl that is not positive makes the Expire commands delete, and is [ErrInvalid] to the rest.
func In(ttl time.Duration) Expiry {
	if ttl == NoExpiry {
		return Persist()
	}
	millis := ttl.Milliseconds()
	if ttl%time.Millisecond > 0 {
		millis++
	}
	return Expiry{expiryIn, millis}
}

// At expires at t, rounded down to a millisecond. A time that has passed deletes.
func At(t time.Time) Expiry {
	switch {
	case t.After(time.UnixMilli(math.MaxInt64)):
		return Expiry{expiryAt, math.MaxInt64}
	case t.Before(time.UnixMilli(math.MinInt64)):
		return Expiry{expiryAt, math.MinInt64}
	}
	return Expiry{expiryAt, t.UnixMilli()}
}

// KeepTTL leaves the deadline as it is.
func KeepTTL() Expiry { return Expiry{kind: expiryKeep} }

// Persist takes the deadline away.
func Persist() Expiry { return Expiry{kind: expiryPersist} }

var errBadTTL = invalid("a TTL must be positive, or NoExpiry", "ERR invalid expire time")

// check refuses a TTL that is not positive, such as a computed 0.
func (x Expiry) check() error {
	if x.kind == expiryIn && x.millis <= 0 {
		return errBadTTL
	}
	return nil
}

// timed reports whether x sets a deadline.
func (x Expiry) timed() bool { return x.kind == expiryIn || x.kind == expiryAt }

// deadline returns the deadline that x sets, in Unix milliseconds, or 0 if it sets none.
func (x Expiry) deadline(v engine.View) int64 {
	if !x.timed() {
		return 0
	}
	deadline := x.millis
	if x.kind == expiryIn {
		deadline += v.Now()
	}
	if deadline == 0 {
		return -1 // 0 would mean none
	}
	return deadline
}

// apply does to a key that exists what x says, where the default is to keep its deadline.
func (x Expiry) apply(e *engine.Edit, key string) {
	switch deadline := x.deadline(e.View); {
	case e.Passed(deadline):
		e.Delete(key)
	case deadline != 0:
		e.SetDeadline(key, deadline)
		e.Notify(event.Expire, key)
	case x.kind == expiryPersist && e.Quiet().Entry(key).Deadline() != 0:
		e.SetDeadline(key, 0)
		e.Notify(event.Persist, key)
	}
}

// An ExpireCondition limits when a deadline is changed. Having none counts as expiring last.
type ExpireCondition uint8

// The conditions, by their names in Redis.
const (
	// ExpireAlways sets the deadline whatever it was.
	ExpireAlways ExpireCondition = iota
	// ExpireNX sets it only if there is none.
	ExpireNX
	// ExpireXX sets it only if there is one.
	ExpireXX
	// ExpireGT only makes it later.
	ExpireGT
	// ExpireLT only makes it sooner.
	ExpireLT
	// ExpireXXLT only makes it sooner, and only if there is one.
	ExpireXXLT
)

var errBadCondition = invalid("no such condition", "ERR syntax error")

func (c ExpireCondition) check() error {
	if c > ExpireXXLT {
		return errBadCondition
	}
	return nil
}

// allows reports whether the deadline next may replace current. In both, 0 is none.
func (c ExpireCondition) allows(current, next int64) bool {
	switch c {
	case ExpireNX:
		return current == 0
	case ExpireXX:
		return current != 0
	case ExpireGT:
		return current != 0 && (next == 0 || next > current)
	case ExpireLT:
		return next != 0 && (current == 0 || next < current)
	case ExpireXXLT:
		return next != 0 && current != 0 && next < current
	}
	return true
}

// ttlUntil returns the time left to a deadline that has not passed, or NoExpiry for 0. It saturates at 292 years.
func ttlUntil(deadline, now int64) time.Duration {
	const most = int64(math.MaxInt64 / time.Millisecond)
	switch {
	case deadline == 0:
		return NoExpiry
	case deadline > now+most:
		return math.MaxInt64
	}
	return time.Duration(max(deadline-now, 1)) * time.Millisecond
}

// timeOf returns a deadline as a time, which is the zero time for 0.
func timeOf(deadline int64) time.Time {
	if deadline == 0 {
		return time.Time{}
	}
	return time.UnixMilli(deadline)
}

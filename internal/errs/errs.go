// Package errs defines Ember's sentinel errors, beneath every package that returns one.
//
// An error has two texts: a Go one, and the reply with which Redis refuses the
// same thing. It may also be a case of a broader error, so that a program can
// test for Invalid while the wire still tells a bad offset from a bad count.
package errs

import "errors"

// An Error is a sentinel, to be tested with errors.Is.
type Error struct {
	text  string
	reply string
	class error
}

// New returns a sentinel with a Go text and Redis's reply, which starts with its code ("ERR ...").
func New(text, reply string) error {
	return &Error{text: "ember: " + text, reply: reply}
}

// Case returns a sentinel that is one case of class, and that errors.Is matches with it too.
func Case(class error, text, reply string) error {
	return &Error{text: class.Error() + ": " + text, reply: reply, class: class}
}

// Error returns the Go text.
func (e *Error) Error() string { return e.text }

// Unwrap returns the broader error that e is a case of, or nil.
func (e *Error) Unwrap() error { return e.class }

// Reply returns what a server answers for err, without the leading dash.
func Reply(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.reply
	}
	return "ERR " + err.Error()
}

// The errors that the root package exports and documents.
var (
	NotFound    = New("not found", "ERR no such key")
	WrongType   = New("key holds another type", "WRONGTYPE Operation against a key holding the wrong kind of value")
	Invalid     = New("invalid argument", "ERR syntax error")
	NotInteger  = New("value is not an integer", "ERR value is not an integer or out of range")
	NotFloat    = New("value is not a number", "ERR value is not a valid float")
	Overflow    = New("result would overflow", "ERR increment or decrement would overflow")
	TooLarge    = Case(Invalid, "too large", "ERR string exceeds maximum allowed size (proto-max-bulk-len)")
	KeyExists   = New("key exists", "BUSYKEY Target key name already exists.")
	StaleID     = Case(Invalid, "the ID is not after the stream's last", "ERR The ID specified in XADD is equal or smaller than the target stream top item")
	NoGroup     = New("no such consumer group", "NOGROUP No such key or consumer group")
	GroupExists = New("the consumer group exists", "BUSYGROUP Consumer Group name already exists")
	ReadOnly    = New("read-only", "READONLY You can't write against a read only replica.")
	Closed      = New("closed", "ERR the store is closed")
	TxDone      = New("transaction has ended", "ERR the transaction has ended")
	Locked      = New("directory is in use by another store", "ERR the directory is in use")
	Corrupt     = New("data is corrupt", "ERR stored data is corrupt")
	NewerFormat = New("data has a newer format", "ERR stored data has a newer format")
	LogFailed   = New("the log has failed", "MISCONF Errors writing to the log, so writes are refused")
	Lagged      = New("feed reader fell too far behind", "ERR the reader fell too far behind")
	OutOfMemory = New("memory limit reached", "OOM command not allowed when used memory > 'maxmemory'.")
)

// Cases that several packages return. One that a single command returns stands beside that command.
var (
	BadDB      = Case(Invalid, "database is not in 0..15", "ERR DB index is out of range")
	Undeclared = Case(Invalid, "UpdateKeys did not lock that key", "ERR the transaction did not lock that key")
	NotFinite  = Case(Overflow, "NaN or infinity", "ERR increment would produce NaN or Infinity")

	InfiniteIncrement = Case(Invalid, "the increment is infinite", "ERR BYFLOAT increment cannot be Infinity")

	BadBitOffset = Case(Invalid, "a bit offset is 0 to 2^32-1", "ERR bit offset is not an integer or out of range")
	BadBitField  = Case(Invalid, "a field has 1 to 63 bits, or 64 if signed", "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.")
	BadOverflow  = Case(Invalid, "no such Overflow", "ERR Invalid OVERFLOW type specified")
	NotStrings   = Case(WrongType, "LCS compares strings", "ERR The specified keys must contain string values")
)

package ember

import "github.com/ember/ember/internal/errs"

// Ember's errors. What a call returns may be a more specific case of one, so test with errors.Is.
var (
	// ErrNotFound means that the key, field, member or element is absent.
	ErrNotFound = errs.NotFound
	// ErrKeyExists means that a restore or an import would have overwritten something, and was not told to.
	ErrKeyExists = errs.KeyExists
	// ErrWrongType means that the key holds another type than the command works on.
	ErrWrongType = errs.WrongType
	// ErrInvalid means that an argument or option is out of range, or makes no sense.
	ErrInvalid = errs.Invalid
	// ErrTooLarge is the case of ErrInvalid in which a string would pass 512 MB, or a job one of the stated limits.
	ErrTooLarge = errs.TooLarge
	// ErrNotInteger means that a stored value had to be a 64-bit integer.
	ErrNotInteger = errs.NotInteger
	// ErrNotFloat means that a stored value had to be a number.
	ErrNotFloat = errs.NotFloat
	// ErrOverflow means that a sum would not fit, or would be NaN or an infinity.
	ErrOverflow = errs.Overflow
	// ErrStaleID is the case of ErrInvalid in which a new entry's ID is not after its stream's last.
	ErrStaleID = errs.StaleID
	// ErrNoGroup means that a stream has no consumer group of that name, or that there is no stream. See [NoGroupError].
	ErrNoGroup = errs.NoGroup
	// ErrGroupExists means that the stream already has a consumer group of that name.
	ErrGroupExists = errs.GroupExists
	// ErrReadOnly means that a write was tried on a replica or in a View.
	ErrReadOnly = errs.ReadOnly
	// ErrClosed means that the store, replica or feed is closed.
	ErrClosed = errs.Closed
	// ErrTxDone means that a Tx was used after its function returned.
	ErrTxDone = errs.TxDone
	// ErrLocked means that another store, in any process, has the directory open.
	ErrLocked = errs.Locked
	// ErrCorrupt means that stored data is damaged. The error says where.
	ErrCorrupt = errs.Corrupt
	// ErrNewerFormat means that a later version of Ember wrote the directory, or one of Redis or Valkey the RDB file.
	ErrNewerFormat = errs.NewerFormat
	// ErrLogFailed means that the disk has failed. The write that first got it
	// may or may not survive a restart; later writes are refused, and reads go on.
	ErrLogFailed = errs.LogFailed
	// ErrLagged means that a feed's reader fell more than its MaxBytes behind.
	ErrLagged = errs.Lagged
	// ErrOutOfMemory means that the write does not fit under the memory limit.
	ErrOutOfMemory = errs.OutOfMemory
)

// invalid returns a case of ErrInvalid, with a Go text and Redis's reply.
func invalid(text, reply string) error { return errs.Case(errs.Invalid, text, reply) }

package embertest

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"github.com/ember/ember/internal/serveropt"
)

// maxRecordBytes keeps a long test or a benchmark from filling memory with its record.
const maxRecordBytes = 64 << 20

// A Call is a command that the fake received.
type Call struct {
	Client int64    // the connection, as CLIENT ID gives it
	DB     int      // the database that it had selected
	Args   []string // the name in upper case, then the arguments; passwords are hidden
}

// String spells the call as it is typed into redis-cli.
func (c Call) String() string { return spell(c.Args) }

// Received returns the commands that clients have sent, in order of arrival, including
// those that failed or met a fault. Given names, such as "SET" or "CLIENT SETNAME", it returns
// only those. It fails the test if over 64 MB have arrived since [Fake.ClearReceived].
func (f *Fake) Received(names ...string) []Call {
	names = slices.Clone(names)
	for i, name := range names {
		names[i] = wireName(name)
	}
	f.record.mu.Lock()
	defer f.record.mu.Unlock()
	if f.record.overflowed {
		f.tb.Helper()
		f.tb.Fatalf("embertest: over %d MB of commands have arrived; call ClearReceived before the part that you check", maxRecordBytes>>20)
	}
	var calls []Call
	for log := f.record.log; len(log) > 0; {
		number := func() uint64 {
			n, size := binary.Uvarint(log)
			log = log[size:]
			return n
		}
		call := Call{Client: int64(number()), DB: int(number()), Args: make([]string, number())}
		for i := range call.Args {
			size := number()
			call.Args[i], log = string(log[:size]), log[size:]
		}
		if len(names) == 0 || isOneOf(call.Args, names...) {
			call.Args[0] = strings.ToUpper(call.Args[0])
			calls = append(calls, call)
		}
	}
	return calls
}

// ClearReceived forgets the commands received so far.
func (f *Fake) ClearReceived() {
	f.record.mu.Lock()
	defer f.record.mu.Unlock()
	f.record.log, f.record.overflowed = nil, false
}

// A record is packed, so that a test which never reads it pays next to nothing. Each call is
// its client, database and number of arguments, then each argument's length and bytes.
type record struct {
	mu         sync.Mutex
	log        []byte
	overflowed bool
}

func (r *record) add(c serveropt.Command) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.overflowed {
		return
	}
	if r.log == nil {
		r.log = make([]byte, 0, 1024)
	}
	for _, n := range [...]uint64{uint64(c.Client), uint64(c.DB), uint64(len(c.Args))} {
		r.log = binary.AppendUvarint(r.log, n)
	}
	for _, arg := range c.Args {
		if r.overflowed = len(r.log)+len(arg) > maxRecordBytes; r.overflowed {
			r.log = nil
			return
		}
		r.log = append(binary.AppendUvarint(r.log, uint64(len(arg))), arg...)
	}
}

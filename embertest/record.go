package embertest

import (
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
	if f.record.bytes > maxRecordBytes {
		f.tb.Helper()
		f.tb.Fatalf("embertest: over %d MB of commands have arrived; call ClearReceived before the part that you check", maxRecordBytes>>20)
	}
	var calls []Call
	for _, call := range f.record.calls {
		if len(names) == 0 || isOneOf(call.Args, names...) {
			call.Args = slices.Clone(call.Args)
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
	f.record.calls, f.record.bytes = nil, 0
}

type record struct {
	mu    sync.Mutex
	calls []Call
	bytes int64
}

func (r *record) add(c serveropt.Command) {
	const callBytes, argBytes = 40, 16
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bytes += callBytes
	for _, arg := range c.Args {
		r.bytes += argBytes + int64(len(arg))
	}
	if r.bytes > maxRecordBytes {
		r.calls = nil
		return
	}
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = strings.Clone(arg)
	}
	r.calls = append(r.calls, Call{Client: c.Client, DB: c.DB, Args: args})
}

package embertest

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ember/ember/internal/glob"
	"github.com/ember/ember/internal/serveropt"
)

// A Fault is something that goes wrong with chosen commands from clients. It never touches
// the typed API, nor the commands that a script runs. A command inside MULTI meets it as it
// is queued, so to lose the reply of a transaction, choose EXEC.
type Fault struct {
	// Command is a name such as "GET", "CLIENT" or "CLIENT SETNAME", in any case. If it is empty,
	// all commands match except those that set up a connection: HELLO, AUTH, SELECT and CLIENT.
	Command string
	// Key is a pattern, as KEYS takes, that one of the command's keys must match. It may be empty.
	Key string
	// After is how many matching calls go through before the fault begins.
	After int
	// Times is how many calls it then strikes; 0 means all, until it is removed.
	Times int
	// Effect is what happens to them.
	Effect Effect
}

// An Effect is what a [Fault] does: [Error], [Delay], [Drop] or [LoseReply].
type Effect struct {
	verdict *serveropt.Verdict
}

// Error answers with an error, and does not run the command. The text starts with the
// error's code, as in "ERR injected" or "LOADING Redis is loading the dataset in memory".
func Error(text string) Effect {
	if text = strings.TrimPrefix(text, "-"); text == "" {
		text = "ERR injected fault"
	}
	return Effect{&serveropt.Verdict{Error: text}}
}

// Delay holds a command up for d before it runs. That is time as the client's own timeouts
// count it, so the fake's clock has no bearing on it.
func Delay(d time.Duration) Effect {
	return Effect{&serveropt.Verdict{Wait: func(ctx context.Context) {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}}}
}

// Drop closes the connection, and does not run the command.
func Drop() Effect { return Effect{&serveropt.Verdict{Drop: true}} }

// LoseReply runs the command, then closes the connection without a reply: the case in
// which a client that retries applies a write twice.
func LoseReply() Effect { return Effect{&serveropt.Verdict{LoseReply: true}} }

// An Injection is a fault that is in force.
type Injection struct {
	fault   Fault
	faults  *faults
	matched int
	struck  int
}

// Inject puts a fault in force. A call is offered to the faults in the order of their
// injection, until one strikes.
func (f *Fake) Inject(fault Fault) *Injection {
	if fault.Effect.verdict == nil || fault.After < 0 || fault.Times < 0 {
		f.tb.Helper()
		f.tb.Fatalf("embertest: a Fault needs an Effect, and After and Times of 0 or more")
	}
	fault.Command = wireName(fault.Command)
	in := &Injection{fault: fault, faults: &f.faults}
	f.faults.mu.Lock()
	defer f.faults.mu.Unlock()
	f.faults.list = append(f.faults.list, in)
	return in
}

// Struck returns how many calls the fault has struck. A test should check that it is not 0.
func (in *Injection) Struck() int {
	in.faults.mu.Lock()
	defer in.faults.mu.Unlock()
	return in.struck
}

// Remove ends the fault.
func (in *Injection) Remove() {
	in.faults.mu.Lock()
	defer in.faults.mu.Unlock()
	in.faults.list = slices.DeleteFunc(in.faults.list, func(other *Injection) bool { return other == in })
}

type faults struct {
	mu   sync.Mutex
	list []*Injection
}

func (fs *faults) verdict(c serveropt.Command) serveropt.Verdict {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, in := range fs.list {
		if !in.fault.matches(c) || in.fault.Times > 0 && in.struck == in.fault.Times {
			continue
		}
		if in.matched++; in.matched > in.fault.After {
			in.struck++
			return *in.fault.Effect.verdict
		}
	}
	return serveropt.Verdict{}
}

func (f *Fault) matches(c serveropt.Command) bool {
	if f.Key != "" && !slices.ContainsFunc(c.KeysOf(c.Args), func(key string) bool { return glob.Match(f.Key, key) }) {
		return false
	}
	if f.Command == "" {
		return !isOneOf(c.Args, "hello", "auth", "select", "client")
	}
	return isOneOf(c.Args, f.Command)
}

// wireName turns "CLIENT  SetName" into "client|setname".
func wireName(name string) string { return strings.Join(strings.Fields(strings.ToLower(name)), "|") }

// isOneOf reports whether a request has one of the wire names, each that of a command or of a subcommand.
func isOneOf(args []string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		name, sub, hasSub := strings.Cut(name, "|")
		return strings.EqualFold(args[0], name) && (!hasSub || len(args) > 1 && strings.EqualFold(args[1], sub))
	})
}

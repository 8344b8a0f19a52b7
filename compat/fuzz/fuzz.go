package fuzz

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"

	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/resp"
)

// AllEvents is every class of key event that a write can cause.
const AllEvents = "KEAnoc"

const stepsPerRound = 800

// Options says what to compare, and for how long.
type Options struct {
	Reference, Subject Target

	Groups    []string // names of grammar files; none means all
	Seed      uint64   // of the first round; each later round takes the next
	Commands  int      // how many to send, at least
	Findings  int      // stop after this many rounds that differ
	Events    string   // the notify-keyspace-events under which to compare; "" compares none
	Encodings bool     // compare the OBJECT ENCODING of every key
}

// A Report is the outcome of a run.
type Report struct {
	Commands  int      // how many were drawn
	Findings  []string // each a short case in the form of a transcript, and how the servers differ on it
	Unreached []string // the groups' commands and options that the reference never accepted
}

// Run compares the two servers. Rounds take turns at both protocols, and at default and tiny packing thresholds.
func Run(o Options) (report Report, err error) {
	// The heap is tiny and nearly all garbage, so at its usual pace the collector would take half of the time.
	defer debug.SetGCPercent(debug.SetGCPercent(2000))
	common, grammars, err := loadGrammars(o.Groups)
	if err != nil {
		return report, err
	}
	docs, err := Ask(o.Reference, probe.Command{"COMMAND", "DOCS"})
	if err != nil {
		return report, err
	}
	known, err := Ask(o.Subject, probe.Command{"COMMAND", "LIST"})
	if err != nil {
		return report, err
	}
	reached := newCoverage(docs, grammars)
	g := newGenerator(common, grammars, probe.Texts(known))

	for seed := o.Seed; report.Commands < o.Commands && len(report.Findings) < max(1, o.Findings); seed++ {
		r := round{protocol: 2 + int(seed%2), tiny: seed%4 >= 2, steps: g.steps(rand.New(rand.NewPCG(seed, 0)), stepsPerRound)}
		for _, s := range r.steps {
			report.Commands += len(s.commands)
		}
		err := o.play(r, reached.observe)
		if m, differs := errors.AsType[*mismatch](err); differs {
			r, m = o.shrink(r, m)
			report.Findings = append(report.Findings, finding(seed, r, m))
		} else if err != nil {
			return report, fmt.Errorf("seed %d: %w", seed, err)
		}
	}
	report.Unreached = reached.unreached()
	return report, nil
}

// Ask returns the reply of a fresh server to one command.
func Ask(target Target, command probe.Command) (resp.Value, error) {
	server, err := target.Fresh()
	if err != nil {
		return resp.Value{}, err
	}
	conn, err := probe.Dial(server, 2)
	if err != nil {
		return resp.Value{}, err
	}
	defer conn.Close()
	replies, err := conn.Must(command)
	if err != nil {
		return resp.Value{}, err
	}
	return replies[0], nil
}

func finding(seed uint64, r round, m *mismatch) string {
	var b strings.Builder
	fmt.Fprintf(&b, "## seed %d, RESP%d\n", seed, r.protocol)
	for _, s := range append([]step{{commands: r.settings()}}, r.steps...) {
		if s.advance > 0 {
			fmt.Fprintln(&b, "advance", s.advance)
		}
		for _, c := range s.sent() {
			fmt.Fprintln(&b, c)
		}
	}
	return b.String() + "They differ in " + m.Error()
}

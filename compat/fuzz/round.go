package fuzz

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/resp"
)

// A round is a series of steps that starts on empty servers.
type round struct {
	protocol int
	tiny     bool
	steps    []step
}

func (r round) settings() []probe.Command {
	if !r.tiny {
		return nil
	}
	return []probe.Command{probe.TinyThresholds(), {"CONFIG", "SET", "hll-sparse-max-bytes", "40", "stream-node-max-entries", "3"}}
}

// A mismatch is the first thing in which the sides of a round differ.
type mismatch struct {
	what      string
	want, got string
}

func (m *mismatch) Error() string {
	return fmt.Sprintf("%s\n\twant %.2000s\n\tgot  %.2000s", m.what, m.want, m.got)
}

// A match is a round in play.
type match struct {
	Options
	reference, subject *side
	pending            []probe.Command
	elapsed            time.Duration
}

// play returns a *mismatch if the sides differ, and another error if the comparison itself failed.
func (o Options) play(r round, observe func(probe.Command, resp.Value)) (err error) {
	m := match{Options: o}
	m.reference, err = openSide(o.Reference, r, o.Events, observe)
	defer m.reference.close()
	if err != nil {
		return fmt.Errorf("setting up the reference: %w", err)
	}
	m.subject, err = openSide(o.Subject, r, o.Events, unobserved)
	defer m.subject.close()
	if err != nil {
		return fmt.Errorf("setting up the subject: %w", err)
	}
	defer func() {
		if _, differs := errors.AsType[*mismatch](err); differs && m.reference.strayed {
			err = nil
		}
	}()
	for _, s := range r.steps {
		if err := m.step(s); err != nil {
			return err
		}
	}
	if err := m.compareState(); err != nil {
		return err
	}
	return m.compareCopies()
}

func unobserved(probe.Command, resp.Value) {}

// compare asks both sides the same question. A subject that fails to answer differs too.
func (m *match) compare(what func() string, ask func(*side) ([]string, error)) error {
	want, err := ask(m.reference)
	if err != nil {
		return fmt.Errorf("the reference failed over %s: %w", what(), err)
	}
	got, err := ask(m.subject)
	if err != nil {
		got = []string{"failure: " + err.Error()}
	}
	return differ(what, want, got)
}

func differ(what func() string, want, got []string) error {
	if slices.Equal(want, got) {
		return nil
	}
	for len(want) > 0 && len(got) > 0 && want[0] == got[0] {
		want, got = want[1:], got[1:]
	}
	for len(want) > 0 && len(got) > 0 && want[len(want)-1] == got[len(got)-1] {
		want, got = want[:len(want)-1], got[:len(got)-1]
	}
	return &mismatch{what: what(), want: strings.Join(want, "\n\t     "), got: strings.Join(got, "\n\t     ")}
}

func named(what string) func() string { return func() string { return what } }

func (m *match) step(s step) error {
	switch {
	case s.advance > 0:
		if err := m.compareState(); err != nil {
			return err
		}
		jump := m.clearOfDeadlines(s.advance)
		m.elapsed += jump
		return m.compare(named("the jump of the clock"), func(side *side) ([]string, error) {
			return nil, side.advance(jump)
		})
	case s.has(subscribes):
		if err := m.flush(); err != nil {
			return err
		}
		return m.compare(named("the replies and pushes"), func(side *side) ([]string, error) {
			if err := side.client.Send(s.sent()...); err != nil {
				return nil, err
			}
			return side.receiveToReset(s.sent())
		})
	}
	m.pending = append(m.pending, s.sent()...)
	if last := s.commands[len(s.commands)-1]; pops(last) {
		return m.realign(last)
	}
	return nil
}

// clearOfDeadlines lengthens a jump that would end on a deadline. In that one
// millisecond Ember has expired the key or field, and Redis has not.
func (m *match) clearOfDeadlines(jump time.Duration) time.Duration {
	for ; ; jump += time.Millisecond {
		end := probe.Epoch*1000 + (m.elapsed + jump).Milliseconds()
		if !slices.ContainsFunc(m.reference.keys, func(k probe.Key) bool {
			return k.Deadline == end || slices.Contains(k.FieldDeadlines, end)
		}) {
			return jump
		}
	}
}

// flush sends the pending commands to both sides at once, and compares the replies.
func (m *match) flush() error {
	commands := m.pending
	m.pending = nil
	err := m.compare(named("the sending of commands"), func(s *side) ([]string, error) { return nil, s.client.Send(commands...) })
	for i := 0; i < len(commands) && err == nil; i++ {
		err = m.compare(func() string { return "the reply to " + commands[i].String() }, func(s *side) ([]string, error) {
			reply, err := s.receive(commands[i])
			return []string{reply}, err
		})
	}
	return err
}

// realign follows an SPOP. Each side puts back what it popped, which shows that those were
// members and were gone; then both remove what the reference popped.
func (m *match) realign(spop probe.Command) error {
	m.reference.popped, m.subject.popped = nil, nil
	if err := m.flush(); err != nil || slices.Equal(m.reference.popped, m.subject.popped) {
		return err
	}
	return m.compare(named("the putting back of what SPOP took"), func(s *side) ([]string, error) {
		replies, err := s.client.Must(
			append(probe.Command{"SADD", spop[1]}, s.popped...),
			append(probe.Command{"SREM", spop[1]}, m.reference.popped...),
		)
		return []string{fmt.Sprint(replies)}, err
	})
}

func (m *match) compareState() error {
	if err := m.flush(); err != nil {
		return err
	}
	err := m.compare(named("the contents"), func(s *side) (_ []string, err error) {
		s.keys, err = s.inspector.Contents()
		return probe.Describe(s.keys, m.Encodings), err
	})
	if err != nil {
		return err
	}
	return m.compare(named("the key events"), (*side).events)
}

// compareCopies holds the subject's replicas and reopened stores to the reference's contents.
func (m *match) compareCopies() error {
	copier, ok := m.subject.server.(Copier)
	if !ok {
		return nil
	}
	copies, err := copier.Copies()
	if err != nil {
		return &mismatch{what: "the copies", got: "failure: " + err.Error()}
	}
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		if err := differ(named("the contents "+name), probe.Describe(m.reference.keys, false), probe.Describe(copies[name], false)); err != nil {
			return err
		}
	}
	return nil
}

package engine

import (
	"iter"
	"strconv"
	"strings"

	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/event"
)

// A Command is a Redis command and the database to run it in.
type Command struct {
	DB   int
	Args []string
}

// A speller gathers the commands that have the same result as some effects.
type speller struct {
	*effect.Reader
	commands []Command
	joinable bool // the last command came from join
	joined   int  // the bytes of its arguments
}

// Spell returns commands that do to a Redis server what a payload did. Their strings are views of the payload.
func Spell(payload []byte) ([]Command, error) {
	r := effect.NewReader(payload)
	s := speller{Reader: &r}
	for r.Next() {
		switch r.Code.Family() {
		case effect.Keyspace:
			s.spellKeyspace()
		case effect.Strings:
			s.spellString()

		case effect.Lists:
			s.spellList()

		case effect.Sets:
			s.spellSet()

		case effect.Hashes:
			s.spellHash()

		case effect.SortedSets:
			s.spellZSet()

		case effect.Streams:
			s.spellStream()

		case effect.Libraries:
			s.spellLibrary()
		}
	}
	return s.commands, r.Err()
}

// add appends a command.
func (s *speller) add(args ...string) {
	s.commands, s.joinable = append(s.commands, Command{DB: s.DB, Args: args}), false
}

// A command stops growing at these sizes, since a server limits what one request may take.
const (
	joinWords = 1 << 10
	joinBytes = 1 << 20
)

// join appends "name key args...", or only the arguments if the last command has that name and key.
func (s *speller) join(name string, args ...string) {
	size := 0
	for _, arg := range args {
		size += len(arg)
	}
	if s.joinable && s.joined < joinBytes {
		if last := &s.commands[len(s.commands)-1]; last.DB == s.DB && last.Args[0] == name && last.Args[1] == s.Key &&
			len(last.Args) < joinWords {
			last.Args, s.joined = append(last.Args, args...), s.joined+size
			return
		}
	}
	s.add(append(append(make([]string, 0, 2+len(args)), name, s.Key), args...)...)
	s.joinable, s.joined = true, size
}

func itoa(n int64) string { return strconv.FormatInt(n, 10) }

func (s *speller) spellKeyspace() {
	n := s.Int[0]
	switch s.Code {
	case effect.Delete:
		s.add("DEL", s.Key)
	case effect.Deadline:
		if n == 0 {
			s.add("PERSIST", s.Key)
		} else {
			s.add("PEXPIREAT", s.Key, itoa(n))
		}
	case effect.MoveTo:
		if n == int64(s.DB) {
			s.add("RENAME", s.Key, s.Str[0])
		} else {
			s.add("MOVE", s.Key, itoa(n))
		}
	case effect.CopyTo:
		s.add("COPY", s.Key, s.Str[0], "DB", itoa(n), "REPLACE")
	case effect.Flush:
		s.add("FLUSHDB")
	case effect.Swap:
		s.add("SWAPDB", itoa(int64(s.DB)), itoa(n))
	}
}

// Events yields the events in a payload that an engine wrote. Their keys are copies.
func Events(payload []byte) iter.Seq[event.Event] {
	return func(yield func(event.Event) bool) {
		for r := effect.NewReader(payload); r.Next(); {
			if r.Code == effect.Event && !yield(eventAt(&r, event.Op(r.Int[0]))) {
				return
			}
		}
	}
}

// Restored yields the event Restore for each key in a payload of Dump, which has no events of its own.
func Restored(payload []byte) iter.Seq[event.Event] {
	return func(yield func(event.Event) bool) {
		var last event.Event
		for r := effect.NewReader(payload); r.Next(); {
			if r.Code.Family() == effect.Libraries || last.Op == event.Restore && int(last.DB) == r.DB && last.Key == r.Key {
				continue
			}
			if last = eventAt(&r, event.Restore); !yield(last) {
				return
			}
		}
	}
}

func eventAt(r *effect.Reader, op event.Op) event.Event {
	return event.Event{Key: strings.Clone(r.Key), DB: uint8(r.DB), Op: op}
}

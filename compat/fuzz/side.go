package fuzz

import (
	"errors"
	"fmt"
	"time"

	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/resp"
)

// A side is one of the two servers, for the length of a round.
type side struct {
	server    probe.Server
	protocol  int
	client    *probe.Conn // sends the steps
	inspector *probe.Conn // reads the contents
	listener  *probe.Conn // hears the key events; nil if they are not compared
	session   probe.Session
	rule      probe.Rule
	popped    []string // by the latest SPOP
	strayed   bool     // a command was halfDone
	keys      []probe.Key
}

func openSide(target Target, r round, events string, observe func(probe.Command, resp.Value)) (s *side, err error) {
	s = &side{protocol: r.protocol}
	s.rule = func(c probe.Command, reply resp.Value) resp.Value {
		observe(c, reply)
		s.strayed = s.strayed || halfDone(c, reply)
		if pops(c) {
			if s.popped = probe.Texts(reply); reply.Kind == resp.Bulk && !reply.Nil {
				s.popped = []string{reply.Str}
			}
		}
		return canonical(c, reply)
	}
	if s.server, err = target.Fresh(); err != nil {
		return s, err
	}
	if s.client, err = probe.Dial(s.server, r.protocol); err != nil {
		return s, err
	}
	if s.inspector, err = probe.Dial(s.server, 2); err != nil {
		return s, err
	}
	if _, err = s.inspector.Must(r.settings()...); err != nil || events == "" {
		return s, err
	}
	if _, err = s.inspector.Must(probe.Command{"CONFIG", "SET", "notify-keyspace-events", events}); err != nil {
		return s, err
	}
	if s.listener, err = probe.Dial(s.server, 2); err != nil {
		return s, err
	}
	_, err = s.listener.Must(probe.Command{"PSUBSCRIBE", "__key*"})
	return s, err
}

func (s *side) close() {
	for _, c := range []*probe.Conn{s.client, s.inspector, s.listener} {
		if c != nil {
			c.Close()
		}
	}
}

// receive reads the reply to c, in canonical form.
func (s *side) receive(c probe.Command) (string, error) {
	r, err := s.client.Receive()
	if err != nil {
		return "", err
	}
	return s.session.Apply(s.rule, c, r).String(), nil
}

// receiveToReset reads replies and pushes, however many, up to that of RESET.
func (s *side) receiveToReset(commands []probe.Command) (lines []string, err error) {
	for {
		r, err := s.client.Receive()
		if err != nil {
			return nil, err
		}
		if r.Kind == resp.Status && r.Str == "RESET" {
			break
		}
		if r.Kind != resp.Push {
			r = canonical(commands[len(commands)-2], r)
		}
		lines = append(lines, r.String())
	}
	for _, c := range commands {
		s.rule(c, resp.Value{})
	}
	_, err = s.client.Must(probe.Command{"HELLO", fmt.Sprint(s.protocol)})
	return lines, err
}

// events returns the key events since the last call.
func (s *side) events() (events []string, err error) {
	if s.listener == nil {
		return nil, nil
	}
	if err := s.listener.Send(probe.Command{"PING"}); err != nil {
		return nil, err
	}
	for {
		r, err := s.listener.Receive()
		if err != nil || len(r.Elems) != 4 {
			return events, err
		}
		events = append(events, r.Elems[2].Str+" "+r.Elems[3].Str)
	}
}

// advance moves the clock, then touches each key and field. When a server reclaims what has
// expired is its own business; after this both have, and the events of it are dropped.
func (s *side) advance(d time.Duration) error {
	if err := s.server.Advance(d); err != nil {
		return err
	}
	err := s.inspector.AskAbout(s.keys, func(k probe.Key) []probe.Command {
		commands := []probe.Command{{"EXISTS", k.Name}}
		for _, field := range k.Fields {
			commands = append(commands, probe.Command{"HEXISTS", k.Name, field})
		}
		return commands
	}, func(*probe.Key, []resp.Value) {})
	_, eventsErr := s.events()
	return errors.Join(err, eventsErr)
}

package server

import (
	"strings"
	"time"

	"github.com/ember/ember/internal/engine"
)

// These bound the error statistics, since scripts and faults can invent codes.
const (
	maxErrorCodes = 128
	maxErrorCode  = 30 // bytes; as in Redis, a longer first word is no code, and nor is the only one
)

// stats are the figures that INFO reports and CONFIG RESETSTAT clears.
type stats struct {
	connections, refused, slowReaders int64
	served, received, sent            int64
	errorReplies                      int64
	denied                            [len(denialReasons)]int64

	syncs    syncCounts
	baseline engine.Stats // the store's counts at the last reset
	commands []tally
	places   map[*command]int  // in commands, once that is too long to search
	errors   map[string]*int64 // by code
}

// A tally counts the uses of one command.
type tally struct {
	cmd                     *command
	calls, rejected, failed int64
	time                    time.Duration
}

// fewCommands is more than most programs use.
const fewCommands = 32

// total returns the server's count for cmd.
func (s *stats) total(cmd *command) *tally {
	for i := range min(len(s.commands), fewCommands) {
		if s.commands[i].cmd == cmd {
			return &s.commands[i]
		}
	}
	i, known := s.places[cmd]
	if !known {
		switch i = len(s.commands); i {
		case 0:
			s.commands = make([]tally, 0, fewCommands)
		case fewCommands:
			s.places = make(map[*command]int)
		}
		if s.commands = append(s.commands, tally{cmd: cmd}); s.places != nil {
			s.places[cmd] = i
		}
	}
	return &s.commands[i]
}

// tally returns the client's own count for cmd. Clients count alone and add up once for each pipeline, so that a
// command writes to no memory that another core uses.
func (c *client) tally(cmd *command) *tally {
	for i := range c.tallies {
		if c.tallies[i].cmd == cmd {
			return &c.tallies[i]
		}
	}
	c.tallies = append(c.tallies, tally{cmd: cmd})
	return &c.tallies[len(c.tallies)-1]
}

// settle adds the client's counts to the server's, and shows its state to other clients.
func (c *client) settle() {
	c.state.unparsed, c.state.parserSize, c.state.replySize = c.parser.Buffered(), c.parser.Cap(), cap(c.call.reply.Buf)
	c.state.sent += c.sent.Swap(0)

	s := c.server
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range c.tallies {
		total := s.stats.total(t.cmd)
		total.calls += t.calls
		total.rejected += t.rejected
		total.failed += t.failed
		total.time += t.time
		c.state.served += t.calls
	}
	c.tallies = c.tallies[:0]
	s.stats.served += c.state.served - c.shown.served
	s.stats.received += c.state.received - c.shown.received
	s.stats.sent += c.state.sent - c.shown.sent
	c.shown = c.state
}

func (s *Server) countError(text string) {
	code, _, found := strings.Cut(text[:min(len(text), maxErrorCode+1)], " ")
	if !found {
		code = "ERR"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.errorReplies++
	if count := s.stats.errors[code]; count != nil {
		*count++
	} else if len(s.stats.errors) < maxErrorCodes {
		if s.stats.errors == nil {
			s.stats.errors = make(map[string]*int64)
		}
		s.stats.errors[strings.Clone(code)] = new(int64(1))
	}
}

package server

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/ember/ember/internal/acl"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/resp"
)

// An applier runs a primary's stream through the ordinary handlers, as a client that is past every check and
// gets no replies.
type applier struct {
	*client
	link      *Link
	place     *bookmark
	ackWanted bool
}

// apply runs the stream until the connection ends or a command fails. It signals on asked for an acknowledgement.
func (l *Link) apply(u *uplink, asked chan<- struct{}) (err error) {
	s := l.server
	c := newClient(s, u.conn, s.newID())
	c.state.user, c.state.isPrimary, c.session.Term = &user{name: "(superuser)"}, true, l.term // whom no ACL command reaches
	c.state.user.rules.Store(&acl.User{Unrestricted: true})
	c.bind()
	c.call.selectDB(l.place.db)
	if !s.enrol(c) {
		return net.ErrClosed
	}
	defer func() {
		if err == nil { // run never returns that, so close has recovered
			err = stopped(errors.New("a command panicked"))
		}
	}()
	defer c.close()
	a := applier{client: c, link: l, place: &l.place, ackWanted: true}
	return a.run(u, asked)
}

// enrol lists a client that has no goroutine of the server's, unless that has closed.
func (s *Server) enrol(c *client) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		c.shown, s.clients[c.id] = c.state, c
	}
	return !s.closed
}

func (a *applier) run(u *uplink, asked chan<- struct{}) error {
	start := a.place.offset
	for {
		requests, err := a.parser.Next(readAhead)
		if err != nil {
			return stopped(err)
		}
		ahead := a.prefetch(requests)
		for _, args := range requests {
			ahead.Step()
			if err := a.take(args); err != nil {
				return stopped(err)
			}
		}
		if requests != nil {
			continue
		}

		// A transaction that has begun to arrive is a part of the bookmark, so the stream can be resumed inside it.
		a.place.offset, a.place.db = start+a.state.received-int64(a.parser.Buffered()), a.state.db
		a.link.update(func(status *LinkStatus) { status.Offset, status.LastHeard = a.place.offset, time.Now() })
		a.settle()
		if a.ackWanted {
			a.ackWanted = false
			select {
			case asked <- struct{}{}:
			default:
			}
		}

		n, err := a.parser.Fill(u.in)
		if errors.As(err, new(resp.ProtocolError)) {
			return stopped(err)
		} else if err != nil {
			return fmt.Errorf("reading the stream: %w", err)
		}
		a.state.received += int64(n)
		a.state.lastActive = a.server.uptime()
	}
}

// take runs or queues one request.
func (a *applier) take(args []string) error {
	cmd, err := a.find(args)
	if cmd == nil {
		return cannotApply(args, "Ember has no such command")
	} else if err != nil {
		return cannotApply(args, replyText(err))
	}
	a.state.lastCommand = cmd
	switch p := a.place; {
	case cmd.name == "ping":
	case cmd.name == "replconf":
		a.ackWanted = true
	case cmd.name == "multi" && !p.inMulti:
		p.inMulti = true
	case cmd.name == "exec" && p.inMulti:
		queue := p.queue
		p.inMulti, p.queue = false, nil
		return a.executeAll(queue)
	case !cmd.isReplicated():
		return cannotApply(args, "that is not for a primary to send")
	case p.inMulti:
		p.queue = append(p.queue, queuedCommand{cmd, cloneWords(args)})
	case cmd.flags&flagBlocking != 0: // which in a transaction it does not do
		return a.executeAll([]queuedCommand{{cmd, args}})
	default:
		return a.execute(cmd, args)
	}
	return nil
}

// isReplicated reports whether a primary has reason to send cmd. The right to write is all that following gives it.
func (cmd *command) isReplicated() bool {
	if cmd.name == "select" || cmd.name == "script|load" || cmd.name == "script|flush" { // Redis 6 sends the last two
		return true
	}
	return cmd.flags&(flagWrite|flagMayReplicate) != 0 && cmd.flags&flagAdmin == 0 && cmd.name != "migrate" &&
		!strings.HasPrefix(cmd.name, "eval") && !strings.HasPrefix(cmd.name, "fcall")
}

func (a *applier) execute(cmd *command, args []string) error {
	r := &a.call.reply
	r.Buf = reused(r.Buf)
	if a.call.run(cmd, args); len(r.Buf) > 0 && r.Buf[0] == byte(resp.Error) {
		return cannotApply(args, strings.TrimSpace(string(r.Buf[1:])))
	}
	return nil
}

// executeAll makes one commit of commands, or none if one of them fails.
func (a *applier) executeAll(queue []queuedCommand) error {
	c := &a.call
	defer c.relayHeld()
	defer c.enter(c.session)
	return c.scope().Transact(engine.TxOptions{Undo: true}, func(scope engine.Scope) (err error) {
		c.enter(scope.Session())
		for i := 0; i < len(queue) && err == nil; i++ {
			err = a.execute(queue[i].cmd, queue[i].args)
		}
		return err
	})
}

// cannotApply names a request by its first two words, which leave out any value.
func cannotApply(args []string, why string) error {
	words := []string{echo(args[0], maxEcho)}
	if len(args) > 1 {
		words = append(words, echo(args[1], maxEcho))
	}
	return fmt.Errorf("cannot apply %s: %s", resp.Join(words...), why)
}

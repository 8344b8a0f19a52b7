package transcript

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/ember/ember/internal/probe"
)

// A Mode is a way to play a case.
type Mode struct {
	Protocol int  // 2 or 3
	Tiny     bool // with tiny packing thresholds
}

// Check plays c on an empty server, and returns an error that names each reply which is not the recorded one.
func (c Case) Check(server probe.Server, mode Mode) error {
	mode.Tiny = mode.Tiny && !strings.HasSuffix(c.Name, "(default thresholds)")
	replies, err := c.play(server, mode)
	failures := []error{err}
	for i, got := range replies {
		s := c.steps[i]
		if mode.Tiny && s.showsPacking() {
			continue
		}
		if want := s.want[mode.Protocol-2]; got != want {
			failures = append(failures, fmt.Errorf("line %d: %s\n\twant %s\n\tgot  %s", s.line, s.text, want, got))
		}
	}
	return errors.Join(failures...)
}

func (s step) showsPacking() bool {
	return s.arrow == ordered || len(s.command) > 1 && s.command.Name() == "OBJECT" && strings.EqualFold(s.command[1], "ENCODING")
}

// play returns the reply of each step, as far as it got.
func (c Case) play(server probe.Server, mode Mode) ([]string, error) {
	p := player{server: server, protocol: mode.Protocol, clients: map[string]*client{}}
	defer p.close()
	if mode.Tiny {
		if _, err := p.control(probe.TinyThresholds()); err != nil {
			return nil, err
		}
	}
	var replies []string
	for _, s := range c.steps {
		reply, err := p.play(s)
		if err != nil {
			return replies, fmt.Errorf("line %d: %s: %w", s.line, s.text, err)
		}
		replies = append(replies, reply)
	}
	return replies, nil
}

type player struct {
	server   probe.Server
	protocol int
	clients  map[string]*client
}

type client struct {
	*probe.Conn
	session probe.Session
}

func (p *player) client(name string) (*client, error) {
	if p.clients[name] == nil {
		conn, err := probe.Dial(p.server, p.protocol)
		if err != nil {
			return nil, err
		}
		p.clients[name] = &client{Conn: conn}
	}
	return p.clients[name], nil
}

func (p *player) close() {
	for _, c := range p.clients {
		c.Close()
	}
}

// control runs a command on a connection that no step uses.
func (p *player) control(command probe.Command) (string, error) {
	c, err := p.client("control")
	if err != nil {
		return "", err
	}
	replies, err := c.Must(command)
	if err != nil {
		return "", err
	}
	return replies[0].Str, nil
}

func (p *player) play(s step) (string, error) {
	if s.advance > 0 {
		return "", p.server.Advance(s.advance)
	}
	c, err := p.client(s.conn)
	if err != nil {
		return "", err
	}
	if s.arrow == "" {
		return "", p.block(c, s.command)
	}
	if s.command != nil {
		if err := c.Send(s.command); err != nil {
			return "", err
		}
	}
	reply, err := c.Receive()
	switch {
	case errors.Is(err, io.EOF):
		return "(closed)", nil
	case err != nil:
		return "", err
	case s.arrow == shape:
		reply = probe.Shape(s.command, reply)
	case s.arrow == sorted && s.command != nil:
		reply = c.session.Apply(probe.Sorted, s.command, reply)
	}
	// Some error texts end in a space, which an editor would strip from the file.
	if text, ok := strings.CutSuffix(reply.String(), " "); ok {
		return text + `\x20`, nil
	}
	return reply.String(), nil
}

var blockedPattern = regexp.MustCompile(`\nblocked_clients:\d+`)

// block sends a command and waits until the server counts its client as blocked.
func (p *player) block(c *client, command probe.Command) error {
	blocked := func() (string, error) {
		info, err := p.control(probe.Command{"INFO", "clients"})
		return blockedPattern.FindString(info), err
	}
	before, err := blocked()
	if err != nil {
		return err
	}
	if err := c.Send(command); err != nil {
		return err
	}
	for start := time.Now(); time.Since(start) < 5*time.Second; time.Sleep(100 * time.Microsecond) {
		if now, err := blocked(); err != nil || now != before {
			return err
		}
	}
	return errors.New("the command did not block")
}

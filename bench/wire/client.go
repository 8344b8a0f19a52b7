// Package wire starts servers, and has a client that costs little beside them.
package wire

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/internal/resp"
)

// A Pipeline is commands that are ready to send.
type Pipeline struct {
	bytes    []byte
	commands int
}

// Add appends a command.
func (p *Pipeline) Add(args ...string) {
	p.bytes = resp.AppendCommand(p.bytes, args...)
	p.commands++
}

// Reset empties p and keeps its buffer.
func (p *Pipeline) Reset() { p.bytes, p.commands = p.bytes[:0], 0 }

// A Client speaks RESP2. Its failures go to [measure.Check].
type Client struct {
	conn    net.Conn
	in      *bufio.Reader
	replies *resp.Reader
}

// NewClient takes conn over.
func NewClient(conn net.Conn) *Client {
	in := bufio.NewReaderSize(conn, 256<<10)
	return &Client{conn: conn, in: in, replies: resp.NewReader(in)}
}

// Close closes the connection.
func (c *Client) Close() error { return c.conn.Close() }

// Do sends one command and returns its reply, which must be no error.
func (c *Client) Do(args ...string) resp.Value {
	measure.Must(c.conn.Write(resp.AppendCommand(nil, args...)))
	reply := measure.Must(c.replies.Read())
	if reply.Kind == resp.Error {
		measure.Check(fmt.Errorf("%s: %s", args[0], reply.Str))
	}
	return reply
}

// Run sends p and skips its replies, none of which may be an error. It returns how many said
// that nothing was found or done: a null, a zero or an empty array.
func (c *Client) Run(p *Pipeline) (idle int) {
	if p.commands == 0 {
		return 0
	}
	sent := make(chan error, 1)
	go func() {
		_, err := c.conn.Write(p.bytes)
		sent <- err
	}()
	var refusal error
	for range p.commands {
		if c.skip(&refusal) {
			idle++
		}
	}
	measure.Check(errors.Join(<-sent, refusal))
	return idle
}

// skip reads one reply without keeping it, as building a million values would take longer than the server did.
func (c *Client) skip(refusal *error) (idle bool) {
	line := measure.Must(c.in.ReadSlice('\n'))
	kind, text := resp.Kind(line[0]), line[1:len(line)-2]
	switch kind {
	case resp.Error:
		*refusal = errors.New(string(text))
	case resp.Int:
		return string(text) == "0"
	case resp.Bulk, resp.Array:
		n := measure.Must(strconv.Atoi(string(text)))
		if kind == resp.Array {
			idle = true
			for range n {
				idle = c.skip(refusal) && idle
			}
			return idle
		}
		if n >= 0 {
			measure.Must(c.in.Discard(n + 2))
		}
		return n < 0
	}
	return false
}

// Info returns the fields of one section of INFO.
func (c *Client) Info(section string) Info {
	info := Info{}
	for line := range strings.Lines(c.Do("INFO", section).Str) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			info[name] = value
		}
	}
	return info
}

// Info is the fields of an INFO reply.
type Info map[string]string

// Number returns a field that must be a number.
func (i Info) Number(name string) float64 { return measure.Must(strconv.ParseFloat(i[name], 64)) }

// Part returns a number inside a field, such as calls in "cmdstat_get:calls=2,usec=3".
func (i Info) Part(name, part string) float64 {
	_, rest, _ := strings.Cut(","+i[name], ","+part+"=")
	value, _, _ := strings.Cut(rest, ",")
	return measure.Must(strconv.ParseFloat(value, 64))
}

package probe

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/ember/ember/internal/resp"
)

// patience is how long a server may take over an exchange before it counts as hung.
const patience = 10 * time.Second

// A Command is a command's name and arguments.
type Command []string

// Name returns the command's name in upper case.
func (c Command) Name() string { return strings.ToUpper(c[0]) }

// String spells c as it is typed into redis-cli.
func (c Command) String() string { return resp.Join(c...) }

// A Server is one of the servers under comparison. Its clock stands still, at Epoch
// to begin with, so that replies which depend on the time can be compared exactly.
type Server interface {
	// Dial opens a connection.
	Dial() (net.Conn, error)
	// Advance moves the clock on by a whole number of milliseconds.
	Advance(d time.Duration) error
}

// Epoch is the Unix time, in seconds, at which every comparison starts.
const Epoch = 2_000_000_000

// A Conn is a client's connection.
type Conn struct {
	conn net.Conn
	in   *resp.Reader
	out  []byte
}

// Dial connects to s, in protocol 2 or 3.
func Dial(s Server, protocol int) (*Conn, error) {
	conn, err := s.Dial()
	if err != nil {
		return nil, err
	}
	c := &Conn{conn: conn, in: resp.NewReader(conn)}
	if protocol == 3 {
		if _, err := c.Must(Command{"HELLO", "3"}); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

// Close closes the connection.
func (c *Conn) Close() error { return c.conn.Close() }

// Send writes the commands in one piece, and waits for no reply.
func (c *Conn) Send(commands ...Command) error {
	b := c.out[:0]
	for _, command := range commands {
		b = resp.AppendCommand(b, command...)
	}
	c.out = b
	if err := c.conn.SetDeadline(time.Now().Add(patience)); err != nil || len(b) == 0 {
		return err
	}
	_, err := c.conn.Write(b)
	return err
}

// Receive reads the next reply or push.
func (c *Conn) Receive() (resp.Value, error) { return c.in.Read() }

// Must sends the commands as a pipeline and returns one reply for each. A refusal is an error.
func (c *Conn) Must(commands ...Command) ([]resp.Value, error) {
	if err := c.Send(commands...); err != nil {
		return nil, err
	}
	replies := make([]resp.Value, len(commands))
	for i, command := range commands {
		r, err := c.Receive()
		if err != nil {
			return nil, fmt.Errorf("%v: %w", command, err)
		}
		if r.Kind == resp.Error {
			return nil, fmt.Errorf("%v: %s", command, r.Str)
		}
		replies[i] = r
	}
	return replies, nil
}

// TinyThresholds returns the command that makes a server give up its packed forms after a few elements.
func TinyThresholds() Command {
	return strings.Fields(`CONFIG SET
		hash-max-listpack-entries 2  hash-max-listpack-value 8
		set-max-listpack-entries 2   set-max-listpack-value 8   set-max-intset-entries 3
		zset-max-listpack-entries 2  zset-max-listpack-value 8
		list-max-listpack-size 2`)
}

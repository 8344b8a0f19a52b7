package server

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/resp"
)

// An uplink is one connection to a primary.
type uplink struct {
	conn    net.Conn
	timeout time.Duration
	in      *bufio.Reader
	lost    error // the first failure to read
	release func() bool
}

func (u *uplink) Read(b []byte) (n int, err error) {
	if err = u.conn.SetReadDeadline(time.Now().Add(u.timeout)); err == nil {
		n, err = u.conn.Read(b)
	}
	u.lost = cmp.Or(u.lost, err)
	return n, err
}

func (u *uplink) write(b []byte) error {
	err := u.conn.SetWriteDeadline(time.Now().Add(u.timeout))
	if err == nil {
		_, err = u.conn.Write(b)
	}
	return err
}

func (u *uplink) close() {
	u.release()
	_ = u.conn.Close() // nothing is left to do about an error
}

// line returns the next line that is not empty. A busy primary sends empty ones to show that it lives.
func (u *uplink) line() (string, error) {
	for {
		b, err := u.in.ReadSlice('\n')
		if line := strings.TrimRight(string(b), "\r\n"); line != "" || err != nil {
			return line, err
		}
	}
}

// A rebuff is an answer that is not the one that was wanted.
type rebuff struct{ request, answer string }

func (r rebuff) Error() string {
	return fmt.Sprintf("the primary answered %s with %.200q", r.request, r.answer)
}

// ask sends a command whose reply is a status, and returns that.
func (u *uplink) ask(args ...string) (string, error) {
	if err := u.write(resp.AppendCommand(nil, args...)); err != nil {
		return "", err
	}
	line, err := u.line()
	if err != nil {
		return "", fmt.Errorf("waiting for the answer to %s: %w", args[0], err)
	}
	status, ok := strings.CutPrefix(line, "+")
	if !ok {
		return "", rebuff{args[0], strings.TrimPrefix(line, "-")}
	}
	return status, nil
}

// connect returns a connection that has authenticated, and that closes when ctx ends.
func (l *Link) connect(ctx context.Context) (*uplink, error) {
	p, timeout := l.primary(), seconds(l.server.config.Load().linkSeconds)
	if p.Dial == nil {
		p.Dial = new(net.Dialer).DialContext
	}
	dialing, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	raw, err := p.Dial(dialing, "tcp", p.Addr)
	if err != nil {
		return nil, err
	}
	u := &uplink{conn: raw, timeout: timeout, release: context.AfterFunc(ctx, func() { _ = raw.Close() })}
	u.in = bufio.NewReaderSize(u, 64<<10)
	if p.TLS != nil {
		config := p.TLS.Clone()
		host, _, _ := net.SplitHostPort(p.Addr) // without one, the handshake asks for a ServerName
		config.ServerName = cmp.Or(config.ServerName, host)
		secure := tls.Client(raw, config)
		u.conn, err = secure, secure.HandshakeContext(dialing)
	}
	switch {
	case err != nil:
	case p.Password != "" && p.User != "":
		_, err = u.ask("AUTH", p.User, p.Password)
	case p.Password != "":
		_, err = u.ask("AUTH", p.Password)
	}
	if r, ok := errors.AsType[rebuff](err); ok { // a server that lacks AUTH repeats its arguments
		r.answer, _, _ = strings.Cut(r.answer, ", with args")
		err = r
	}
	if err != nil {
		u.close()
		return nil, err
	}
	return u, nil
}

// askOffset returns the primary's stream, and how long that is.
func (l *Link) askOffset(ctx context.Context) (id string, offset int64, err error) {
	u, err := l.connect(ctx)
	if err != nil {
		return "", 0, cmp.Or(ctx.Err(), err)
	}
	defer u.close()
	var info resp.Value
	if err = u.write(resp.AppendCommand(nil, "INFO", "replication")); err == nil {
		info, err = resp.NewReader(u.in).Read()
	}
	if err != nil {
		return "", 0, cmp.Or(ctx.Err(), err)
	}
	field := func(name string) string {
		_, rest, _ := strings.Cut(info.Str, "\n"+name+":")
		value, _, _ := strings.Cut(rest, "\r")
		return value
	}
	offset, ok := number.ParseInt(field("master_repl_offset"))
	if !ok {
		return "", 0, rebuff{"INFO", info.Str}
	}
	return field("master_replid"), offset, nil
}

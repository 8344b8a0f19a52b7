package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/server"
)

type serveCommand struct {
	Addr       string            `default:"127.0.0.1:6379" placeholder:"HOST:PORT" help:"Listen on this TCP address (default: ${default}), or on none if it is empty."`
	Socket     string            `placeholder:"PATH" help:"Listen on this Unix socket too."`
	Dir        *string           `placeholder:"DIR" help:"Keep the data in this directory. Without it, the data is lost when the server stops."`
	Sync       *ember.SyncPolicy `placeholder:"always|everysec" help:"With --dir, flush to disk before each reply (the default), or once a second."`
	Password   string            `env:"EMBER_PASSWORD" help:"Make clients authenticate. Other users of the machine can see a flag, so prefer the variable."`
	TLSCert    string            `name:"tls-cert" and:"tls" placeholder:"FILE" help:"Speak TLS on the TCP address, with this PEM certificate chain."`
	TLSKey     string            `name:"tls-key" and:"tls" placeholder:"FILE" help:"The certificate's PEM private key."`
	MaxClients int               `default:"10000" help:"Refuse connections past this many."`
	Cluster    bool              `help:"Be a Redis cluster of one node: serve cluster clients, and refuse requests that cross slots."`

	MaxMemory byteSize             `name:"maxmemory" placeholder:"SIZE" help:"Limit the data's memory, as in 256mb. As in Redis, 1k is 1000 bytes and 1kb is 1024."`
	Policy    ember.EvictionPolicy `name:"maxmemory-policy" default:"noeviction" help:"What to do at the limit, by Redis's name, such as allkeys-lru or volatile-ttl."`

	Primary primaryFlags `embed:"" group:"Following a primary"`
}

// Help is the long description that kong prints.
func (*serveCommand) Help() string {
	return `Clients on other machines are refused unless a password is set.

On SIGTERM, an interrupt or a client's SHUTDOWN, the server closes its connections, flushes every write to disk, and exits with status 0.

Examples:

  ember serve
  ember serve --dir /var/lib/ember --sync everysec
  ember serve --addr 127.0.0.1:6380 --replicaof 127.0.0.1:6379`
}

// Validate is called by kong, and refuses flags that would not do what they say.
func (c *serveCommand) Validate() error {
	switch {
	case c.Dir != nil && *c.Dir == "":
		return errors.New("--dir is empty; leave it out to keep the data in memory only")
	case c.Sync != nil && c.Dir == nil:
		return errors.New("--sync needs --dir")
	case c.Addr == "" && (c.Socket == "" || c.TLSCert != ""):
		return errors.New("--addr may be empty only with --socket, and without TLS")
	case c.Cluster && c.Primary.ReplicaOf != "":
		return errors.New("--cluster cannot be used with --replicaof")
	case c.MaxClients < 1:
		return errors.New("--max-clients must be 1 or more")
	}
	return c.Primary.check()
}

type byteSize int64

// UnmarshalText reads a size as CONFIG SET does.
func (s *byteSize) UnmarshalText(text []byte) error {
	n, ok := number.ParseSize(string(text))
	if !ok {
		return fmt.Errorf("%q is not a whole number followed by b, k, kb, m, mb, g or gb", text)
	}
	*s = byteSize(n)
	return nil
}

// Run serves until ctx ends or a client sends SHUTDOWN.
func (c *serveCommand) Run(ctx context.Context, e *env) (err error) {
	primary, err := c.Primary.primary()
	if err != nil {
		return err
	}
	// Listening comes first, so that a taken port is reported before a long recovery.
	listeners, err := c.listen()
	for _, l := range listeners {
		defer l.Close()
	}
	if err != nil {
		return err
	}
	store, err := c.open(e)
	if err != nil {
		return err
	}
	opts := []server.Option{
		server.WithPassword(c.Password), server.WithMaxClients(c.MaxClients), server.WithLogger(e.log),
		server.WithDialer(new(net.Dialer).DialContext),
	}
	if c.Cluster {
		opts = append(opts, server.WithCluster())
	}
	s := server.New(store, opts...)
	if primary.Addr != "" { // before any client can write
		if _, err := s.Follow(primary); err != nil {
			return errors.Join(err, s.Close(), store.Close())
		}
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var serving errgroup.Group
	for _, l := range listeners {
		if tcp, ok := l.Addr().(*net.TCPAddr); ok && !tcp.IP.IsLoopback() && c.Password == "" {
			e.log.Warn("no password is set, so clients on other machines will be refused")
		}
		e.log.Info("ready", "addr", l.Addr().String(), "durable", c.Dir != nil)
		serving.Go(func() error {
			defer stop()
			return s.Serve(l)
		})
	}
	<-ctx.Done()
	e.log.Info("stopping")
	if err := errors.Join(s.Close(), serving.Wait(), store.Close()); err != nil {
		return err
	}
	e.log.Info("stopped")
	return nil
}

func (c *serveCommand) open(e *env) (*ember.Store, error) {
	opts := []ember.Option{ember.WithLogger(e.log), ember.WithMaxMemory(int64(c.MaxMemory), c.Policy)}
	if c.Dir == nil {
		return ember.New(opts...), nil
	}
	if c.Sync != nil {
		opts = append(opts, ember.WithSync(*c.Sync))
	}
	return ember.Open(*c.Dir, opts...)
}

// listen returns the listeners that it opened, even with an error.
func (c *serveCommand) listen() (listeners []net.Listener, err error) {
	if c.Addr != "" {
		l, err := c.listenTCP()
		if err != nil {
			return nil, err
		}
		listeners = append(listeners, l)
	}
	if c.Socket != "" {
		l, err := listenUnix(c.Socket)
		if err != nil {
			return listeners, err
		}
		listeners = append(listeners, l)
	}
	return listeners, nil
}

func (c *serveCommand) listenTCP() (net.Listener, error) {
	if c.TLSCert == "" && c.TLSKey == "" {
		return net.Listen("tcp", c.Addr)
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return tls.Listen("tcp", c.Addr, &tls.Config{Certificates: []tls.Certificate{certificate}})
}

// listenUnix first removes the socket that a killed server left behind, but no live one and no other file.
func listenUnix(path string) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		if conn, err := net.Dial("unix", path); err == nil {
			conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(path) // if it stays, Listen says so
		}
	}
	return net.Listen("unix", path)
}

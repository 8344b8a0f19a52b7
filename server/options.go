package server

import (
	"context"
	"log/slog"
	"net"

	"github.com/ember/ember/internal/serveropt"
)

// An Option configures a server.
type Option func(*options)

// options are declared apart so that embertest can set more of them than a user can.
type options = serveropt.Options

// WithPassword makes clients authenticate, as requirepass does. Only a server with a password accepts peers from other
// machines.
func WithPassword(password string) Option {
	return func(o *options) { o.Password = password }
}

// WithMaxClients limits the number of connections. The default, which an n below 1 leaves alone, is 10,000.
func WithMaxClients(n int) Option {
	return func(o *options) { o.MaxClients = n }
}

// WithLogger gives l what the server has to report: refused and dropped connections, the course of replication,
// and the messages of scripts. By default nothing is logged.
func WithLogger(l *slog.Logger) Option {
	return func(o *options) { o.Logger = l }
}

// WithDialer lets clients make the server connect to an address of their choice, as MIGRATE and REPLICAOF do. By
// default they cannot. Pass the DialContext of a [net.Dialer], one of a tls.Dialer, or a function that allows only
// some addresses. The network is "tcp".
func WithDialer(dial func(ctx context.Context, network, addr string) (net.Conn, error)) Option {
	return func(o *options) { o.Dial = dial }
}

// WithUser creates or changes a user, as ACL SETUSER does, after any [WithPassword]:
//
//	server.WithUser("reports", "on", ">"+password, "%R~orders:*", "+@read", "+@connection")
//
// [New] panics if the name or a rule is invalid.
func WithUser(name string, rules ...string) Option {
	return func(o *options) { o.Users = append(o.Users, serveropt.User{Name: name, Rules: rules}) }
}

// WithCluster makes the server a Redis cluster of one node, which owns every slot. Cluster clients can connect, and
// what a real cluster would refuse, such as keys of different slots in one command, is refused. The typed API is not
// restricted.
func WithCluster() Option { return func(o *options) { o.Cluster = true } }

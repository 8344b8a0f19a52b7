// Package serveropt holds what a server's options set, so that embertest can set more than a user can.
package serveropt

import (
	"context"
	"log/slog"
	"net"
)

// Options configure a server.
type Options struct {
	Password   string
	MaxClients int
	Logger     *slog.Logger
	Cluster    bool
	Users      []User
	// Dial opens the connections that clients ask for. If it is nil, they may ask for none.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)

	// Hook, if set, is called on a connection's goroutine, with no lock held, for each request that arrives. A
	// command inside MULTI is seen once, as it is queued.
	Hook func(Command) Verdict
	// OnPanic, if set, is told of a panic that has cost a client its connection.
	OnPanic func(bug any, stack []byte)
}

// A User is the arguments of an ACL SETUSER.
type User struct {
	Name  string
	Rules []string
}

// A Command is a request as a hook sees it. Its slices and strings are valid only until the hook returns.
type Command struct {
	Client int64    // as CLIENT ID gives it
	DB     int      // the selected database
	Args   []string // the whole request, with passwords redacted
	// KeysOf picks the keys out of Args.
	KeysOf func(args []string) []string
}

// A Verdict says what is to become of a request. The zero value lets it run.
type Verdict struct {
	// Wait is called first, once earlier replies have been sent. Its context ends with the connection.
	Wait func(context.Context)

	Error     string // reply with this error, such as "ERR injected", and do not run the command
	Drop      bool   // close the connection, and do not run the command
	LoseReply bool   // run the command, then close the connection without a reply
}

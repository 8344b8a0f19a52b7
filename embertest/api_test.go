package embertest_test

import (
	"context"
	"io"
	"net"
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/embertest"
	"github.com/ember/ember/server"
)

// Programs outside the repository are built against these signatures. This file compiles only while they hold.

type dialer interface {
	Dial(ctx context.Context, network, addr string) (net.Conn, error)
}

func _(t *testing.T, store *ember.Store) {
	var _ interface {
		dialer
		io.Closer
		Serve(l net.Listener) error
	} = server.New(store)

	fake := embertest.New(t)
	var _ interface {
		dialer
		Addr() string
		Advance(d time.Duration)
	} = fake
	_ = []*ember.Store{fake.Store}
}

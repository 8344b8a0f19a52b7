// Package clients runs real client libraries, with their default options, against both
// Ember and Redis. Each scenario must hold on both, so none can encode a mistake of Ember's.
package clients

import (
	"context"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/compat/reference"
	"github.com/ember/ember/embertest"
)

// patience bounds a wait for something that must happen. Only a failing test waits so long.
const patience = 30 * time.Second

// onBoth runs a scenario against an empty server of each kind, given its TCP address.
func onBoth(t *testing.T, scenario func(t *testing.T, addr string)) {
	t.Run("redis", func(t *testing.T) {
		redis, err := reference.Start(reference.Redis)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, redis.Close()) })
		scenario(t, redis.Addr)
	})
	t.Run("ember", func(t *testing.T) { scenario(t, embertest.New(t).Addr()) })
}

// An endpoint is how a client reaches a server: at addr, through dial unless that is nil.
type endpoint struct {
	addr string
	dial func(ctx context.Context, network, addr string) (net.Conn, error)
}

// everywhere is onBoth, and then Ember's in-memory connections, outside a synctest bubble and inside one.
func everywhere(t *testing.T, scenario func(ctx context.Context, t *testing.T, e endpoint)) {
	onBoth(t, func(t *testing.T, addr string) { scenario(bounded(t), t, endpoint{addr: addr}) })
	inMemory := func(t *testing.T) { scenario(bounded(t), t, endpoint{"127.0.0.1:0", embertest.New(t).Dial}) }
	t.Run("dial", inMemory)
	t.Run("bubble", func(t *testing.T) { synctest.Test(t, inMemory) })
}

// bounded returns a context that ends with the test, or when patience runs out.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// eventually polls get until it returns want.
func eventually[T any](t *testing.T, want T, get func() (T, error)) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		got, err := get()
		require.NoError(t, err)
		require.Equal(t, want, got)
	}, patience, 2*time.Millisecond)
}

// receive returns the next value from a channel.
func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		require.FailNow(t, "nothing was received")
		panic("unreachable")
	}
}

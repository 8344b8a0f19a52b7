package clients

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The scenarios here rest on client tracking. They serve rueidis and its fork valkey-go.

// A cachedGet reads through a client-side cache that keeps a value for longer than patience. An absent key is "".
type cachedGet func(key string) (value string, hit bool, err error)

// checkCache changes a key through writer in each way there is, and expects a client-side cache to notice.
func checkCache(ctx context.Context, t *testing.T, writer redis.Cmdable, get cachedGet) {
	settlesOn := func(want string) {
		t.Helper()
		type answer struct {
			value string
			hit   bool
		}
		eventually(t, answer{want, true}, func() (a answer, err error) {
			a.value, a.hit, err = get("price")
			return a, err
		})
	}
	settlesOn("")
	is(t, "OK", writer.Set(ctx, "price", 1, 0))
	settlesOn("1")
	_, err := writer.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Incr(ctx, "price").Err() })
	require.NoError(t, err)
	settlesOn("2")
	require.NoError(t, writer.Eval(ctx, "return redis.call('INCR', KEYS[1])", []string{"price"}).Err())
	settlesOn("3")
	is(t, true, writer.PExpire(ctx, "price", 10*time.Millisecond))
	settlesOn("")
	is(t, "OK", writer.Set(ctx, "price", 4, 0))
	settlesOn("4")
	is(t, "OK", writer.FlushAll(ctx))
	settlesOn("")
}

// A locker is rueidislock's or valkeylock's.
type locker interface {
	WithContext(ctx context.Context, name string) (context.Context, context.CancelFunc, error)
	TryWithContext(ctx context.Context, name string) (context.Context, context.CancelFunc, error)
	ForceWithContext(ctx context.Context, name string) (context.Context, context.CancelFunc, error)
	Close()
}

// checkLock passes a lock between clients. One that waits never polls: it is woken by the
// invalidation of a key that it read inside a script.
func checkLock(ctx context.Context, t *testing.T, errNotLocked error, newLocker func() (locker, error)) {
	connect := func() locker {
		l, err := newLocker()
		require.NoError(t, err)
		t.Cleanup(l.Close)
		return l
	}
	ada, bob := connect(), connect()

	adaHolds, adaReleases, err := ada.TryWithContext(ctx, "printer")
	require.NoError(t, err)
	_, _, err = bob.TryWithContext(ctx, "printer")
	require.ErrorIs(t, err, errNotLocked)

	granted := make(chan error, 1)
	var bobHolds context.Context
	var bobReleases context.CancelFunc
	go func() {
		var err error
		bobHolds, bobReleases, err = bob.WithContext(ctx, "printer")
		assert.Error(t, adaHolds.Err(), "both hold the lock")
		granted <- err
	}()
	time.Sleep(20 * time.Millisecond) // so that Bob is likely to be waiting
	adaReleases()
	require.NoError(t, receive(t, granted))
	defer bobReleases()
	require.NoError(t, bobHolds.Err())

	_, adaReleases, err = ada.ForceWithContext(ctx, "printer")
	require.NoError(t, err)
	defer adaReleases()
	receive(t, bobHolds.Done())
	assert.ErrorIs(t, bobHolds.Err(), context.Canceled)
}

package clients

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRedsyncLosesNoIncrement(t *testing.T) {
	everywhere(t, func(ctx context.Context, t *testing.T, e endpoint) {
		c := e.goRedis(t)
		locks := redsync.New(goredis.NewPool(c))
		is(t, "OK", c.Set(ctx, "n", 0, 0))
		var workers sync.WaitGroup
		for range 3 {
			workers.Go(func() {
				mutex := locks.NewMutex("n:lock", redsync.WithExpiry(time.Hour))
				for range 4 {
					assert.NoError(t, mutex.LockContext(ctx))
					n, err := c.Get(ctx, "n").Int()
					assert.NoError(t, err)
					assert.NoError(t, c.Set(ctx, "n", n+1, 0).Err())
					released, err := mutex.UnlockContext(ctx)
					assert.True(t, released, err)
				}
			})
		}
		workers.Wait()
		is(t, "12", c.Get(ctx, "n"))
	})
}

func TestRedsyncLockIsExtendedAndLapses(t *testing.T) {
	everywhere(t, func(ctx context.Context, t *testing.T, e endpoint) {
		c := e.goRedis(t)
		locks := redsync.New(goredis.NewPool(c))
		ada, bob := locks.NewMutex("printer", redsync.WithExpiry(time.Hour)), locks.NewMutex("printer", redsync.WithExpiry(time.Hour))
		require.NoError(t, ada.LockContext(ctx))
		var taken *redsync.ErrTaken
		assert.ErrorAs(t, bob.TryLockContext(ctx), &taken)

		is(t, true, c.Expire(ctx, "printer", time.Minute))
		extended, err := ada.ExtendContext(ctx)
		require.True(t, extended, err)
		assert.InDelta(t, time.Hour, c.PTTL(ctx, "printer").Val(), float64(patience))

		is(t, true, c.PExpire(ctx, "printer", time.Millisecond))
		require.NoError(t, bob.LockContext(ctx))
		_, err = ada.UnlockContext(ctx)
		assert.ErrorAs(t, err, &taken)
		is(t, bob.Value(), c.Get(ctx, "printer"))
	})
}

package clients

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidisaside"
	"github.com/redis/rueidis/rueidislock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (e endpoint) rueidisOption() rueidis.ClientOption {
	option := rueidis.ClientOption{InitAddress: []string{e.addr}}
	if e.dial != nil {
		option.DialCtxFn = func(ctx context.Context, addr string, _ *net.Dialer, _ *tls.Config) (net.Conn, error) {
			return e.dial(ctx, "tcp", addr)
		}
	}
	return option
}

func (e endpoint) rueidis(t *testing.T) rueidis.Client {
	c, err := rueidis.NewClient(e.rueidisOption())
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func rueidisGet(ctx context.Context, c rueidis.Client) cachedGet {
	return func(key string) (string, bool, error) {
		reply := c.DoCache(ctx, c.B().Get().Key(key).Cache(), time.Hour)
		value, err := reply.ToString()
		if rueidis.IsRedisNil(err) {
			err = nil
		}
		return value, reply.IsCacheHit(), err
	}
}

func TestRueidisCacheFollowsTheServer(t *testing.T) {
	everywhere(t, func(ctx context.Context, t *testing.T, e endpoint) {
		checkCache(ctx, t, e.goRedis(t), rueidisGet(ctx, e.rueidis(t)))
	})
}

func TestRueidisCachesSeveralKeysAndSharesItsConnection(t *testing.T) {
	everywhere(t, func(ctx context.Context, t *testing.T, e endpoint) {
		c := e.rueidis(t)
		listening, stop := context.WithCancel(ctx)
		heard, stopped := make(chan string, 1), make(chan error, 1)
		go func() {
			stopped <- c.Receive(listening, c.B().Subscribe().Channel("news").Build(), func(m rueidis.PubSubMessage) { heard <- m.Message })
		}()
		eventually(t, 1, func() (int64, error) {
			return c.Do(ctx, c.B().Publish().Channel("news").Message("hello").Build()).AsInt64()
		})
		assert.Equal(t, "hello", receive(t, heard))

		both := func() ([]string, error) {
			return c.DoCache(ctx, c.B().Mget().Key("{k}a", "{k}b").Cache(), time.Hour).AsStrSlice()
		}
		require.NoError(t, c.Do(ctx, c.B().Set().Key("{k}a").Value("1").Build()).Error())
		eventually(t, []string{"1", ""}, both)
		require.NoError(t, c.Do(ctx, c.B().Set().Key("{k}b").Value("2").Build()).Error())
		eventually(t, []string{"1", "2"}, both)

		stop()
		assert.ErrorIs(t, receive(t, stopped), context.Canceled)
	})
}

func TestRueidisLock(t *testing.T) {
	everywhere(t, func(ctx context.Context, t *testing.T, e endpoint) {
		checkLock(ctx, t, rueidislock.ErrNotLocked, func() (locker, error) {
			// By default a reply that takes 20 ms fails the attempt, and a busy machine can be slower.
			return rueidislock.NewLocker(rueidislock.LockerOption{ClientOption: e.rueidisOption(), TryNextAfter: patience})
		})
	})
}

func TestRueidisAsideLoadsOnce(t *testing.T) {
	everywhere(t, func(ctx context.Context, t *testing.T, e endpoint) {
		var caches [3]rueidisaside.CacheAsideClient
		for i := range caches {
			cache, err := rueidisaside.NewClient(rueidisaside.ClientOption{ClientOption: e.rueidisOption()})
			require.NoError(t, err)
			defer cache.Close()
			caches[i] = cache
		}

		var loads atomic.Int64
		var readers sync.WaitGroup
		for _, cache := range caches {
			readers.Go(func() {
				got, err := cache.Get(ctx, time.Hour, "report", func(context.Context, string) (string, error) {
					loads.Add(1)
					time.Sleep(20 * time.Millisecond) // so that the others are likely to wait for it
					return "old", nil
				})
				assert.NoError(t, err)
				assert.Equal(t, "old", got)
			})
		}
		readers.Wait()
		assert.EqualValues(t, 1, loads.Load())

		require.NoError(t, caches[0].Del(ctx, "report"))
		for _, cache := range caches {
			eventually(t, "new", func() (string, error) {
				return cache.Get(ctx, time.Hour, "report", func(context.Context, string) (string, error) { return "new", nil })
			})
		}

		failure := errors.New("the database is down")
		_, err := caches[0].Get(ctx, time.Hour, "broken", func(context.Context, string) (string, error) { return "", failure })
		assert.ErrorIs(t, err, failure)
		is(t, 0, e.goRedis(t).Exists(ctx, "broken"))
	})
}

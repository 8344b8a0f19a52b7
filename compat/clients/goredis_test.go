package clients

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (e endpoint) goRedis(t *testing.T) *redis.Client {
	options := &redis.Options{Addr: e.addr, Dialer: e.dial}
	if e.dial != nil {
		options.PoolSize = 100 // the timers on which it waits for a free connection cannot enter a bubble
	}
	c := redis.NewClient(options)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c
}

func withGoRedis(t *testing.T, scenario func(ctx context.Context, t *testing.T, c *redis.Client)) {
	everywhere(t, func(ctx context.Context, t *testing.T, e endpoint) { scenario(ctx, t, e.goRedis(t)) })
}

// result is any of go-redis's commands.
type result[T any] interface{ Result() (T, error) }

func is[T any](t *testing.T, want T, command result[T]) {
	t.Helper()
	got, err := command.Result()
	require.NoError(t, err)
	require.Equal(t, want, got)
}

// awaitBlocked waits until the server holds one client in a blocking command.
func awaitBlocked(ctx context.Context, t *testing.T, c *redis.Client) {
	t.Helper()
	eventually(t, "1", func() (string, error) {
		info := c.InfoMap(ctx, "clients")
		return info.Item("Clients", "blocked_clients"), info.Err()
	})
}

func TestGoRedisTypes(t *testing.T) {
	withGoRedis(t, func(ctx context.Context, t *testing.T, c *redis.Client) {
		is(t, "OK", c.Set(ctx, "name", "ada", time.Hour))
		is(t, "ada", c.Get(ctx, "name"))
		is(t, false, c.SetNX(ctx, "name", "bob", time.Minute))
		assert.InDelta(t, time.Hour, c.TTL(ctx, "name").Val(), float64(5*time.Second))
		assert.ErrorIs(t, c.Get(ctx, "none").Err(), redis.Nil)
		assert.True(t, redis.HasErrorPrefix(c.LPush(ctx, "name", 1).Err(), "WRONGTYPE"))
		is(t, 0.5, c.IncrByFloat(ctx, "ratio", 0.5))

		is(t, 2, c.HSet(ctx, "user", "name", "ada", "code", "1234"))
		is(t, []int64{1, -2}, c.HPExpire(ctx, "user", time.Hour, "code", "none"))
		is(t, []int64{-1}, c.HTTL(ctx, "user", "name"))
		is(t, map[string]string{"name": "ada", "code": "1234"}, c.HGetAll(ctx, "user"))

		is(t, 2, c.ZAdd(ctx, "board", redis.Z{Member: "ada", Score: 1.5}, redis.Z{Member: "bob", Score: 3}))
		is(t, []redis.Z{{Member: "bob", Score: 3}, {Member: "ada", Score: 1.5}}, c.ZRevRangeWithScores(ctx, "board", 0, -1))
		is(t, redis.RankScore{Rank: 1, Score: 3}, c.ZRankWithScore(ctx, "board", "bob"))

		is(t, 2, c.SAdd(ctx, "tags", "a", "b"))
		is(t, map[string]struct{}{"a": {}, "b": {}}, c.SMembersMap(ctx, "tags"))
		is(t, 0, c.SetBit(ctx, "days", 9, 1))
		is(t, 1, c.BitCount(ctx, "days", nil))
		is(t, 1, c.PFAdd(ctx, "visitors", "a", "b", "a"))
		is(t, 2, c.PFCount(ctx, "visitors"))
	})
}

func TestGoRedisPipelineAndScan(t *testing.T) {
	withGoRedis(t, func(ctx context.Context, t *testing.T, c *redis.Client) {
		const n = 20_000
		_, err := c.Pipelined(ctx, func(p redis.Pipeliner) error {
			for i := range n {
				p.Set(ctx, fmt.Sprint("key:", i), i, 0)
			}
			return nil
		})
		require.NoError(t, err)
		seen := map[string]bool{}
		keys := c.Scan(ctx, 0, "key:*7", 100).Iterator()
		for key := range keys.Vals(ctx) {
			seen[key] = true
		}
		require.NoError(t, keys.Err())
		assert.Len(t, seen, n/10)
	})
}

func TestGoRedisWatchLosesNoIncrement(t *testing.T) {
	withGoRedis(t, func(ctx context.Context, t *testing.T, c *redis.Client) {
		increment := func(tx *redis.Tx) error {
			n, err := tx.Get(ctx, "n").Int()
			if err != nil && !errors.Is(err, redis.Nil) {
				return err
			}
			_, err = tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Set(ctx, "n", n+1, 0).Err() })
			return err
		}
		const workers, each = 8, 50
		var wg sync.WaitGroup
		for range workers {
			wg.Go(func() {
				for done := 0; done < each; {
					if err := c.Watch(ctx, increment, "n"); err == nil {
						done++
					} else if !assert.ErrorIs(t, err, redis.TxFailedErr) {
						return
					}
				}
			})
		}
		wg.Wait()
		is(t, strconv.Itoa(workers*each), c.Get(ctx, "n"))
	})
}

func TestGoRedisBlockingPop(t *testing.T) {
	withGoRedis(t, func(ctx context.Context, t *testing.T, c *redis.Client) {
		popped := make(chan *redis.StringSliceCmd, 1)
		go func() { popped <- c.BLPop(ctx, 0, "urgent", "jobs") }()
		awaitBlocked(ctx, t, c)
		is(t, 1, c.RPush(ctx, "jobs", "job"))
		is(t, []string{"jobs", "job"}, <-popped)
		assert.ErrorIs(t, c.Do(ctx, "BLPOP", "jobs", 0.01).Err(), redis.Nil)
	})
}

func TestGoRedisPubSub(t *testing.T) {
	withGoRedis(t, func(ctx context.Context, t *testing.T, c *redis.Client) {
		is(t, "OK", c.ConfigSet(ctx, "notify-keyspace-events", "Ex"))
		for _, test := range []struct {
			sub     *redis.PubSub
			publish func() error
			want    redis.Message
		}{
			{c.Subscribe(ctx, "news"), func() error { return c.Publish(ctx, "news", "a").Err() }, redis.Message{Channel: "news", Payload: "a"}},
			{c.PSubscribe(ctx, "x.*"), func() error { return c.Publish(ctx, "x.y", "b").Err() }, redis.Message{Channel: "x.y", Pattern: "x.*", Payload: "b"}},
			{c.SSubscribe(ctx, "part"), func() error { return c.SPublish(ctx, "part", "c").Err() }, redis.Message{Channel: "part", Payload: "c"}},
			{
				c.Subscribe(ctx, "__keyevent@0__:expired"),
				func() error { return c.Set(ctx, "brief", 1, time.Millisecond).Err() },
				redis.Message{Channel: "__keyevent@0__:expired", Payload: "brief"},
			},
		} {
			_, err := test.sub.Receive(ctx) // the confirmation
			require.NoError(t, err)
			require.NoError(t, test.publish())
			got, err := test.sub.ReceiveMessage(ctx)
			require.NoError(t, err)
			assert.Equal(t, test.want, *got)
			require.NoError(t, test.sub.Close())
		}
	})
}

func TestGoRedisParsesTheServersAnswers(t *testing.T) {
	withGoRedis(t, func(ctx context.Context, t *testing.T, c *redis.Client) {
		commands, err := c.Command(ctx).Result()
		require.NoError(t, err)
		assert.EqualValues(t, 2, commands["mset"].StepCount)
		client, err := c.ClientInfo(ctx).Result()
		require.NoError(t, err)
		assert.Equal(t, 3, client.Resp)
		assert.Contains(t, client.LibName, "go-redis")
		assert.Equal(t, "8.8.0", c.InfoMap(ctx).Item("Server", "redis_version"))
		is(t, map[string]string{"databases": "16"}, c.ConfigGet(ctx, "databases"))
		assert.WithinDuration(t, time.Now(), c.Time(ctx).Val(), 5*time.Second)

		is(t, "OK", c.ConfigSet(ctx, "slowlog-log-slower-than", "0"))
		is(t, "hi", c.Echo(ctx, "hi"))
		slow, err := c.SlowLogGet(ctx, 1).Result()
		require.NoError(t, err)
		assert.Equal(t, []string{"echo", "hi"}, slow[0].Args)
	})
}

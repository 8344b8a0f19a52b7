package clients

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/compat/reference"
	"github.com/ember/ember/embertest"
)

// A real cluster is slow to form, so these scenarios share one.
func TestCluster(t *testing.T) {
	t.Parallel()
	run := func(t *testing.T, addr string) {
		e := endpoint{addr: addr}
		t.Run("go-redis", func(t *testing.T) { checkClusterClient(bounded(t), t, e) })
		t.Run("rueidis", func(t *testing.T) { checkRueidisOnCluster(bounded(t), t, e) })
		t.Run("asynq", func(t *testing.T) { checkTasks(t, asynq.RedisClusterClientOpt{Addrs: []string{addr}}) })
		t.Run("node", func(t *testing.T) { runNode(t, "cluster.js", addr) })
	}
	t.Run("redis", func(t *testing.T) {
		cluster, err := reference.StartCluster(reference.Redis)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
		run(t, cluster.Addr)
	})
	t.Run("ember", func(t *testing.T) { run(t, embertest.New(t, embertest.WithCluster()).Addr()) })

	inMemory := func(t *testing.T) {
		e := endpoint{"127.0.0.1:0", embertest.New(t, embertest.WithCluster()).Dial}
		checkClusterClient(bounded(t), t, e)
		checkRueidisOnCluster(bounded(t), t, e)
	}
	t.Run("dial", inMemory)
	t.Run("bubble", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			t.Cleanup(func() { time.Sleep(time.Minute) }) // a closed rueidis cluster client leaves a goroutine asleep
			inMemory(t)
		})
	})
}

func checkClusterClient(ctx context.Context, t *testing.T, e endpoint) {
	c := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{e.addr}, Dialer: e.dial})
	defer c.Close()
	shards, err := c.ClusterShards(ctx).Result()
	require.NoError(t, err)
	require.Len(t, shards, 1)
	assert.Equal(t, []redis.SlotRange{{Start: 0, End: 16383}}, shards[0].Slots)
	is(t, 12182, c.ClusterKeySlot(ctx, "foo"))
	is(t, 12182, c.ClusterKeySlot(ctx, "cart:{foo}"))

	_, err = c.Pipelined(ctx, func(p redis.Pipeliner) error {
		for i := range 100 {
			p.Set(ctx, fmt.Sprint("key:", i), i, 0)
		}
		return nil
	})
	require.NoError(t, err)
	is(t, "42", c.Get(ctx, "key:42"))
	is(t, 100, c.DBSize(ctx))

	is(t, "OK", c.MSet(ctx, "{foo}:a", 10, "{foo}:b", 0))
	require.NoError(t, c.Watch(ctx, func(tx *redis.Tx) error {
		_, err := tx.TxPipelined(ctx, func(p redis.Pipeliner) error {
			p.DecrBy(ctx, "{foo}:a", 3)
			p.IncrBy(ctx, "{foo}:b", 3)
			return nil
		})
		return err
	}, "{foo}:a"))
	is(t, []any{"7", "3"}, c.MGet(ctx, "{foo}:a", "{foo}:b"))
	is(t, 2, c.ClusterCountKeysInSlot(ctx, 12182))

	rename := redis.NewScript("return redis.call('RENAME', KEYS[1], KEYS[2])")
	is[any](t, "OK", rename.Run(ctx, c, []string{"{foo}:a", "{foo}:c"}))
	assert.True(t, redis.HasErrorPrefix(rename.Run(ctx, c, []string{"key:1", "key:2"}).Err(), "CROSSSLOT"))
	assert.True(t, redis.HasErrorPrefix(c.Rename(ctx, "key:1", "key:2").Err(), "CROSSSLOT"))
	is(t, "2", c.Get(ctx, "key:2"))

	sub := c.SSubscribe(ctx, "news")
	defer sub.Close()
	_, err = sub.Receive(ctx) // the confirmation
	require.NoError(t, err)
	is(t, 1, c.SPublish(ctx, "news", "hello"))
	message, err := sub.ReceiveMessage(ctx)
	require.NoError(t, err)
	assert.Equal(t, "hello", message.Payload)
}

func checkRueidisOnCluster(ctx context.Context, t *testing.T, e endpoint) {
	c := e.rueidis(t)
	require.Equal(t, rueidis.ClientModeCluster, c.Mode())
	checkCache(ctx, t, e.goRedis(t), rueidisGet(ctx, c))
}

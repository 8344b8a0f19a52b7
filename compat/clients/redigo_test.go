package clients

import (
	"testing"

	"github.com/gomodule/redigo/redis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func withRedigo(t *testing.T, scenario func(t *testing.T, pool *redis.Pool)) {
	onBoth(t, func(t *testing.T, addr string) {
		pool := &redis.Pool{MaxIdle: 2, Dial: func() (redis.Conn, error) { return redis.Dial("tcp", addr) }}
		defer pool.Close()
		scenario(t, pool)
	})
}

func TestRedigoStructsAndTransactions(t *testing.T) {
	withRedigo(t, func(t *testing.T, pool *redis.Pool) {
		c := pool.Get()
		defer c.Close()
		type user struct {
			Name   string `redis:"name"`
			Visits int    `redis:"visits"`
		}
		require.NoError(t, c.Send("MULTI"))
		require.NoError(t, c.Send("HSET", redis.Args{"user"}.AddFlat(user{"ada", 1})...))
		require.NoError(t, c.Send("HINCRBY", "user", "visits", 4))
		counts, err := redis.Ints(c.Do("EXEC"))
		require.NoError(t, err)
		assert.Equal(t, []int{2, 5}, counts)

		fields, err := redis.Values(c.Do("HGETALL", "user"))
		require.NoError(t, err)
		var got user
		require.NoError(t, redis.ScanStruct(fields, &got))
		assert.Equal(t, user{"ada", 5}, got)

		require.NoError(t, c.Send("WATCH", "user"))
		require.NoError(t, c.Send("DEL", "user"))
		require.NoError(t, c.Send("MULTI"))
		_, err = redis.Values(c.Do("EXEC"))
		assert.ErrorIs(t, err, redis.ErrNil)
	})
}

func TestRedigoReusesASubscribedConnection(t *testing.T) {
	withRedigo(t, func(t *testing.T, pool *redis.Pool) {
		publisher := pool.Get()
		defer publisher.Close()
		sub := redis.PubSubConn{Conn: pool.Get()}
		require.NoError(t, sub.Subscribe("news"))
		assert.Equal(t, redis.Subscription{Kind: "subscribe", Channel: "news", Count: 1}, sub.Receive())
		_, err := publisher.Do("PUBLISH", "news", "hello")
		require.NoError(t, err)
		assert.Equal(t, redis.Message{Channel: "news", Data: []byte("hello")}, sub.Receive())
		require.NoError(t, sub.Close())

		require.Equal(t, 1, pool.IdleCount())
		c := pool.Get()
		defer c.Close()
		n, err := redis.Int(c.Do("INCR", "n"))
		require.NoError(t, err)
		assert.Equal(t, 1, n)
	})
}

package clients

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGoRedisScriptSellsNoTicketTwice(t *testing.T) {
	sell := redis.NewScript(`
		local left = tonumber(redis.call('GET', KEYS[1]))
		if left == 0 then return redis.error_reply('SOLDOUT no tickets are left') end
		redis.call('SET', KEYS[1], left - 1)
		return redis.call('RPUSH', KEYS[2], cjson.encode({seat = left}))`)
	withGoRedis(t, func(ctx context.Context, t *testing.T, c *redis.Client) {
		keys := []string{"left", "sold"}
		is(t, "OK", c.Set(ctx, "left", 50, 0))
		is(t, []bool{false}, sell.Exists(ctx, c))
		var refused atomic.Int64
		var buyers sync.WaitGroup
		for range 8 {
			buyers.Go(func() {
				for range 10 {
					if err := sell.Run(ctx, c, keys).Err(); redis.HasErrorPrefix(err, "SOLDOUT") {
						refused.Add(1)
					} else {
						assert.NoError(t, err)
					}
				}
			})
		}
		buyers.Wait()
		assert.EqualValues(t, 30, refused.Load())
		is(t, 50, c.LLen(ctx, "sold"))
		is(t, `{"seat":1}`, c.LIndex(ctx, "sold", -1))
		is(t, []bool{true}, sell.Exists(ctx, c))

		is(t, "OK", c.ScriptFlush(ctx))
		is(t, "OK", c.Set(ctx, "left", 1, 0))
		assert.ErrorIs(t, sell.EvalSha(ctx, c, keys).Err(), redis.ErrNoScript)
		assert.ErrorContains(t, sell.RunRO(ctx, c, keys).Err(), "Write commands are not allowed")
		is[any](t, int64(51), sell.Run(ctx, c, keys))
	})
}

func TestGoRedisFunctions(t *testing.T) {
	const library = `#!lua name=shop
		redis.register_function('stock', function(keys, args) return redis.call('HINCRBY', keys[1], args[1], args[2]) end)
		redis.register_function{function_name = 'shelf', flags = {'no-writes'}, callback = function(keys)
			redis.setresp(3)
			return redis.call('HGETALL', keys[1])
		end}`
	withGoRedis(t, func(ctx context.Context, t *testing.T, c *redis.Client) {
		is(t, "shop", c.FunctionLoad(ctx, library))
		is[any](t, int64(3), c.FCall(ctx, "stock", []string{"fruit"}, "pears", 3))
		is[any](t, map[any]any{"pears": "3"}, c.FCallRO(ctx, "shelf", []string{"fruit"}))

		listed, err := c.FunctionList(ctx, redis.FunctionListQuery{WithCode: true}).First()
		require.NoError(t, err)
		assert.Equal(t, library, listed.Code)
		assert.ElementsMatch(t, []redis.Function{{Name: "stock", Flags: []string{}}, {Name: "shelf", Flags: []string{"no-writes"}}}, listed.Functions)
		stats, err := c.FunctionStats(ctx).Result()
		require.NoError(t, err)
		assert.Equal(t, []redis.Engine{{Language: "LUA", LibrariesCount: 1, FunctionsCount: 2}}, stats.Engines)

		is(t, "OK", c.FunctionDelete(ctx, "shop"))
		assert.ErrorContains(t, c.FCall(ctx, "stock", nil).Err(), "Function not found")
	})
}

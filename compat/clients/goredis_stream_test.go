package clients

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGoRedisConsumerTakesOverFromADeadOne(t *testing.T) {
	withGoRedis(t, func(ctx context.Context, t *testing.T, c *redis.Client) {
		add := func(n int) redis.XMessage {
			values := map[string]any{"order": fmt.Sprint(n)}
			id, err := c.XAdd(ctx, &redis.XAddArgs{Stream: "orders", MaxLen: 1000, Approx: true, Values: values}).Result()
			require.NoError(t, err)
			return redis.XMessage{ID: id, Values: values}
		}
		read := func(consumer string) *redis.XStreamSliceCmd {
			return c.XReadGroup(ctx, &redis.XReadGroupArgs{Group: "billing", Consumer: consumer, Streams: []string{"orders", ">"}, Count: 2})
		}
		batch := func(messages ...redis.XMessage) []redis.XStream {
			return []redis.XStream{{Stream: "orders", Messages: messages}}
		}
		is(t, "OK", c.XGroupCreateMkStream(ctx, "orders", "billing", "$"))
		assert.True(t, redis.HasErrorPrefix(c.XGroupCreate(ctx, "orders", "billing", "$").Err(), "BUSYGROUP"))

		woken := make(chan *redis.XStreamSliceCmd, 1)
		go func() { woken <- read("ada") }()
		awaitBlocked(ctx, t, c)
		first := add(1)
		is(t, batch(first), receive(t, woken))
		is(t, 1, c.XAck(ctx, "orders", "billing", first.ID))

		// Bob takes two orders and is never heard of again.
		second, third, fourth := add(2), add(3), add(4)
		is(t, batch(second, third), read("bob"))
		is(t, &redis.XPending{Count: 2, Lower: second.ID, Higher: third.ID, Consumers: map[string]int64{"bob": 2}}, c.XPending(ctx, "orders", "billing"))
		is(t, []redis.XInfoGroup{{Name: "billing", Consumers: 2, Pending: 2, LastDeliveredID: third.ID, EntriesRead: 3, Lag: 1}}, c.XInfoGroups(ctx, "orders"))

		claim := func(idle time.Duration) []redis.XMessage {
			claimed, next, err := c.XAutoClaim(ctx, &redis.XAutoClaimArgs{Stream: "orders", Group: "billing", Consumer: "ada", Start: "0", MinIdle: idle}).Result()
			require.NoError(t, err)
			assert.Equal(t, "0-0", next)
			return claimed
		}
		assert.Empty(t, claim(time.Hour))
		const stale = 5 * time.Millisecond
		eventually(t, 2, func() (int, error) {
			pending, err := c.XPendingExt(ctx, &redis.XPendingExtArgs{Stream: "orders", Group: "billing", Idle: stale, Start: "-", End: "+", Count: 10}).Result()
			return len(pending), err
		})
		assert.Equal(t, []redis.XMessage{second, third}, claim(stale))
		is(t, 1, c.XAck(ctx, "orders", "billing", second.ID))

		consumers, err := c.XInfoConsumers(ctx, "orders", "billing").Result()
		require.NoError(t, err)
		pending := map[string]int64{}
		for _, consumer := range consumers {
			pending[consumer.Name] = consumer.Pending
		}
		assert.Equal(t, map[string]int64{"ada": 1, "bob": 0}, pending)
		info, err := c.XInfoStream(ctx, "orders").Result()
		require.NoError(t, err)
		assert.Equal(t, []redis.XMessage{first, fourth}, []redis.XMessage{info.FirstEntry, info.LastEntry})
		full, err := c.XInfoStreamFull(ctx, "orders", 0).Result()
		require.NoError(t, err)
		assert.Equal(t, []redis.XMessage{first, second, third, fourth}, full.Entries)
		unacknowledged := full.Groups[0].Pending[0]
		assert.Equal(t, third.ID, unacknowledged.ID)
		assert.EqualValues(t, 2, unacknowledged.DeliveryCount)
	})
}

func TestGoRedisFindsWhatIsNear(t *testing.T) {
	withGoRedis(t, func(ctx context.Context, t *testing.T, c *redis.Client) {
		is(t, 3, c.GeoAdd(ctx, "cities",
			&redis.GeoLocation{Name: "Paris", Longitude: 2.35, Latitude: 48.86},
			&redis.GeoLocation{Name: "Lille", Longitude: 3.06, Latitude: 50.63},
			&redis.GeoLocation{Name: "Nice", Longitude: 7.26, Latitude: 43.70}))
		near, err := c.GeoSearchLocation(ctx, "cities", &redis.GeoSearchLocationQuery{
			GeoSearchQuery: redis.GeoSearchQuery{Member: "Paris", Radius: 300, Sort: "DESC"},
			WithDist:       true, WithCoord: true,
		}).Result()
		require.NoError(t, err)
		require.Len(t, near, 2)
		assert.Equal(t, "Lille", near[0].Name)
		assert.InDelta(t, 203.4, near[0].Dist, 0.1)
		assert.InDelta(t, 50.63, near[0].Latitude, 1e-5)
	})
}

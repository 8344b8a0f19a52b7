package clients

import (
	"context"
	"testing"
	"time"

	"github.com/go-redis/redis_rate/v10"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/embertest"
)

func TestRedisRateLimits(t *testing.T) {
	withGoRedis(t, func(ctx context.Context, t *testing.T, c *redis.Client) {
		limiter, limit := redis_rate.NewLimiter(c), redis_rate.PerHour(4)
		for _, remaining := range []int{3, 2, 1, 0} {
			got, err := limiter.Allow(ctx, "ada", limit)
			require.NoError(t, err)
			assert.Equal(t, 1, got.Allowed)
			assert.Equal(t, remaining, got.Remaining)
		}
		got, err := limiter.Allow(ctx, "ada", limit)
		require.NoError(t, err)
		assert.Zero(t, got.Allowed)
		assert.InDelta(t, 15*time.Minute, got.RetryAfter, float64(patience))
		assert.InDelta(t, time.Hour, got.ResetAfter, float64(patience))

		require.NoError(t, limiter.Reset(ctx, "ada"))
		got, err = limiter.AllowAtMost(ctx, "ada", limit, 10)
		require.NoError(t, err)
		assert.Equal(t, 4, got.Allowed)
	})
}

// The limiter reads TIME in its script, so a test can skip the wait.
func TestRedisRateFollowsTheFakesClock(t *testing.T) {
	fake := embertest.New(t, embertest.WithFrozenTime(time.Unix(2_000_000_000, 0)))
	limiter := redis_rate.NewLimiter(endpoint{addr: fake.Addr()}.goRedis(t))
	allowed := func() int {
		got, err := limiter.AllowAtMost(t.Context(), "ada", redis_rate.PerHour(4), 10)
		require.NoError(t, err)
		return got.Allowed
	}
	assert.Equal(t, 4, allowed())
	assert.Equal(t, 0, allowed())
	fake.Advance(30 * time.Minute)
	assert.Equal(t, 2, allowed())
}

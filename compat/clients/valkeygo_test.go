package clients

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/valkey-io/valkey-go"
	"github.com/valkey-io/valkey-go/valkeylock"
)

func TestValkeyGoCacheFollowsTheServer(t *testing.T) {
	onBoth(t, func(t *testing.T, addr string) {
		ctx := bounded(t)
		c, err := valkey.NewClient(valkey.ClientOption{InitAddress: []string{addr}})
		require.NoError(t, err)
		defer c.Close()
		checkCache(ctx, t, endpoint{addr: addr}.goRedis(t), func(key string) (string, bool, error) {
			reply := c.DoCache(ctx, c.B().Get().Key(key).Cache(), time.Hour)
			value, err := reply.ToString()
			if valkey.IsValkeyNil(err) {
				err = nil
			}
			return value, reply.IsCacheHit(), err
		})
	})
}

func TestValkeyGoLock(t *testing.T) {
	onBoth(t, func(t *testing.T, addr string) {
		checkLock(bounded(t), t, valkeylock.ErrNotLocked, func() (locker, error) {
			// By default a reply that takes 20 ms fails the attempt, and a busy machine can be slower.
			option := valkeylock.LockerOption{ClientOption: valkey.ClientOption{InitAddress: []string{addr}}, TryNextAfter: patience}
			return valkeylock.NewLocker(option)
		})
	})
}

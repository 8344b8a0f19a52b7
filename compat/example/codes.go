// Package example is a small service on go-redis. Its tests show how to use embertest:
//
//	go -C compat test ./example
package example

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// Lifetime is how long a sign-in code can be used.
const Lifetime = 10 * time.Minute

// The ways in which a request is refused.
var (
	ErrTooMany = errors.New("too many codes were asked for in the last hour")
	ErrBadCode = errors.New("the code is wrong, used or out of date")
)

// Codes issues sign-in codes that work once, at most three an hour for each user.
type Codes struct{ Redis *redis.Client }

// Issue returns a new code for a user.
func (c Codes) Issue(ctx context.Context, user string) (string, error) {
	var issued *redis.IntCmd
	_, err := c.Redis.TxPipelined(ctx, func(p redis.Pipeliner) error {
		issued = p.Incr(ctx, "issued:"+user)
		p.ExpireNX(ctx, "issued:"+user, time.Hour)
		return nil
	})
	if err != nil {
		return "", err
	}
	if issued.Val() > 3 {
		return "", ErrTooMany
	}
	code := rand.Text()
	return code, c.Redis.Set(ctx, "code:"+code, user, Lifetime).Err()
}

// Redeem uses up a code, and returns its user.
func (c Codes) Redeem(ctx context.Context, code string) (string, error) {
	user, err := c.Redis.GetDel(ctx, "code:"+code).Result()
	if errors.Is(err, redis.Nil) {
		return "", ErrBadCode
	}
	return user, err
}

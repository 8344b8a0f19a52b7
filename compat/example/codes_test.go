package example

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/embertest"
)

func setUp(t *testing.T) (*embertest.Fake, Codes) {
	fake := embertest.New(t)
	// Dial ignores the address. It and the pool's size keep go-redis off global state that a synctest bubble cannot share.
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:0", Dialer: fake.Dial, PoolSize: 100})
	t.Cleanup(func() { client.Close() })
	return fake, Codes{client}
}

func TestACodeWorksOnce(t *testing.T) {
	t.Parallel()
	fake, codes := setUp(t)
	require.NoError(t, fake.Set("code:abc", "ada")) // seed through the typed API

	user, err := codes.Redeem(t.Context(), "abc")
	require.NoError(t, err)
	require.Equal(t, "ada", user)
	_, err = codes.Redeem(t.Context(), "abc")
	require.ErrorIs(t, err, ErrBadCode)
	require.Len(t, fake.Received("GETDEL"), 2)
}

func TestACodeExpires(t *testing.T) {
	t.Parallel()
	fake, codes := setUp(t)
	fake.Freeze()
	code, err := codes.Issue(t.Context(), "ada")
	require.NoError(t, err)

	fake.Advance(Lifetime + time.Minute)
	_, err = codes.Redeem(t.Context(), code)
	require.ErrorIs(t, err, ErrBadCode)
	require.Equal(t, "SET issued:ada 1\nEXPIRE issued:ada 2940\n", fake.Contents())
}

// In a bubble, time.Sleep moves the fake's clock too, and takes no real time.
func TestTheLimitLiftsAfterAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake, codes := setUp(t)
		fake.LoadText("SET issued:ada 3 EX 3600")
		_, err := codes.Issue(t.Context(), "ada")
		require.ErrorIs(t, err, ErrTooMany)

		time.Sleep(time.Hour + time.Second)
		_, err = codes.Issue(t.Context(), "ada")
		require.NoError(t, err)
	})
}

// This is a weakness of the service that only a fault shows: go-redis retries, and the code is gone by then.
func TestALostReplyBurnsTheCode(t *testing.T) {
	t.Parallel()
	fake, codes := setUp(t)
	fake.LoadText("SET code:abc ada")
	fault := fake.Inject(embertest.Fault{Command: "GETDEL", Times: 1, Effect: embertest.LoseReply()})

	_, err := codes.Redeem(t.Context(), "abc")
	require.ErrorIs(t, err, ErrBadCode)
	require.Equal(t, 1, fault.Struck())
}

func TestAnOutageIsAnErrorAndPasses(t *testing.T) {
	t.Parallel()
	fake, codes := setUp(t)
	code, err := codes.Issue(t.Context(), "ada")
	require.NoError(t, err)

	fake.Stop()
	_, err = codes.Redeem(t.Context(), code)
	require.Error(t, err)
	require.NotErrorIs(t, err, ErrBadCode)

	fake.Restart()
	_, err = codes.Redeem(t.Context(), code)
	require.NoError(t, err)
}

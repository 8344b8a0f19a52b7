package clients

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/alexedwards/scs/redisstore"
	"github.com/alexedwards/scs/v2"
	"github.com/gomodule/redigo/redis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSCSKeepsSessions(t *testing.T) {
	withRedigo(t, func(t *testing.T, pool *redis.Pool) {
		sessions := scs.New()
		sessions.Store = redisstore.New(pool)
		site := sessions.LoadAndSave(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ctx := r.Context()
			if r.URL.Path == "/logout" {
				assert.NoError(t, sessions.Destroy(ctx))
				return
			}
			sessions.Put(ctx, "visits", sessions.GetInt(ctx, "visits")+1)
			fmt.Fprint(w, sessions.GetInt(ctx, "visits"))
		}))
		visit := func(path, token string) (body, newToken string) {
			request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
			request.AddCookie(&http.Cookie{Name: "session", Value: token})
			site.ServeHTTP(response, request)
			require.Equal(t, http.StatusOK, response.Code)
			return response.Body.String(), response.Result().Cookies()[0].Value
		}
		everyonesVisits := func() (visits []int) {
			require.NoError(t, sessions.Iterate(t.Context(), func(ctx context.Context) error {
				visits = append(visits, sessions.GetInt(ctx, "visits"))
				return nil
			}))
			return visits
		}

		_, ada := visit("/", "")
		_, bob := visit("/", "")
		body, _ := visit("/", ada)
		assert.Equal(t, "2", body)
		assert.ElementsMatch(t, []int{2, 1}, everyonesVisits())

		c := pool.Get()
		defer c.Close()
		ttl, err := redis.Int(c.Do("TTL", "scs:session:"+ada))
		require.NoError(t, err)
		assert.InDelta(t, sessions.Lifetime.Seconds(), ttl, patience.Seconds())

		visit("/logout", bob)
		assert.Equal(t, []int{2}, everyonesVisits())
	})
}

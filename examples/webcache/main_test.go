package main

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARestartBeginsWarm(t *testing.T) {
	dir := t.TempDir()
	var bodies []string
	for _, misses := range []int64{2, 0} {
		store, mux, err := open(dir)
		require.NoError(t, err)
		get := func(path string) *httptest.ResponseRecorder {
			w := httptest.NewRecorder()
			mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
			return w
		}
		bodies = append(bodies, get("/primes/1000").Body.String())
		require.Equal(t, http.StatusNotFound, get("/primes/many").Code)
		stats, err := store.Stats()
		require.NoError(t, err)
		require.Equal(t, misses, stats.Misses)
		require.NoError(t, store.Close())
	}
	require.Contains(t, bodies[0], `"Primes":168`)
	require.Equal(t, bodies[0], bodies[1], "it was computed only once")
}

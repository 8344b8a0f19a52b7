// Webcache is an HTTP service with a slow back end behind an Ember cache. The
// cache is on disk, so a restart begins warm, and its figures are on expvar.
//
//	go run ./examples/webcache
//	curl localhost:8080/primes/5000000    # slow once, then quick, even after a restart
//	curl localhost:8080/debug/vars
package main

import (
	"context"
	"encoding/json"
	"errors"
	"expvar"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/ember/ember"
)

// An answer is what the back end works out.
type answer struct {
	Below, Primes int
	ComputedAt    time.Time
}

// countPrimes stands for any slow call.
func countPrimes(ctx context.Context, key string) (answer, error) {
	below, err := strconv.Atoi(key)
	if err != nil || below < 0 || below > 100_000_000 {
		return answer{}, ember.ErrNotFound
	}
	a, composite := answer{Below: below, ComputedAt: time.Now()}, make([]bool, below)
	for n := 2; n < below; n++ {
		if !composite[n] {
			if err := ctx.Err(); err != nil {
				return answer{}, err // nobody is waiting any more
			}
			a.Primes++
			for multiple := 2 * n; multiple < below; multiple += n {
				composite[multiple] = true
			}
		}
	}
	return a, nil
}

// open returns the store in dir, and the service on it.
func open(dir string) (*ember.Store, *http.ServeMux, error) {
	store, err := ember.Open(dir, ember.WithSync(ember.SyncEverySecond), ember.WithMaxMemory(64<<20, ember.AllKeysLFU))
	if err != nil {
		return nil, nil, err
	}
	answers, err := ember.NewCache(store, ember.CacheOptions[answer]{
		Prefix: "primes:", Load: countPrimes,
		TTL: time.Hour, Jitter: 5 * time.Minute, RefreshAhead: 10 * time.Minute, AbsentTTL: time.Minute,
	})
	if err != nil {
		return nil, nil, errors.Join(err, store.Close())
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /primes/{below}", func(w http.ResponseWriter, r *http.Request) {
		switch a, err := answers.Get(r.Context(), r.PathValue("below")); {
		case errors.Is(err, ember.ErrNotFound):
			http.NotFound(w, r)
		case err != nil:
			http.Error(w, "try again later", http.StatusServiceUnavailable)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(a) // the client has gone
		}
	})
	return store, mux, nil
}

func serve(addr, dir string) (err error) {
	store, mux, err := open(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	expvar.Publish("ember", expvar.Func(func() any {
		stats, _ := store.Stats() // all zero once the store has closed
		return stats
	}))
	mux.Handle("GET /debug/vars", expvar.Handler())

	server := &http.Server{Addr: addr, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	log.Printf("listening on %s", addr)
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "the address to listen on")
	dir := flag.String("dir", "webcache-data", "the directory that keeps the cache between runs")
	flag.Parse()
	if err := serve(*addr, *dir); err != nil {
		log.Fatal(err)
	}
}

package main

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"

	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/wire"
)

// asynqJobs returns how many jobs a second asynq puts through an empty server: ten producers
// enqueue about n, and then a worker with ten slots, whose handler does nothing, finishes them.
func asynqJobs(s *wire.Server, n int) float64 {
	const parallel = 10
	n -= n % parallel
	conn := asynq.RedisClientOpt{Addr: s.Addr, PoolSize: 2 * parallel}
	client := asynq.NewClient(conn)
	defer client.Close()
	worker := asynq.NewServer(conn, asynq.Config{Concurrency: parallel, TaskCheckInterval: 10 * time.Millisecond, LogLevel: asynq.ErrorLevel})
	defer worker.Shutdown()

	var handled atomic.Int64
	finished := func() bool {
		return handled.Load() == int64(n) && s.Do("GET", "asynq:{default}:processed").Str == strconv.Itoa(n)
	}
	took := measure.Time(func() {
		measure.Together(parallel, func(int) {
			for range n / parallel {
				measure.Must(client.Enqueue(asynq.NewTask("job", []byte(measure.Value))))
			}
		})
		measure.Check(worker.Start(asynq.HandlerFunc(func(context.Context, *asynq.Task) error {
			handled.Add(1)
			return nil
		})))
		for deadline := time.Now().Add(time.Minute); !finished(); time.Sleep(time.Millisecond) {
			measure.Require(time.Now().Before(deadline), s.Name, "did not finish its jobs")
		}
	})
	return float64(n) / (took / 1e9)
}

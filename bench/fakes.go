package main

import (
	"context"
	"errors"
	"net"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/report"
	"github.com/ember/ember/embertest"
	"github.com/ember/ember/internal/resp"
)

const fakesMethod = `A whole small test: start a fake, connect, send 20 commands one by one, and close both. The bare client costs next to
nothing, so that its time is the fake's own.`

var commands = [20][]string{
	{"SET", "name", "ada"}, {"GET", "name"}, {"INCR", "visits"}, {"EXPIRE", "visits", "60"}, {"TTL", "visits"},
	{"HSET", "user", "name", "ada", "age", "36"}, {"HGET", "user", "name"}, {"HGETALL", "user"},
	{"RPUSH", "jobs", "a", "b", "c"}, {"LPOP", "jobs"}, {"LRANGE", "jobs", "0", "-1"},
	{"SADD", "tags", "x", "y"}, {"SISMEMBER", "tags", "x"}, {"SMEMBERS", "tags"},
	{"ZADD", "board", "1", "ada", "2", "bob"}, {"ZSCORE", "board", "ada"}, {"ZRANGE", "board", "0", "-1"},
	{"EXISTS", "name"}, {"MGET", "name", "visits"}, {"DEL", "name"},
}

type dialer func(ctx context.Context, network, addr string) (net.Conn, error)

// A test is as much of one as a fake asks for when all goes well. It collects the clean-ups.
type test struct {
	testing.TB
	cleanups []func()
}

func (t *test) Cleanup(f func()) { t.cleanups = append(t.cleanups, f) }
func (*test) Helper()            {}
func (*test) Failed() bool       { return false }

func overTCP(addr string) dialer {
	return func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", addr) }
}

func fakes(r *run) {
	starts := []struct {
		over, name string
		start      func(*test) dialer
	}{
		{"over TCP", "miniredis", func(t *test) dialer { return overTCP(miniredis.RunT(t).Addr()) }},
		{"over TCP", measure.Ember, func(t *test) dialer { return overTCP(embertest.New(t).Addr()) }},
		{"in memory", "miniredis", func(t *test) dialer {
			m := miniredis.NewMiniRedis()
			t.Cleanup(m.Close)
			return func(context.Context, string, string) (net.Conn, error) { return m.Dial() }
		}},
		{"in memory", measure.Ember, func(t *test) dialer { return embertest.New(t).Dial }},
	}
	clients := []struct {
		name string
		run  func(context.Context, dialer) error
	}{{"go-redis", runGoRedis}, {"A bare client", runBare}}

	var sheet measure.Sheet
	tests := r.size(200)
	for range r.rounds(4) {
		for _, client := range clients {
			for _, fake := range starts {
				r.doing(client.name, fake.over, fake.name)
				took := measure.Time(func() {
					for range tests {
						t := new(test)
						measure.Check(client.run(context.Background(), fake.start(t)))
						for _, cleanup := range t.cleanups {
							cleanup()
						}
					}
				})
				sheet.Record(client.name+", "+fake.over, report.Nanoseconds, report.Times(2), fake.name, took/float64(tests))
			}
		}
	}
	r.add(sheet.Table("A test of 20 commands", 0))
}

func runGoRedis(ctx context.Context, dial dialer) error {
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:0", Dialer: dial})
	defer client.Close()
	for _, command := range commands {
		args := make([]any, len(command))
		for i, arg := range command {
			args[i] = arg
		}
		if err := client.Do(ctx, args...).Err(); err != nil {
			return err
		}
	}
	return nil
}

// runBare is a client that costs next to nothing, so that the time is the fake's own.
func runBare(ctx context.Context, dial dialer) error {
	conn, err := dial(ctx, "", "")
	if err != nil {
		return err
	}
	defer conn.Close()
	replies, request := resp.NewReader(conn), make([]byte, 0, 128)
	for _, command := range commands {
		if _, err := conn.Write(resp.AppendCommand(request, command...)); err != nil {
			return err
		}
		if reply, err := replies.Read(); err != nil {
			return err
		} else if reply.Kind == resp.Error {
			return errors.New(reply.Str)
		}
	}
	return nil
}

// Package fakes times a whole small test on embertest and on miniredis:
//
//	go -C bench test ./fakes -bench . -count 10
package fakes

import (
	"context"
	"errors"
	"net"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/ember/ember/embertest"
	"github.com/ember/ember/internal/resp"
)

var commands = [20][]string{
	{"SET", "name", "ada"}, {"GET", "name"}, {"INCR", "visits"}, {"EXPIRE", "visits", "60"}, {"TTL", "visits"},
	{"HSET", "user", "name", "ada", "age", "36"}, {"HGET", "user", "name"}, {"HGETALL", "user"},
	{"RPUSH", "jobs", "a", "b", "c"}, {"LPOP", "jobs"}, {"LRANGE", "jobs", "0", "-1"},
	{"SADD", "tags", "x", "y"}, {"SISMEMBER", "tags", "x"}, {"SMEMBERS", "tags"},
	{"ZADD", "board", "1", "ada", "2", "bob"}, {"ZSCORE", "board", "ada"}, {"ZRANGE", "board", "0", "-1"},
	{"EXISTS", "name"}, {"MGET", "name", "visits"}, {"DEL", "name"},
}

type dialer func(ctx context.Context, network, addr string) (net.Conn, error)

// A test collects the clean-ups of one iteration.
type test struct {
	*testing.B
	cleanups []func()
}

func (t *test) Cleanup(f func()) { t.cleanups = append(t.cleanups, f) }

func overTCP(addr string) dialer {
	return func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", addr) }
}

// BenchmarkTest starts a fake, connects, sends 20 commands one by one, and closes both.
func BenchmarkTest(b *testing.B) {
	fakes := []struct {
		name  string
		start func(*test) dialer
	}{
		{"over=tcp/fake=miniredis", func(t *test) dialer { return overTCP(miniredis.RunT(t).Addr()) }},
		{"over=tcp/fake=ember", func(t *test) dialer { return overTCP(embertest.New(t).Addr()) }},
		{"over=memory/fake=miniredis", func(t *test) dialer {
			m := miniredis.NewMiniRedis()
			t.Cleanup(m.Close)
			return func(context.Context, string, string) (net.Conn, error) { return m.Dial() }
		}},
		{"over=memory/fake=ember", func(t *test) dialer { return embertest.New(t).Dial }},
	}
	clients := []struct {
		name string
		run  func(context.Context, dialer) error
	}{{"go-redis", runGoRedis}, {"bare", runBare}}

	for _, client := range clients {
		for _, fake := range fakes {
			b.Run("client="+client.name+"/"+fake.name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					t := &test{B: b}
					if err := client.run(b.Context(), fake.start(t)); err != nil {
						b.Fatal(err)
					}
					for _, cleanup := range t.cleanups {
						cleanup()
					}
				}
			})
		}
	}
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

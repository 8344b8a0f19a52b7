package main

import (
	"bytes"
	"encoding/csv"
	"net"
	"os/exec"
	"strconv"
	"strings"

	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/report"
	"github.com/ember/ember/bench/wire"
)

const tcpMethod = "`redis-benchmark -c 50 -r 1000000 -d 32`, with `-P 64` and without, over loopback against `ember serve` and each server." + `
Every round has new processes. The client shares the machine's cores, and may be the limit; the servers run without I/O threads,
and with their latency tracking and slow log off.`

func tcp(r *run) {
	program := wire.BuildEmber(r.scratch)
	var pipelined, single measure.Sheet
	for range r.rounds(2) {
		withServers(program, func(servers []*wire.Server) {
			for _, part := range []struct {
				sheet           *measure.Sheet
				commands        string
				depth, requests int
			}{{&pipelined, "SET GET LPUSH SADD HSET ZADD", 64, 1_000_000}, {&single, "SET GET", 1, 80_000}} {
				l := load{clients: 50, depth: part.depth, requests: r.size(part.requests), keys: 1_000_000}
				for command := range strings.FieldsSeq(part.commands) {
					for _, s := range servers {
						r.doing(command, s.Name)
						part.sheet.Record(command, report.PerSecond, report.Times(1), s.Name, redisBenchmark(s, command, l))
					}
				}
			}
		})
	}
	r.add(pipelined.Table("Pipelines of 64", 2), single.Table("One command at a time", 0))
}

// withServers runs f on three new processes: Ember, from this program, Redis and Valkey.
func withServers(program string, f func([]*wire.Server)) {
	own := wire.Serve(program)
	defer own.Close()
	redis := wire.Start(wire.Redis)
	defer redis.Close()
	valkey := wire.Start(wire.Valkey)
	defer valkey.Close()
	f([]*wire.Server{own, redis, valkey})
}

// A load is what redis-benchmark sends.
type load struct{ clients, depth, requests, keys int }

// redisBenchmark returns the requests per second of one of redis-benchmark's tests.
func redisBenchmark(s *wire.Server, command string, l load) float64 {
	host, port, err := net.SplitHostPort(s.Addr)
	measure.Check(err)
	s.Do("CONFIG", "RESETSTAT")
	out := measure.Must(exec.Command("redis-benchmark", "-h", host, "-p", port, "-t", command, "--csv", "-d", "32",
		"-c", strconv.Itoa(l.clients), "-r", strconv.Itoa(l.keys), "-P", strconv.Itoa(l.depth), "-n", strconv.Itoa(l.requests)).Output())
	stats, name := s.Info("commandstats"), "cmdstat_"+strings.ToLower(command)
	measure.Require(stats.Part(name, "calls") >= float64(l.requests) && stats.Part(name, "failed_calls") == 0, s.Name, "reports", stats[name])
	records := measure.Must(csv.NewReader(bytes.NewReader(out)).ReadAll())
	measure.Require(len(records) == 2, "redis-benchmark printed", string(out))
	return measure.Must(strconv.ParseFloat(records[1][1], 64))
}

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
		servers := []*wire.Server{wire.Serve(program)}
		func() {
			defer func() {
				for _, s := range servers {
					s.Close()
				}
			}()
			servers = append(servers, wire.Start(wire.Redis))
			servers = append(servers, wire.Start(wire.Valkey))
			for _, part := range []struct {
				sheet           *measure.Sheet
				commands        string
				depth, requests int
			}{{&pipelined, "SET GET LPUSH SADD HSET ZADD", 64, 1_000_000}, {&single, "SET GET", 1, 80_000}} {
				for command := range strings.FieldsSeq(part.commands) {
					for _, s := range servers {
						r.doing(command, s.Name)
						part.sheet.Record(command, report.PerSecond, report.Times(1), s.Name, redisBenchmark(s, command, part.depth, r.size(part.requests)))
					}
				}
			}
		}()
	}
	r.add(pipelined.Table("Pipelines of 64", 2), single.Table("One command at a time", 0))
}

// redisBenchmark returns the requests per second of one of redis-benchmark's tests.
func redisBenchmark(s *wire.Server, command string, depth, requests int) float64 {
	host, port, err := net.SplitHostPort(s.Addr)
	measure.Check(err)
	s.Do("CONFIG", "RESETSTAT")
	out := measure.Must(exec.Command("redis-benchmark", "-h", host, "-p", port, "-t", command, "--csv", "-c", "50", "-r", "1000000",
		"-d", "32", "-P", strconv.Itoa(depth), "-n", strconv.Itoa(requests)).Output())
	stats, name := s.Info("commandstats"), "cmdstat_"+strings.ToLower(command)
	measure.Require(stats.Part(name, "calls") >= float64(requests) && stats.Part(name, "failed_calls") == 0, s.Name, "reports", stats[name])
	records := measure.Must(csv.NewReader(bytes.NewReader(out)).ReadAll())
	measure.Require(len(records) == 2, "redis-benchmark printed", string(out))
	return measure.Must(strconv.ParseFloat(records[1][1], 64))
}

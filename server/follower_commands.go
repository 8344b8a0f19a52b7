package server

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/ember/ember/internal/number"
)

func cmdReplConf(c *call) error {
	if c.args.left()%2 != 0 {
		return errSyntax
	}
	in := &c.client.introduction
	for c.args.more() {
		switch word := c.args.next(); strings.ToLower(word) {
		case "listening-port":
			in.port = c.args.int64()
		case "ip-address":
			in.ip = c.args.address()
		case "capa":
			capability := c.args.next()
			in.psync2 = in.psync2 || isWord(capability, "psync2")
			in.redis8 = in.redis8 || isWord(capability, "rdb-channel-repl")
			in.ember = in.ember || isWord(capability, "ember")
		case "version":
			major, _, _ := strings.Cut(c.args.next(), ".")
			n, ok := number.ParseInt(major)
			if !ok || n < 1 || n > math.MaxUint8 {
				return refusal("ERR Unrecognized version format")
			}
			in.valkey = int(n)
		case "rdb-only":
			in.rdbOnly = c.args.int64In(0, 1, nil) == 1
		case "rdb-filter-only":
			return refusal("ERR Unsupported rdb-filter-only option: " + echo(c.args.next(), maxEcho))
		case "ack":
			c.acknowledge()
			return nil
		case "getack": // only a primary's is answered
			return nil
		default:
			return refusal("ERR Unrecognized REPLCONF option: " + echo(word, maxEcho))
		}
	}
	return c.reply.ok(c.args.end())
}

// address reads a host's name or number, which INFO will show.
func (a *arguments) address() string {
	host := a.next()
	if len(host) > 255 || strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r > '~' || r == ',' || r == '=' }) {
		a.fail(refusal("ERR Invalid host"))
		return ""
	}
	return strings.Clone(host)
}

// acknowledge takes the rest of REPLCONF ACK, which has no reply even if it is wrong.
func (c *call) acknowledge() {
	acked, synced := c.args.int64(), int64(-1)
	if c.args.accept("FACK") {
		synced = c.args.int64()
	}
	f := c.client.follower
	if f == nil || f.history == nil || c.args.err != nil {
		return
	}
	f.history.mu.Lock()
	f.acked, f.synced, f.heard = max(f.acked, acked), max(f.synced, synced), time.Now()
	f.history.mu.Unlock()
	c.server.replication.acks.broadcast()
}

func cmdSync(c *call) error { return c.serveFollower("", 0) }

func cmdPSync(c *call) error {
	id, next := c.args.next(), c.args.int64()
	if c.args.accept("FAILOVER") {
		return refusal("ERR PSYNC FAILOVER is not supported; promote this server with REPLICAOF NO ONE")
	}
	if c.args.err != nil {
		return c.args.err
	}
	return c.serveFollower(cmp.Or(id, "?"), max(next, 0)-1)
}

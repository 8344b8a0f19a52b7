package server

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/evict"
	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/pubsub"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/internal/stream"
)

// A config is the server's own settings. It is never changed, only replaced.
type config struct {
	password      string // as last given to requirepass; it is the default user that is checked
	denialEntries int64
	maxClients    int64
	maxBulk       int64
	busyMillis    int64
	trackedKeys   int64
	idleSeconds   int64
	tuning        tuning
	outputLimits  [classes]outputLimit

	slowMicros, slowEntries, slowArgs, slowArgBytes int64

	primaryUser, primaryPassword                           string // for REPLICAOF
	primaryTLS                                             bool
	backlogBytes, backlogSeconds, pingSeconds, linkSeconds int64
}

func newConfig(o options) *config {
	c := &config{
		password: o.Password, maxClients: 10_000, maxBulk: resp.MaxBulk, busyMillis: 5000, trackedKeys: 1_000_000,
		denialEntries: 128, slowMicros: 10_000, slowEntries: 128, slowArgs: 32, slowArgBytes: 128,
		backlogBytes: 16 << 20, backlogSeconds: 3600, pingSeconds: 10, linkSeconds: 60, tuning: defaultTuning(),
		outputLimits: [classes]outputLimit{
			classNormal:  {hard: 1 << 30}, // Redis has none, but this memory is the host program's
			classReplica: {256 << 20, 64 << 20, 60},
			classPubSub:  {32 << 20, 8 << 20, 60},
			classGuest:   {hard: 1 << 20},
		},
	}
	if o.MaxClients > 0 {
		c.maxClients = int64(o.MaxClients)
	}
	return c
}

// seconds returns a setting that is in seconds as a duration.
func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }

// replyLimit is the most that a client's replies may come to before they are sent, or 0. A request can name one large
// value many times, so the size of the data does not bound its reply.
func (c *config) replyLimit() int64 {
	if hard := c.outputLimits[classNormal].hard; hard > 0 {
		return min(hard, math.MaxInt64/2) + flushAt // for those that come before it in a pipeline
	}
	return 0
}

// settings are a copy of all that CONFIG reaches, in the server and in the store. CONFIG SET edits one and then
// applies it, so that it changes all of its parameters or none.
type settings struct {
	config
	packing       engine.Packing
	limit         engine.Limit
	notifications pubsub.Classes
	disk          ember.DiskStats
	port          int
	cluster       bool
	newPassword   bool
}

func (s *Server) settings() settings {
	s.mu.Lock()
	port := s.port()
	s.mu.Unlock()
	return settings{
		config: *s.config.Load(), packing: s.engine.Packing(), notifications: s.engine.Notifications(), disk: s.store.DiskStats(),
		limit: s.engine.Limit(), port: port, cluster: s.node != nil,
	}
}

func (c *call) apply(old, next settings) error {
	if next.limit != old.limit {
		if err := c.scope().SetLimit(next.limit); err != nil {
			return err
		}
	}
	s := c.server
	s.config.Store(&next.config)
	if next.newPassword {
		s.users.requirePassword(next.password)
	}
	if next.idleSeconds != old.idleSeconds {
		s.mu.Lock()
		s.armIdleTimer(0)
		s.mu.Unlock()
	}
	s.tracking.trim(next.trackedKeys)
	if next.packing != old.packing {
		s.engine.SetPacking(next.packing)
	}
	if next.notifications != old.notifications {
		s.engine.SetNotifications(next.notifications)
	}
	return nil
}

func (s *settings) list() []setting {
	const unbounded = math.MaxInt64
	p := &s.packing
	fsync := "everysec"
	if s.disk.Durable && s.disk.Sync == ember.SyncAlways {
		fsync = "always"
	}
	databases := "16"
	if s.cluster {
		databases = "1"
	}
	return slices.Concat(s.tuning.list(), s.facts(), []setting{
		{"requirepass", func() string { return s.password }, s.setPassword},
		integer("acllog-max-len", &s.denialEntries, 0, unbounded),
		{"client-output-buffer-limit", s.outputLimitsText, s.setOutputLimits},
		{"notify-keyspace-events", func() string { return s.notifications.String() }, func(v string) (err error) {
			s.notifications, err = pubsub.ParseClasses(v)
			return err
		}},
		size("maxmemory", &s.limit.Bytes, 0, unbounded),
		{"maxmemory-policy", func() string { return ember.EvictionPolicy(s.limit.Policy).String() }, s.setPolicy},
		integer("maxclients", &s.maxClients, 1, math.MaxUint32),
		integer("timeout", &s.idleSeconds, 0, math.MaxInt32),
		size("proto-max-bulk-len", &s.maxBulk, 1<<20, resp.MaxBulk),
		integer("tracking-table-max-keys", &s.trackedKeys, 0, unbounded),
		integer("busy-reply-threshold lua-time-limit", &s.busyMillis, 0, unbounded),
		integer("slowlog-log-slower-than", &s.slowMicros, -1, unbounded),
		integer("slowlog-max-len", &s.slowEntries, 0, unbounded),
		integer("slowlog-entry-max-argc", &s.slowArgs, 2, math.MaxInt32),
		size("slowlog-entry-max-string-len", &s.slowArgBytes, 1, unbounded),

		text("masteruser", &s.primaryUser),
		text("masterauth", &s.primaryPassword),
		boolean("tls-replication", &s.primaryTLS),
		size("repl-backlog-size", &s.backlogBytes, 1, unbounded),
		integer("repl-backlog-ttl", &s.backlogSeconds, 0, math.MaxInt32),
		integer("repl-ping-replica-period repl-ping-slave-period", &s.pingSeconds, 1, math.MaxInt32),
		integer("repl-timeout", &s.linkSeconds, 1, math.MaxInt32),
		fixed("replica-read-only slave-read-only", "yes"),

		integer("hash-max-listpack-entries hash-max-ziplist-entries", &p.HashEntries, 0, math.MaxInt),
		size("hash-max-listpack-value hash-max-ziplist-value", &p.HashValue, 0, math.MaxInt),
		integer("list-max-listpack-size list-max-ziplist-size", &p.ListSize, math.MinInt32, math.MaxInt32),
		integer("set-max-intset-entries", &p.IntsetEntries, 0, math.MaxInt),
		integer("set-max-listpack-entries", &p.SetEntries, 0, math.MaxInt),
		integer("set-max-listpack-value", &p.SetValue, 0, math.MaxInt),
		integer("zset-max-listpack-entries zset-max-ziplist-entries", &p.ZSetEntries, 0, math.MaxInt),
		size("zset-max-listpack-value zset-max-ziplist-value", &p.ZSetValue, 0, math.MaxInt),
		size("hll-sparse-max-bytes", &p.HLLSparseBytes, 0, math.MaxInt),
		integer("stream-node-max-entries", &p.StreamNodeEntries, 0, math.MaxInt),
		size("stream-node-max-bytes", &p.StreamNodeBytes, 0, math.MaxInt),
		integer("stream-idmp-duration", &p.StreamRetention.Seconds, 1, stream.MaxSeconds),
		integer("stream-idmp-maxsize", &p.StreamRetention.PerProducer, 1, stream.MaxPerProducer),

		fixed("acl-pubsub-default", "resetchannels"),
		fixed("appendonly", yesOrNo(s.disk.Durable)),
		fixed("appendfsync", fsync),
		fixed("client-query-buffer-limit", strconv.Itoa(maxStash)),
		fixed("cluster-enabled", yesOrNo(s.cluster)),
		fixed("databases", databases),
		fixed("protected-mode", "yes"),
		fixed("save", ""),
	})
}

// setPassword leaves passwords from ACL SETUSER alone if requirepass was empty and stays so.
func (s *settings) setPassword(password string) error {
	s.newPassword = password != "" || s.password != ""
	s.password = strings.Clone(password)
	return nil
}

func (s *settings) setPolicy(name string) error {
	var p ember.EvictionPolicy
	if p.UnmarshalText([]byte(name)) != nil {
		return errors.New("argument(s) must be one of the following: volatile-lru, volatile-lfu, volatile-random, " +
			"volatile-ttl, volatile-lrm, allkeys-lru, allkeys-lfu, allkeys-random, allkeys-lrm, noeviction")
	}
	s.limit.Policy = evict.Policy(p)
	return nil
}

func (c *config) outputLimitsText() string {
	var text []string
	for class, name := range []string{classNormal: "normal", classReplica: "slave", classPubSub: "pubsub"} {
		limit := c.outputLimits[class]
		text = append(text, fmt.Sprintf("%s %d %d %d", name, limit.hard, limit.soft, limit.softSeconds))
	}
	return strings.Join(text, " ")
}

func (c *config) setOutputLimits(text string) error {
	byName := map[string]clientClass{"normal": classNormal, "slave": classReplica, "replica": classReplica, "pubsub": classPubSub}
	words := strings.Fields(text)
	if len(words)%4 != 0 {
		return errors.New("Wrong number of arguments in buffer limit configuration.")
	}
	for ; len(words) > 0; words = words[4:] {
		class, known := byName[strings.ToLower(words[0])]
		if !known {
			return errors.New("Invalid client class specified in buffer limit configuration.")
		}
		hard, hardOK := number.ParseSize(words[1])
		soft, softOK := number.ParseSize(words[2])
		seconds, secondsOK := number.ParseInt(words[3])
		if !hardOK || !softOK || !secondsOK || seconds < 0 {
			return errors.New("Error in hard, soft or soft_seconds setting in buffer limit configuration.")
		}
		c.outputLimits[class] = outputLimit{hard, soft, seconds}
	}
	return nil
}

package server

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/acl"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/pubsub"
)

var infoCommands = []command{
	{name: "info", arity: -1, flags: anyTime, acl: aclDangerous,
		tips: "nondeterministic_output request_policy:all_shards response_policy:special",
		run:  cmdInfo, syntax: "[section...]", summary: "Reports the server's state and counts."},
}

// A report is the text of INFO, and what it is written from.
type report struct {
	text    []byte
	server  *Server
	store   engine.Stats
	disk    ember.DiskStats
	now     time.Time
	clients []clientView
	roles   replicationView
	topics  [pubsub.Kinds]int
	tracked trackingCounts
}

var infoSections = []struct {
	title     string
	byDefault bool
	write     func(*report) // called with the server's lock held
}{
	{"Server", true, (*report).identity},
	{"Clients", true, (*report).connections},
	{"Memory", true, (*report).memory},
	{"Persistence", true, (*report).persistence},
	{"Stats", true, (*report).counts},
	{"Replication", true, (*report).replication},
	{"Modules", true, func(*report) {}},
	{"Commandstats", false, (*report).commands},
	{"Errorstats", true, (*report).errors},
	{"Cluster", true, func(r *report) { r.add("cluster_enabled", r.server.node != nil) }},
	{"Keyspace", true, (*report).keyspace},
}

func (c *call) storeStats() (st engine.Stats, err error) {
	err = c.scope().All().Read(func(v engine.View) error {
		st = v.Stats()
		return nil
	})
	return st, err
}

func cmdInfo(c *call) error {
	store, err := c.storeStats()
	if err != nil {
		return err
	}
	s := c.server
	r := &report{server: s, store: store, disk: s.store.DiskStats(), now: s.engine.Clock().Now(), clients: c.viewClients()}
	r.roles = c.viewReplication()
	for kind := range pubsub.Kinds {
		r.topics[kind] = s.engine.Hub().Count(kind)
	}
	r.tracked = s.tracking.counts()
	names := c.args.rest()
	asked := func(word string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return isWord(name, word) })
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, section := range infoSections {
		if asked(section.title) || asked("all") || asked("everything") || section.byDefault && (len(names) == 0 || asked("default")) {
			if len(r.text) > 0 {
				r.text = append(r.text, "\r\n"...)
			}
			r.text = fmt.Appendf(r.text, "# %s\r\n", section.title)
			section.write(r)
		}
	}
	c.reply.Verbatim(string(r.text))
	return nil
}

// add writes one field. A bool is 1 or 0.
func (r *report) add(name string, value any) {
	if b, ok := value.(bool); ok {
		if value = 0; b {
			value = 1
		}
	}
	r.text = fmt.Appendf(r.text, "%s:%v\r\n", name, value)
}

// emberVersion returns the version of this module that the program was built with.
func emberVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == "github.com/ember/ember" && m.Version != "" {
				return strings.Trim(m.Version, "v()")
			}
		}
	}
	return "devel"
}

func (r *report) runID() string {
	if r.server.runID == "" {
		r.server.runID = randomID()
	}
	return r.server.runID
}

func (r *report) identity() {
	uptime := int64(r.now.Sub(r.server.startedAt) / time.Second)
	r.add("redis_version", redisVersion)
	r.add("ember_version", emberVersion())
	r.add("redis_mode", r.server.mode())
	r.add("os", runtime.GOOS+" "+runtime.GOARCH)
	r.add("arch_bits", strconv.IntSize)
	r.add("go_version", runtime.Version())
	r.add("process_id", os.Getpid())
	r.add("run_id", r.runID())
	r.add("tcp_port", r.server.port())
	r.add("server_time_usec", r.now.UnixMicro())
	r.add("uptime_in_seconds", uptime)
	r.add("uptime_in_days", uptime/(24*60*60))
}

func (r *report) connections() {
	count := func(matches clientFilter) (n int) {
		for _, v := range r.clients {
			if matches(v) {
				n++
			}
		}
		return n
	}
	r.add("connected_clients", len(r.clients))
	r.add("maxclients", r.server.config.Load().maxClients)
	r.add("blocked_clients", count(func(v clientView) bool { return v.blocked }))
	r.add("tracking_clients", count(func(v clientView) bool { return v.tracking.on }))
	r.add("pubsub_clients", count(func(v clientView) bool { return v.subscribed() }))
	r.add("watching_clients", count(func(v clientView) bool { return v.watching > 0 }))
}

// addSize writes a number of bytes, and a second field that has it in a unit.
func (r *report) addSize(name string, bytes int64) {
	r.add(name, bytes)
	human := strconv.FormatInt(bytes, 10) + "B"
	for i, unit := range "KMGTP" {
		if scale := int64(1) << (10 * (i + 1)); bytes >= scale {
			human = fmt.Sprintf("%.2f%c", float64(bytes)/float64(scale), unit)
		}
	}
	r.add(name+"_human", human)
}

func (r *report) memory() {
	r.addSize("used_memory", r.store.Bytes)
	r.addSize("maxmemory", r.store.Limit.Bytes)
	r.add("maxmemory_policy", ember.EvictionPolicy(r.store.Limit.Policy))
	r.add("number_of_cached_scripts", r.server.scripts.cache.len())
}

func (r *report) persistence() {
	status := func(err error) string {
		if err != nil {
			return "err"
		}
		return "ok"
	}
	d := r.disk
	busy := r.server.saving || d.Snapshotting
	r.add("loading", false)
	r.add("async_loading", false)
	r.add("rdb_bgsave_in_progress", busy)
	r.add("rdb_last_save_time", r.server.lastSave(d).Unix())
	r.add("rdb_last_bgsave_status", status(d.SnapshotErr))
	r.add("rdb_saves", d.Snapshots)
	r.add("aof_enabled", d.Durable)
	r.add("aof_rewrite_in_progress", busy)
	r.add("aof_last_bgrewrite_status", status(d.SnapshotErr))
	r.add("aof_last_write_status", status(d.LogErr))
	if d.Durable {
		r.add("aof_current_size", d.SnapshotBytes+d.LogBytes)
		r.add("aof_base_size", d.SnapshotBytes)
	}
}

func (r *report) counts() {
	s := &r.server.stats
	r.add("total_connections_received", s.connections)
	r.add("total_commands_processed", s.served)
	r.add("total_net_input_bytes", s.received)
	r.add("total_net_output_bytes", s.sent)
	r.add("rejected_connections", s.refused)
	r.add("sync_full", s.syncs.full)
	r.add("sync_partial_ok", s.syncs.partial)
	r.add("sync_partial_err", s.syncs.refused)
	r.add("expired_keys", r.store.Expired-s.baseline.Expired)
	r.add("evicted_keys", r.store.Evicted-s.baseline.Evicted)
	r.add("keyspace_hits", r.store.Hits-s.baseline.Hits)
	r.add("keyspace_misses", r.store.Misses-s.baseline.Misses)
	r.add("pubsub_channels", r.topics[pubsub.Channel])
	r.add("pubsub_patterns", r.topics[pubsub.Pattern])
	r.add("pubsubshard_channels", r.topics[pubsub.Shard])
	r.add("tracking_total_keys", r.tracked.keys)
	r.add("tracking_total_items", r.tracked.items)
	r.add("tracking_total_prefixes", r.tracked.prefixes)
	r.add("total_error_replies", s.errorReplies)
	r.add("client_output_buffer_limit_disconnections", s.slowReaders)
	r.add("acl_access_denied_auth", s.denied[deniedLogin])
	r.add("acl_access_denied_cmd", s.denied[acl.DeniedCommand])
	r.add("acl_access_denied_key", s.denied[acl.DeniedKey])
	r.add("acl_access_denied_channel", s.denied[acl.DeniedChannel])
}

func (r *report) commands() {
	byName := func(a, b tally) int { return strings.Compare(a.cmd.name, b.cmd.name) }
	for _, t := range slices.SortedFunc(slices.Values(r.server.stats.commands), byName) {
		r.add("cmdstat_"+t.cmd.name, fmt.Sprintf("calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
			t.calls, t.time.Microseconds(), t.time.Seconds()*1e6/float64(max(t.calls, 1)), t.rejected, t.failed))
	}
}

func (r *report) errors() {
	counts := r.server.stats.errors
	unsafeBytes := strings.NewReplacer("\r", "_", "\n", "_", ":", "_", "#", "_")
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		r.add("errorstat_"+unsafeBytes.Replace(code), fmt.Sprint("count=", *counts[code]))
	}
}

func (r *report) keyspace() {
	for db, keys := range r.store.Keys {
		if keys > 0 {
			// An avg_ttl of 0 is Redis's own for "not estimated", and parsers expect the field.
			r.add("db"+strconv.Itoa(db), fmt.Sprintf("keys=%d,expires=%d,avg_ttl=0", keys, r.store.Timed[db]))
		}
	}
}

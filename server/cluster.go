package server

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/slot"
)

// A node is the server's identity in cluster mode.
type node struct{ id, shardID string }

func newNode() *node { return &node{randomID(), randomID()} }

// mode is the word that HELLO and INFO have for the server.
func (s *Server) mode() string {
	if s.node != nil {
		return "cluster"
	}
	return "standalone"
}

const clusterEdit = flagAdmin | flagStale | flagNoAsyncLoading

var clusterCommands = []command{
	{name: "asking", arity: 1, flags: flagFast, acl: aclConnection,
		run: inCluster(cmdAsking), summary: "Allows the next command on a slot that is being imported; none ever is."},
	{name: "readonly", arity: 1, flags: anyTime | flagFast, acl: aclConnection,
		run: inCluster(cmdReadOnly), summary: "Marks this connection as content to read from a replica."},
	{name: "readwrite", arity: 1, flags: anyTime | flagFast, acl: aclConnection,
		run: inCluster(cmdReadOnly), summary: "Undoes READONLY."},
	{name: "cluster", arity: -2, summary: "Inspects the cluster, in cluster mode.", subcommands: []command{
		{name: "count-failure-reports", arity: 3, flags: anyTime | flagAdmin, tips: changeable,
			run: inCluster(cmdClusterFailureReports), syntax: "node-id", summary: "Counts the reports that a node has failed."},
		{name: "countkeysinslot", arity: 3, flags: flagStale,
			run: inCluster(cmdClusterCountKeysInSlot), syntax: "slot", summary: "Counts the keys of a slot."},
		{name: "getkeysinslot", arity: 4, flags: flagStale, tips: changeable,
			run: inCluster(cmdClusterGetKeysInSlot), syntax: "slot count", summary: "Lists some keys of a slot."},
		{name: "help", arity: 2, flags: anyTime, run: inCluster(cmdHelp), summary: helpCommand.summary},
		{name: "info", arity: 2, flags: anyTime, tips: changeable,
			run: inCluster(cmdClusterInfo), summary: "Reports the cluster's state."},
		{name: "keyslot", arity: 3, flags: anyTime,
			run: inCluster(cmdClusterKeySlot), syntax: "key", summary: "Gives the slot of a key."},
		{name: "links", arity: 2, flags: anyTime, tips: changeable,
			run: inCluster(cmdClusterLinks), summary: "Lists the connections to other nodes."},
		{name: "myid", arity: 2, flags: anyTime, run: inCluster(cmdClusterMyID), summary: "Gives the node's name."},
		{name: "myshardid", arity: 2, flags: anyTime, tips: changeable,
			run: inCluster(cmdClusterMyShardID), summary: "Gives the name of the node's shard."},
		{name: "nodes", arity: 2, flags: anyTime, tips: changeable,
			run: inCluster(cmdClusterNodes), summary: "Describes the nodes, one to a line."},
		{name: "replicas", arity: 3, flags: anyTime | flagAdmin, tips: changeable,
			run: inCluster(cmdClusterReplicas), syntax: "node-id", summary: "Lists the nodes that replicate a node."},
		{name: "shards", arity: 2, flags: anyTime, tips: changeable,
			run: inCluster(cmdClusterShards), summary: "Lists each shard's slots and nodes."},
		{name: "slaves", arity: 3, flags: anyTime | flagAdmin, tips: changeable,
			run: inCluster(cmdClusterReplicas), syntax: "node-id", summary: "Is the old name of CLUSTER REPLICAS."},
		{name: "slots", arity: 2, flags: anyTime, tips: changeable,
			run: inCluster(cmdClusterSlots), summary: "Lists each range of slots with its nodes."},

		forManyNodes("addslots", -3, clusterEdit),
		forManyNodes("addslotsrange", -4, clusterEdit),
		forManyNodes("bumpepoch", 2, clusterEdit),
		forManyNodes("delslots", -3, clusterEdit),
		forManyNodes("delslotsrange", -4, clusterEdit),
		forManyNodes("failover", -2, clusterEdit),
		forManyNodes("flushslots", 2, clusterEdit),
		forManyNodes("forget", 3, clusterEdit),
		forManyNodes("meet", -4, clusterEdit),
		forManyNodes("migration", -4, clusterEdit),
		forManyNodes("replicate", 3, clusterEdit),
		forManyNodes("reset", -2, flagAdmin|flagNoScript|flagStale),
		forManyNodes("saveconfig", 2, clusterEdit),
		forManyNodes("set-config-epoch", 3, clusterEdit),
		forManyNodes("setslot", -4, clusterEdit),
		forManyNodes("slot-stats", -4, anyTime),
		forManyNodes("syncslots", -3, clusterEdit),
	}},
}

// inCluster refuses a command outside cluster mode as Redis does: some clients probe, and look for "cluster" in the error.
func inCluster(run func(*call) error) func(*call) error {
	return func(c *call) error {
		if c.server.node == nil {
			return refusal("ERR This instance has cluster support disabled")
		}
		return run(c)
	}
}

func forManyNodes(name string, arity int, flags flag) command {
	const why = "the cluster is always one node that owns every slot"
	return command{name: name, arity: arity, flags: flags, summary: "Refused, since " + why + ".", run: inCluster(func(*call) error {
		return refusal("ERR CLUSTER " + strings.ToUpper(name) + " is not supported: " + why)
	})}
}

func cmdAsking(c *call) error { return c.reply.ok(nil) }

func cmdReadOnly(c *call) error {
	c.client.state.readsReplicas = c.cmd.name == "readonly"
	return c.reply.ok(nil)
}

func cmdClusterKeySlot(c *call) error { return c.reply.int(slot.Of(c.args.next()), nil) }

func cmdClusterMyID(c *call) error { return c.reply.bulk(c.server.node.id, nil) }

func cmdClusterMyShardID(c *call) error { return c.reply.bulk(c.server.node.shardID, nil) }

func cmdClusterLinks(c *call) error { return c.reply.strings(nil, nil) }

func cmdClusterReplicas(c *call) error { return c.reply.strings(nil, c.knownNode()) }

func cmdClusterFailureReports(c *call) error { return c.reply.int(0, c.knownNode()) }

// knownNode reads the name of a node, which must be this one.
func (c *call) knownNode() error {
	if id := c.args.next(); id != c.server.node.id {
		return refusal("ERR Unknown node " + echo(id, maxEcho))
	}
	return nil
}

func cmdClusterInfo(c *call) error {
	var r report
	r.add("cluster_state", "ok")
	r.add("cluster_slots_assigned", slot.Count)
	r.add("cluster_slots_ok", slot.Count)
	r.add("cluster_slots_pfail", 0)
	r.add("cluster_slots_fail", 0)
	r.add("cluster_known_nodes", 1)
	r.add("cluster_size", 1)
	r.add("cluster_current_epoch", 0)
	r.add("cluster_my_epoch", 0)
	r.add("cluster_stats_messages_sent", 0)
	r.add("cluster_stats_messages_received", 0)
	c.reply.Verbatim(string(r.text))
	return nil
}

// endpoint returns where the client can reach the node: where it has. A client that came in memory or by a Unix
// socket has a dialer that ignores addresses, and gets one that can lead to no other server.
func (c *client) endpoint() (host string, port int64) {
	if addr, ok := c.conn.LocalAddr().(*net.TCPAddr); ok {
		return addr.IP.String(), int64(addr.Port)
	}
	return "ember.invalid", 6379
}

func cmdClusterNodes(c *call) error {
	host, port := c.client.endpoint()
	c.reply.Verbatim(fmt.Sprintf("%s %s:%d@0 myself,master - 0 0 0 connected 0-%d\n", c.server.node.id, host, port, slot.Count-1))
	return nil
}

func cmdClusterSlots(c *call) error {
	host, port := c.client.endpoint()
	r := &c.reply
	r.Array(1)
	r.Array(3)
	r.Int(0)
	r.Int(slot.Count - 1)
	r.Array(4)
	r.Bulk(host)
	r.Int(port)
	r.Bulk(c.server.node.id)
	r.Map(0)
	return nil
}

func cmdClusterShards(c *call) error {
	host, port := c.client.endpoint()
	r := &c.reply
	r.Array(1)
	r.Map(2)
	r.Bulk("slots")
	r.Array(2)
	r.Int(0)
	r.Int(slot.Count - 1)
	r.Bulk("nodes")
	r.Array(1)
	r.Map(7)
	r.field("id", c.server.node.id)
	r.intField("port", port)
	r.field("ip", host)
	r.field("endpoint", host)
	r.field("role", "master")
	r.intField("replication-offset", 0)
	r.field("health", "online")
	return nil
}

func cmdClusterCountKeysInSlot(c *call) error {
	n := c.args.int64()
	if n < 0 || n >= slot.Count {
		c.args.fail(refusal("ERR Invalid slot"))
	}
	keys, err := c.keysInSlot(n)
	return c.reply.int(len(keys), err)
}

func cmdClusterGetKeysInSlot(c *call) error {
	n, count := c.args.int64(), c.args.int()
	if n < 0 || n >= slot.Count || count < 0 {
		c.args.fail(refusal("ERR Invalid slot or number of keys"))
	}
	keys, err := c.keysInSlot(n)
	if err != nil {
		return err
	}
	slices.Sort(keys)
	return c.reply.strings(keys[:min(count, len(keys))], nil)
}

// keysInSlot looks at every key, since the store does not arrange them by slot.
func (c *call) keysInSlot(n int64) (keys []string, err error) {
	if c.args.err != nil {
		return nil, c.args.err
	}
	err = c.scope().Each(func(entry *keyspace.Entry) {
		if slot.Of(entry.Key()) == int(n) {
			keys = append(keys, entry.Key())
		}
	})
	return keys, err
}

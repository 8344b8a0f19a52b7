package server

import (
	"slices"
	"strings"
)

// A flag is a property of a command.
type flag uint32

// The flags that COMMAND shows, in the order of flagNames, then the dispatcher's own.
const (
	flagWrite flag = 1 << iota
	flagReadOnly
	flagDenyOOM
	flagAdmin
	flagPubSub
	flagNoScript
	flagBlocking
	flagLoading
	flagStale
	flagSkipMonitor
	flagSkipSlowlog
	flagFast
	flagNoAuth
	flagNoMandatoryKeys
	flagNoAsyncLoading
	flagNoMulti
	flagMovableKeys // set by the table
	flagAllowBusy

	flagUnqueued     // runs at once inside MULTI
	flagSubscriber   // allowed on a RESP2 connection that has subscribed
	flagPushes       // its answers are pushes, which CLIENT REPLY does not silence
	flagMayReplicate // counts as a write even if it is not flagged as one, as PUBLISH and PFCOUNT
	flagScript       // runs a script or a function
	flagQuick        // takes constant time here, though Redis does not call it fast
)

// anyTime are the flags of a command that needs no data.
const anyTime = flagLoading | flagStale

const flagNames = "write readonly denyoom admin pubsub noscript blocking loading stale skip_monitor skip_slowlog fast " +
	"no_auth no_mandatory_keys no_async_loading no_multi movablekeys allow_busy"

// A category is a set of ACL categories.
type category uint32

// The categories, in the order of categoryNames.
const (
	aclKeyspace category = 1 << iota
	aclRead
	aclWrite
	aclSet
	aclSortedSet
	aclList
	aclHash
	aclString
	aclBitmap
	aclHyperLogLog
	aclGeo
	aclStream
	aclPubSub
	aclAdmin
	aclFast
	aclSlow
	aclBlocking
	aclDangerous
	aclConnection
	aclTransaction
	aclScripting
)

const categoryNames = "@keyspace @read @write @set @sortedset @list @hash @string @bitmap @hyperloglog @geo @stream " +
	"@pubsub @admin @fast @slow @blocking @dangerous @connection @transaction @scripting"

// names returns the categories without their @.
func (set category) names() []string {
	return bitNames(set, strings.ReplaceAll(categoryNames, "@", ""))
}

// allCategories has Redis's, of which array has no commands here.
func allCategories() []string {
	names := (^category(0)).names()
	return slices.Insert(names, slices.Index(names, "bitmap"), "array")
}

// The usual tips for cluster clients.
const (
	changeable  = "nondeterministic_output"
	anyOrder    = "nondeterministic_output_order"
	onAllNodes  = "request_policy:all_nodes response_policy:all_succeeded"
	onAllShards = "request_policy:all_shards response_policy:all_succeeded"
	onAnyShard  = "request_policy:all_shards response_policy:one_succeeded"
)

// bitNames returns those of the space-separated names whose bit is set.
func bitNames[T ~uint32](bits T, names string) (set []string) {
	for i, name := range strings.Fields(names) {
		if bits&(1<<i) != 0 {
			set = append(set, name)
		}
	}
	return set
}

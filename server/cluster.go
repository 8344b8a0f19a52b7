package server

// The server is a standalone one, and refuses these as Redis does: some clients probe with them, and look for the word
// "cluster" in the error.
var clusterCommands = []command{
	clusterOnly("asking", 1, flagFast).in(aclConnection),
	clusterOnly("readonly", 1, anyTime|flagFast).in(aclConnection),
	clusterOnly("readwrite", 1, anyTime|flagFast).in(aclConnection),
	{name: "cluster", arity: -2, summary: clusterSummary, subcommands: []command{
		clusterOnly("addslots", -3, clusterEdit),
		clusterOnly("addslotsrange", -4, clusterEdit),
		clusterOnly("bumpepoch", 2, clusterEdit),
		clusterOnly("count-failure-reports", 3, anyTime|flagAdmin),
		clusterOnly("countkeysinslot", 3, flagStale),
		clusterOnly("delslots", -3, clusterEdit),
		clusterOnly("delslotsrange", -4, clusterEdit),
		clusterOnly("failover", -2, clusterEdit),
		clusterOnly("flushslots", 2, clusterEdit),
		clusterOnly("forget", 3, clusterEdit),
		clusterOnly("getkeysinslot", 4, flagStale),
		clusterOnly("help", 2, anyTime),
		clusterOnly("info", 2, anyTime),
		clusterOnly("keyslot", 3, anyTime),
		clusterOnly("links", 2, anyTime),
		clusterOnly("meet", -4, clusterEdit),
		clusterOnly("migration", -4, clusterEdit),
		clusterOnly("myid", 2, anyTime),
		clusterOnly("myshardid", 2, anyTime),
		clusterOnly("nodes", 2, anyTime),
		clusterOnly("replicas", 3, anyTime|flagAdmin),
		clusterOnly("replicate", 3, clusterEdit),
		clusterOnly("reset", -2, flagAdmin|flagNoScript|flagStale),
		clusterOnly("saveconfig", 2, clusterEdit),
		clusterOnly("set-config-epoch", 3, clusterEdit),
		clusterOnly("setslot", -4, clusterEdit),
		clusterOnly("shards", 2, anyTime),
		clusterOnly("slaves", 3, anyTime|flagAdmin),
		clusterOnly("slot-stats", -4, anyTime),
		clusterOnly("slots", 2, anyTime),
		clusterOnly("syncslots", -3, clusterEdit),
	}},
}

const (
	clusterEdit    = flagAdmin | flagStale | flagNoAsyncLoading
	clusterSummary = "Refused, since the server is not part of a cluster."
)

func clusterOnly(name string, arity int, flags flag) command {
	return command{name: name, arity: arity, flags: flags, summary: clusterSummary, run: func(*call) error {
		return refusal("ERR This instance has cluster support disabled")
	}}
}

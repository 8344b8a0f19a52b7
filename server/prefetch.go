package server

import "github.com/ember/ember/internal/engine"

const (
	// readAhead is how many requests of a pipeline are parsed before the first of them runs.
	readAhead = engine.PrefetchSize
	// worthPrefetching is the fewest lookups for which overlapping their cache misses repays hashing each twice.
	worthPrefetching = 4
	// longestPrefetched is the length past which a word is more likely a value than a key.
	longestPrefetched = 256
)

// prefetch warms the cache for requests that are about to run. On a large store, waiting for memory is most of the time
// that a simple command takes. It only guesses, without checking the requests, since a wrong guess does no harm.
func (c *call) prefetch(requests [][]string) {
	if len(requests) < worthPrefetching {
		return
	}
	keys := make([]string, 0, readAhead)
	for _, args := range requests {
		at := 1
		if len(args) > 3 && isEvalSHA(args) {
			at = 3 // after the script and the number of keys
		}
		if len(args) > at && len(args[at]) <= longestPrefetched && (len(keys) == 0 || args[at] != keys[len(keys)-1]) {
			keys = append(keys, args[at])
		}
	}
	if len(keys) >= worthPrefetching {
		c.scope().Prefetch(keys)
	}
	if len(keys) != 1 {
		return
	}

	// All are for one key, so the misses will be inside its value.
	members := c.members[:0]
	defer clear(c.members[:]) // or they could keep an old buffer alive
	for _, args := range requests {
		at := 2
		if args[0] != "" && args[0][0]|0x20 == 'z' {
			at = len(args) - 1 // a score comes before its member
		}
		if len(args) > 2 && len(args[at]) <= longestPrefetched {
			members = append(members, args[at])
		}
	}
	if len(members) >= worthPrefetching {
		c.scope().PrefetchMembers(keys[0], members)
	}
}

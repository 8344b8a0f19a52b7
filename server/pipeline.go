package server

import "github.com/ember/ember/internal/engine"

// A pipeline's requests are parsed a batch at a time, so that each can be helped by knowing those after it.
const (
	// readAhead is how many requests of a pipeline are parsed before the first of them runs.
	readAhead = engine.PrefetchSize
	// worthPrefetching is the fewest lookups for which overlapping their cache misses repays hashing each twice.
	worthPrefetching = 4
	// longestPrefetched is the length past which a word is more likely a value than a key.
	longestPrefetched = 256
	// lightBytes is the size of a request or a reply up to which a quick command takes next to no time.
	lightBytes = 1 << 10
)

// A batch is the room that handleAll works in.
type batch struct {
	words     [readAhead]string
	lookahead engine.Lookahead
}

func (c *client) handleAll(requests [][]string) {
	var ahead *engine.Lookahead
	defer c.session.Release()
	for i, args := range requests {
		if !c.open() {
			return
		}
		if i == 1 { // by now it may hold the lock that looking inside a value needs
			ahead = c.prefetch(requests[1:])
		}
		ahead.Step()
		var repeat []string
		if i+1 < len(requests) && requests[i+1][0] == args[0] && c.server.hook == nil {
			repeat = requests[i+1]
		}
		c.handle(args, repeat)
		if !c.session.Retain {
			c.session.Release()
		}
		c.session.Retain = false
		if len(c.call.reply.Buf) >= flushAt {
			c.flush()
			c.resume()
		}
	}
}

// anticipate spares a command the work that it can share with the next request, which is the same command.
//
// Writes to one key keep its lock from one to the next, so that two clients take turns by the batch and not by the
// command. Scripts keep all the locks, which cost as much as a short one. And a run of light commands is timed as one.
func (c *client) anticipate(cmd *command, args, repeat []string) {
	const kinds = flagWrite | flagFast | flagBlocking
	c.session.Retain = cmd.flags&flagScript != 0 ||
		cmd.flags&kinds == flagWrite|flagFast && len(args) > 1 && len(repeat) > 1 && args[1] == repeat[1]

	size := 0
	for _, arg := range args {
		size += len(arg) + 1
	}
	c.call.untimed = cmd.flags&(flagFast|flagQuick) != 0 && size <= lightBytes
}

// prefetch warms the cache for requests that are about to run. On a large store, waiting for memory is most of the time
// that a simple command takes. It only guesses, without checking the requests, since a wrong guess does no harm.
func (c *client) prefetch(requests [][]string) *engine.Lookahead {
	if len(requests) < worthPrefetching {
		return nil
	}
	if c.batch == nil {
		c.batch = new(batch)
	}
	words, oneKey := c.batch.words[:len(requests)], true
	defer clear(words) // or they could keep an old buffer alive
	for i, args := range requests {
		words[i] = likelyKey(args)
		oneKey = oneKey && words[i] == words[0]
	}
	if !oneKey {
		c.batch.lookahead.Start(c.call.scope(), words)
		return &c.batch.lookahead
	}
	// The misses will be inside the key's value.
	key := words[0]
	for i, args := range requests {
		words[i] = likelyMember(args)
	}
	c.call.scope().PrefetchMembers(key, words)
	return nil
}

func likelyKey(args []string) string {
	if len(args) > 3 && isWord(args[0], "EVALSHA") {
		return shortWord(args, 3) // after a script and the number of keys
	}
	return shortWord(args, 1)
}

func likelyMember(args []string) string {
	if args[0] != "" && args[0][0]|0x20 == 'z' {
		return shortWord(args, len(args)-1) // a score comes before its member
	}
	return shortWord(args, 2)
}

func shortWord(args []string, at int) string {
	if at < len(args) && len(args[at]) <= longestPrefetched {
		return args[at]
	}
	return ""
}

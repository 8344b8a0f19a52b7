package server

import (
	"slices"

	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/resp"
)

// A keyUse says what a command does with a key, in the terms of Redis's key specifications.
type keyUse uint32

// A key has one of the first four, and any of the next four. The order is that of keyUseNames.
const (
	keyRO keyUse = 1 << iota // read
	keyRW                    // changed
	keyOW                    // overwritten
	keyRM                    // removed

	keyAccess // its data is returned or copied
	keyUpdate
	keyInsert
	keyDelete

	keyNotKey     // a shard channel: it has a slot, but is no key
	keyIncomplete // the specifications may miss some keys
	keyVariable   // the use depends on options
)

const keyUseNames = "RO RW OW RM access update insert delete not_key incomplete variable_flags"

// A keySpec finds one run of keys in a request. Positions count from the command's name, which is 0.
type keySpec struct {
	use     keyUse
	index   int    // where the run begins, or where the search for keyword does; 0 if only findKeys can tell
	keyword string // the run begins after this word
	counted bool   // the run begins with the number of its keys
	last    int    // otherwise its last key: from its beginning, or if negative from the end of the request
	step    int
	limit   int // with last == -1, the run is only 1/limit of what remains
}

type keySpecs []keySpec

// keyAt is one key.
func keyAt(index int, use keyUse) keySpecs { return keyRange(index, index, 1, use) }

// keyRange is every step-th word from first to last, where -1 is the last word of the request.
func keyRange(first, last, step int, use keyUse) keySpecs {
	if last > 0 {
		last -= first
	}
	return keySpecs{{use: use, index: first, last: last, step: step}}
}

// keysCounted is a number of keys at index, followed by that many, step apart.
func keysCounted(index, step int, use keyUse) keySpecs {
	return keySpecs{{use: use, index: index, counted: true, step: step}}
}

func (specs keySpecs) and(more keySpecs) keySpecs { return slices.Concat(specs, more) }

// fixedRange returns the first key, last key and step that COMMAND shows, and whether they cover all the keys.
func (specs keySpecs) fixedRange() (r [3]int, complete bool) {
	complete = true
	for _, s := range specs {
		last := s.last
		if last >= 0 {
			last += s.index
		}
		switch {
		case s.index == 0 || s.keyword != "" || s.counted:
			complete = false
		case r[0] == 0:
			r = [3]int{s.index, last, s.step}
		case s.index == r[1]+1 && s.step == 1:
			r[1] = last
		default:
			complete = false
		}
	}
	return r, complete
}

// A keyRef is one key of a request.
type keyRef struct {
	index int
	use   keyUse
}

// keyRefs returns the keys and shard channels of a request that has the right arity, or none if it is malformed.
func (cmd *command) keyRefs(args []string) []keyRef {
	if cmd.findKeys != nil {
		return cmd.findKeys(args)
	}
	var refs []keyRef
	for _, s := range cmd.keys {
		first := s.begin(args)
		if first == 0 {
			continue
		}
		last := first + s.last
		switch {
		case first == len(args) && s.last == -1: // a list of keys that may be empty
			continue
		case first >= len(args):
			return nil
		case s.counted:
			n, ok := number.ParseInt(args[first])
			if !ok || n < 0 || n > int64(len(args)) {
				return nil
			}
			first++
			last = first + (int(n)-1)*s.step
		case s.limit > 0:
			last = first + (len(args)-first)/s.limit - 1
		case s.last < 0:
			last = len(args) + s.last
		}
		if last >= len(args) {
			return nil
		}
		for i := first; i <= last; i += s.step {
			refs = append(refs, keyRef{i, s.use &^ keyVariable})
		}
	}
	return refs
}

// keysOf returns the keys of any request.
func keysOf(args []string) (keys []string) {
	if cmd, err := sharedTable().find(args, new(resp.Keyword)); err == nil {
		for _, key := range cmd.keyRefs(args) {
			keys = append(keys, args[key.index])
		}
	}
	return keys
}

// begin returns where the run begins, or 0 if the request has none.
func (s keySpec) begin(args []string) int {
	if s.keyword == "" {
		return s.index
	}
	for i := s.index; i < len(args)-1; i++ {
		if isWord(args[i], s.keyword) {
			return i + 1
		}
	}
	return 0
}

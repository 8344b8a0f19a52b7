package server

import (
	"cmp"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/stream"
)

// A streamRead is a request of XREAD or XREADGROUP.
type streamRead struct {
	ember.XReadGroupOptions
	inGroup bool
	blocks  bool
	timeout time.Duration
	cursors []ember.StreamCursor
}

func cmdXRead(c *call) error {
	var r streamRead
	if err := r.parse(c); err != nil {
		return err
	}
	if r.blocks {
		return c.reply.batches(c.db.XReadBlock(c.wait(r.timeout), r.Count, r.cursors...))
	}
	return c.reply.batches(c.db.XRead(r.Count, r.cursors...))
}

func cmdXReadGroup(c *call) error {
	r := streamRead{inGroup: true}
	var batches []ember.StreamBatch
	err := r.parse(c)
	if err == nil && r.blocks {
		batches, err = c.db.XReadGroupBlock(c.wait(r.timeout), r.XReadGroupOptions, r.cursors...)
	} else if err == nil {
		batches, err = c.db.XReadGroup(r.XReadGroupOptions, r.cursors...)
	}
	return c.reply.batches(batches, noKeyOrGroup(err, " in XREADGROUP with GROUP option"))
}

// readGroupKeys steps over each GROUP option, since a group or a consumer may be named STREAMS.
func readGroupKeys(args []string) (refs []keyRef) {
	at := 1
	for ; at < len(args) && !isWord(args[at], "STREAMS"); at++ {
		if isWord(args[at], "GROUP") {
			at += 2
		}
	}
	for i := range (len(args) - at - 1) / 2 {
		refs = append(refs, keyRef{at + 1 + i, keyRO | keyAccess})
	}
	return refs
}

func (r *streamRead) parse(c *call) error {
	words := r.parseOptions(&c.args)
	if c.args.err != nil {
		return c.args.err
	}
	keys, ids := words[:len(words)/2], words[len(words)/2:]
	r.cursors = make([]ember.StreamCursor, len(keys))
	for i, key := range keys {
		if r.cursors[i] = (ember.StreamCursor{Key: key, From: r.position(&c.args, ids[i])}); c.args.err != nil {
			return cmp.Or(r.checkKeys(c, keys[:i+1]), c.args.err)
		}
	}
	return nil
}

// checkKeys returns what is wrong with the first bad one of keys. Redis looks at each before it reads its ID.
func (r *streamRead) checkKeys(c *call, keys []string) error {
	for _, key := range keys {
		if r.inGroup {
			if err := c.streamAt(key, false, r.Group); err != nil {
				return err
			}
		} else if err := c.streamAt(key, false); err != nil && !isAbsent(err) {
			return err
		}
	}
	return nil
}

// parseOptions returns the words after STREAMS.
func (r *streamRead) parseOptions(a *arguments) (words []string) {
	hasGroup := false
	needsGroup := func(option string) {
		if !r.inGroup {
			a.fail(refusal("ERR The " + option + " option is only supported by XREADGROUP. You called XREAD instead."))
		}
	}
	for a.more() {
		switch option := a.option(); {
		case option == "NOACK":
			needsGroup(option)
			r.NoAck = true
		case !a.more():
			a.fail(errSyntax)
		case option == "BLOCK":
			r.blocks, r.timeout = true, a.timeoutMillis()
		case option == "COUNT":
			r.Count = max(a.int(), 0)
		case option == "CLAIM":
			needsGroup(option)
			r.Claim, r.MinIdle = true, a.idleMillis(refusal("ERR min-idle-time is not an integer or out of range"))
			if r.MinIdle < 0 {
				a.fail(refusal("ERR min-idle-time must be a positive integer"))
			}
		case option == "GROUP" && a.left() >= 2:
			needsGroup(option)
			hasGroup, r.Group, r.Consumer = true, a.next(), a.next()
		case option == "STREAMS":
			words = a.rest()
		default:
			a.fail(errSyntax)
		}
	}
	switch {
	case words == nil:
		a.fail(errSyntax)
	case len(words)%2 != 0 && r.inGroup:
		a.fail(refusal("ERR Unbalanced 'xreadgroup' list of streams: for each stream key an ID or '>' must be specified."))
	case len(words)%2 != 0:
		a.fail(refusal("ERR Unbalanced 'xread' list of streams: for each stream key an ID, '+', or '$' must be specified."))
	case r.inGroup && !hasGroup:
		a.fail(refusal("ERR Missing GROUP option for XREADGROUP"))
	}
	return words
}

func (r *streamRead) position(a *arguments, word string) (at ember.StreamPos) {
	switch symbol := cString(word); {
	case (symbol == "$" || symbol == "+") && r.inGroup:
		a.fail(refusal("ERR The " + symbol + " ID is meaningless in the context of XREADGROUP: you want to read the history of " +
			"this consumer by specifying a proper ID, or use the > ID to get new messages. The " + symbol +
			" ID would just return an empty result set."))
	case symbol == ">" && !r.inGroup:
		a.fail(refusal("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option."))
	case symbol == "+":
		return ember.LastEntry()
	case symbol != "$" && symbol != ">":
		// To a group the greatest ID is another way to write >.
		if id := a.idOf(word, 0); !r.inGroup || stream.ID(id) != stream.MaxID() {
			return ember.AfterID(id)
		}
	}
	return at
}

func (r *reply) batches(batches []ember.StreamBatch, err error) error {
	if err != nil {
		return r.nullArrayOr(err)
	}
	switch {
	case len(batches) == 0:
		r.NullArray()
	case r.RESP3:
		r.Map(len(batches))
	default:
		r.Array(len(batches))
	}
	for _, batch := range batches {
		if !r.RESP3 {
			r.Array(2)
		}
		if r.Bulk(batch.Key); batch.Claims == nil {
			r.entries(batch.Entries)
			continue
		}
		r.Array(len(batch.Entries))
		for i, claim := range batch.Claims {
			r.Array(4)
			r.entryParts(batch.Entries[i])
			r.Int(claim.Idle.Milliseconds())
			r.Int(claim.Deliveries)
		}
	}
	return nil
}

package engine

import (
	"fmt"

	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
)

// Apply replays a payload of a log or a snapshot as one commit. It never
// consults the clock. An error matches errs.Corrupt, and may leave a part applied.
func (g *Engine) Apply(payload []byte) error { return g.ApplyRecord(Record{Payload: payload}) }

// ApplyRecord is Apply, or Adopt, for a record of another engine's feed.
func (g *Engine) ApplyRecord(r Record) error {
	if r.Image != nil {
		return g.Adopt(r.Image)
	}
	set, err := g.shardsOf(r.Payload)
	if err != nil {
		return err
	}
	e, err := g.begin(set)
	if err != nil {
		return err
	}
	defer e.release()
	// The payload is passed on as it came, and not recorded again.
	recording := e.out != nil
	e.out, e.state = nil, timeless
	if err := e.replay(r.Payload); err != nil {
		return err
	}
	e.state = 0
	if e.blocked {
		e.serve(0)
	}
	var ticket uint64
	if recording || r.Seq != 0 {
		ticket, err = g.journal.append(r.Payload, r.Seq)
	}
	e.publish(len(e.events), ticket, err)
	return err
}

// shardsOf checks the syntax of a payload, and returns the shards that it changes.
func (g *Engine) shardsOf(payload []byte) (set uint64, err error) {
	r := effect.NewReader(payload)
	for r.Next() {
		set |= bitOf(g.seed.Hash(r.Key))
		for more := true; more; more = r.NextInRun() {
			switch r.Code {
			case effect.MoveTo, effect.CopyTo:
				set |= bitOf(g.seed.Hash(r.Str[0]))
			case effect.Flush, effect.Swap, effect.LibrarySet, effect.LibraryDelete, effect.LibraryFlush:
				set = allShards
			case effect.Event:
				if r.Int[0] == int64(event.FlushDB) || r.Int[0] == int64(event.SwapDB) {
					set = allShards
				}
			}
		}
	}
	return max(set, 1), r.Err()
}

// replay hands each run of effects to its family's function. That starts on the
// run's first effect, goes on with NextInRun, and ends with dropIfVacant.
func (e *Edit) replay(payload []byte) error {
	r := effect.NewReader(payload)
	for r.Next() {
		e.db = r.DB
		var err error
		switch r.Code.Family() {
		case effect.Keyspace:
			err = e.replayKeyspace(&r)
		case effect.Strings:
			err = e.replayString(&r)
		case effect.Lists:
			err = e.replayList(&r)
		case effect.Sets:
			err = e.replaySet(&r)
		case effect.Hashes:
			err = e.replayHash(&r)
		case effect.SortedSets:
			err = e.replayZSet(&r)
		case effect.Streams:
			err = e.replayStream(&r)
		case effect.Libraries:
			e.replayLibrary(&r)
		default:
			err = errs.Invalid
		}
		if err != nil {
			return fmt.Errorf("%w: effect %#02x does not apply to key %.64q: %s", errs.Corrupt, uint8(r.Code), r.Key, err.Error())
		}
	}
	return r.Err()
}

// maxReserve bounds what a Reserve effect can allocate. A larger table grows as usual.
const maxReserve = 1 << 18

func (e *Edit) replayKeyspace(r *effect.Reader) error {
	n := r.Int[0]
	switch r.Code {
	case effect.Event:
		if uint64(n) >= uint64(event.Count) {
			return errs.Invalid
		}
		e.announce(r.DB, event.Op(n), r.Key)
	case effect.Delete:
		if e.current(r.DB, r.Key).Entry != nil {
			e.remove()
		}
	case effect.Deadline:
		e.SetDeadline(r.Key, n)
	case effect.MoveTo, effect.CopyTo:
		if uint64(n) >= keyspace.Databases || e.Quiet().Entry(r.Key) == nil {
			return errs.Invalid
		}
		e.transfer(r.Code == effect.CopyTo, r.Key, int(n), r.Str[0])
	case effect.Flush:
		e.flush(r.DB)
	case effect.Swap:
		if uint64(n) >= keyspace.Databases {
			return errs.BadDB
		}
		e.swap(r.DB, int(n))
	case effect.Reserve:
		e.g.shardFor(r.Key).data.Reserve(r.DB, int(min(max(n, 0), maxReserve)))
	}
	return nil
}

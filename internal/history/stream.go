package history

import (
	"fmt"
	"strconv"

	"github.com/ember/ember"
)

func (h *History) stream(c ember.Commands) error {
	key, group, consumer := "x"+strconv.Itoa(h.rng.IntN(8)/7), "g"+strconv.Itoa(h.rng.IntN(8)/7), "c"+strconv.Itoa(h.rng.IntN(2))
	policy := ember.RefPolicy(h.rng.IntN(3))
	ids := make([]ember.StreamID, 3)
	for i := range ids {
		ids[i] = ember.StreamID{Ms: 1, Seq: h.rng.Uint64N(12)}
	}
	switch h.rng.IntN(20) {
	case 0, 1, 2:
		return c.XGroupCreate(key, group, ember.XGroupOptions{From: ember.StreamStart(), MkStream: true})
	case 3, 4, 5:
		o := ember.XReadGroupOptions{Group: group, Consumer: consumer, Count: h.rng.IntN(3), Claim: h.rng.IntN(3) == 0}
		return errOf(c.XReadGroup(o, ember.StreamCursor{Key: key}))
	case 6:
		return errOf(c.XAckDel(key, group, policy, ids...))
	case 7:
		return errOf(c.XNack(key, group, ember.XNackOptions{Force: true}, ids...))
	case 8:
		return errOf(c.XClaim(key, group, consumer, ember.XClaimOptions{Force: true}, ids...))
	case 9:
		return errOf(c.XDelEx(key, policy, ids[0]))
	case 10:
		return errOf(c.XTrim(key, ember.MaxLen(h.rng.IntN(8)).Refs(policy)))
	case 11:
		return errOf(c.XGroupDelConsumer(key, group, consumer))
	case 12:
		return errOf(c.XGroupDestroy(key, "g1"))
	case 13:
		return errOf(c.XAddWith(h.name("x"), ember.XAddOptions{ID: ember.NextIDAt(1)}, h.text(), h.text(), "", h.text()))
	}
	return errOf(c.XAddWith(key, ember.XAddOptions{ID: ember.NextIDAt(1)}, "field", h.text()))
}

// streamOf leaves out what depends on when it is read, and what commands for Redis cannot
// spell: the times of consumers, pending entries that are deleted, and the effect of trims on MaxDeletedID.
func streamOf(c ember.Commands, key string) (string, error) {
	info, err := c.XInfoStreamFull(key, 0)
	text := fmt.Append(nil, info.LastID, info.EntriesAdded, info.Entries)
	live := map[ember.StreamID]bool{}
	for _, e := range info.Entries {
		live[e.ID] = true
	}
	for _, g := range info.Groups {
		text = fmt.Appendf(text, "|%s %v %v", g.Name, g.LastDeliveredID, g.EntriesRead)
		for _, consumer := range g.Consumers {
			text = fmt.Append(text, " ", consumer.Name)
		}
		for _, p := range g.PendingEntries {
			if live[p.ID] {
				text = fmt.Appendf(text, " %v:%s:%d:%d", p.ID, p.Consumer, max(p.Delivered.UnixMilli(), 0), p.Deliveries)
			}
		}
	}
	return string(text), err
}

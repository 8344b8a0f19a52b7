package transfer

import (
	"strconv"

	"github.com/ember/ember/internal/rdb"
	"github.com/ember/ember/internal/stream"
)

// needsWhole reports whether a stream would behave differently without what only Redis 8.8 stores.
func needsWhole(s *stream.Stream) bool {
	for g := range s.Groups() {
		if _, released := g.PendingCount(); released > 0 {
			return true
		}
	}
	_, tokens := s.Tracked()
	return tokens > 0 || s.Retention() != stream.DefaultRetention()
}

// hasActiveTimes reports whether some consumer's differs from its seen time, which is what a loader assumes.
func hasActiveTimes(s *stream.Stream) bool {
	for g := range s.Groups() {
		for c := range g.Consumers() {
			if c.Active != c.Seen {
				return true
			}
		}
	}
	return false
}

func hasTotals(s *stream.Stream) bool { return s.TokenCounts() != stream.TokenCounts{} }

func exactVersion(s *stream.Stream) rdb.Version {
	switch {
	case needsWhole(s) || hasTotals(s):
		return rdb.Redis88
	case hasActiveTimes(s):
		return rdb.Redis72
	}
	return rdb.Portable
}

func (w *writer) stream(s *stream.Stream) error {
	v := w.Version()
	if !v.HoldsWholeStreams() && needsWhole(s) {
		if !w.options.Defer {
			return w.refuse("idempotent producers or entries released by XNACK, which only the target redis-8.8 holds")
		}
		w.deferStream(s)
	}
	if !v.HoldsWholeStreams() && hasTotals(s) || !v.HoldsActiveTimes() && hasActiveTimes(s) {
		w.result.Coarse++
	}
	if w.Stream(s) && v < rdb.Redis74 && !w.options.Defer {
		return w.refuse("a string of a length that old and new servers store differently in a stream: " +
			"name the target, redis-7.4 for up to 8.6, redis-8.8 or valkey-9")
	}
	return nil
}

func (w *writer) deferStream(s *stream.Stream) {
	for g := range s.Groups() {
		for p := range g.PendingByAge() {
			if !p.Released {
				break
			}
			w.later("XNACK", g.Name(), "FAIL", "IDS", "1", p.ID.String(), "RETRYCOUNT", decimal(p.Deliveries), "FORCE")
		}
	}
	if r := s.Retention(); r != stream.DefaultRetention() {
		w.later("XCFGSET", "IDMP-DURATION", strconv.Itoa(r.Seconds), "IDMP-MAXSIZE", strconv.Itoa(r.PerProducer))
	}
	for token := range s.Tokens() {
		if s.Has(token.ID) {
			w.later("XIDMPRECORD", token.Producer, token.Message, token.ID.String())
		}
	}
}

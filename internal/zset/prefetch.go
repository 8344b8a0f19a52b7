package zset

// What is here only makes coming work faster, and does nothing while a set is likely to be in the cache.

// TouchFor starts on the cache misses of giving member a score, and does not wait.
func (s *Set) TouchFor(member string, score float64) {
	if s.uncached() {
		s.index.Touch(member)
		s.tree.Touch(score, member)
	}
}

// Touch starts on a coming lookup of member, and does not wait.
func (s *Set) Touch(member string) {
	if s.uncached() {
		s.index.Touch(member)
	}
}

func (s *Set) uncached() bool { return !s.Small() && s.tree.Uncached() }

// Prefetch makes coming lookups of members faster.
func (s *Set) Prefetch(members []string) {
	if s.uncached() {
		s.index.Prefetch(members)
	}
}

// prefetchBatch is Prefetch for the members of a batch.
func (s *Set) prefetchBatch(batch []Entry) {
	if s.uncached() {
		var members [batchSize]string
		s.index.Prefetch(membersOf(members[:], batch))
	}
}

// membersOf returns the members of entries, in buf.
func membersOf(buf []string, entries []Entry) []string {
	for i := range entries {
		buf[i] = entries[i].Member
	}
	return buf[:len(entries)]
}

package hashtable

// Scan calls fn with about count entries and returns the cursor of the next
// page, or 0 after the last. The first cursor is 0.
//
// A cursor is the top 32 bits of a hash, and a page is the entries from one
// cursor up to the next. So whatever is written between pages, a scan sees each
// key at most once, and sees every key that is there throughout.
func (t *Table) Scan(cursor uint64, count int, fn func(key, value string)) (next uint64) {
	const cursors = 1 << 32
	cursor %= cursors
	for count = max(count, 1); count > 0 && cursor < cursors; {
		s := t.segmentOf(cursor << 32)
		width := uint64(cursors) >> s.depth
		end := cursor&^(width-1) + width
		if count < int(s.n) {
			// Hashes are spread evenly, so this much should hold count entries.
			end = min(end, cursor+width*uint64(count)/uint64(s.n)+1)
		}
		count -= t.scanSegment(s, cursor<<32, end<<32-1, fn)
		cursor = end
	}
	return cursor % cursors
}

// scanSegment calls fn with the entries whose hashes are in [first, last], a
// range within s, and returns how many there were.
func (t *Table) scanSegment(s *segment, first, last uint64, fn func(key, value string)) (n int) {
	low, high := s.tag(first), s.tag(last)
	i, homes := s.home(low), s.home(high)-s.home(low)
	for step := 0; step < len(s.slots) && (step <= homes || s.slots[i] != 0); step, i = step+1, s.next(i) {
		tag := s.slots[i].tag()
		if s.slots[i] == 0 || tag < low || tag > high {
			continue
		}
		key, value := s.at(s.slots[i].offset())
		if tag == low || tag == high { // the range may end within a tag
			if hash := t.hash(key); hash < first || hash > last {
				continue
			}
		}
		fn(key, value)
		n++
	}
	return n
}

package stream

// A Trim says which of the oldest entries to remove.
type Trim struct {
	// ByID removes the entries before MinID. Otherwise MaxLen entries are left.
	ByID   bool
	MinID  ID
	MaxLen int64
	// WholeBlocks stops at a block that would not go entirely.
	WholeBlocks bool
	// Limit, unless 0, stops at a block that could take the number removed past it.
	Limit int64
	// SpareNeeded passes over entries that a group still needs.
	SpareNeeded bool
}

// A Plan is the entries that a Trim removes.
type Plan struct {
	Leading int  // how many go from the start,
	Through ID   // and the last of those
	Others  []ID // those beyond an entry that is spared
}

// Plan works out what t removes, and changes nothing.
func (s *Stream) Plan(t Trim) (p Plan) {
	left, spared := int64(s.length), false
	reached := func(id ID) bool { return t.ByID && !id.Less(t.MinID) || !t.ByID && left <= t.MaxLen }
	if reached(s.first) {
		return p
	}
	for b := range s.allBlocks() {
		if t.Limit > 0 && int64(s.length)-left+int64(b.live) > t.Limit {
			break
		}
		whole := t.ByID && b.last.Less(t.MinID) || !t.ByID && left-int64(b.live) >= t.MaxLen
		if whole && !t.SpareNeeded {
			p.Leading, p.Through = p.Leading+b.live, b.last
			left -= int64(b.live)
			continue
		}
		if !whole && t.WholeBlocks {
			break
		}
		b.ascend(ID{}, MaxID(), func(e Entry) bool {
			switch {
			case reached(e.ID):
				return false
			case t.SpareNeeded && s.Needed(e.ID):
				spared = true
				return true
			case spared:
				p.Others = append(p.Others, e.ID)
			default:
				p.Leading, p.Through = p.Leading+1, e.ID
			}
			left--
			return true
		})
		if !whole {
			break
		}
	}
	return p
}

// DropOldest removes the first n entries, of which there must be as many.
func (s *Stream) DropOldest(n int) {
	for n > 0 {
		b := s.oldest()
		if b.live > n {
			b = s.own(b)
			for range n {
				b.delete(b.start)
			}
			s.length -= n
			break
		}
		n -= b.live
		s.dropBlock(b)
	}
	s.findFirst()
}

// Needed reports whether some group has yet to read an ID, or to acknowledge it.
func (s *Stream) Needed(id ID) bool {
	for g := range s.Groups() {
		if _, pending := g.Pending(id); pending || g.position.LastID.Less(id) {
			return true
		}
	}
	return false
}

package stream

// A group's lag is the number of entries that it has yet to read. The index has
// no ranks, so the lag comes from counters, and is Unknown when a deletion lies
// in the way. These are Redis's rules for when that is.

// Advance returns a group's position once it has read id, the entry after at.
func (s *Stream) Advance(at Position, id ID) Position {
	if at.Read != Unknown && !at.LastID.Less(s.first) && !s.hasGapFrom(at.LastID) {
		return Position{id, at.Read + 1}
	}
	return Position{id, s.addedThrough(id)}
}

// Lag returns how many entries lie after a position, if that is known.
func (s *Stream) Lag(at Position) (lag int64, known bool) {
	switch {
	case s.length == 0:
		return 0, true
	case at.LastID.Less(s.first) && s.history.MaxDeletedID.Less(s.first):
		return int64(s.length), true
	case at.Read == Unknown || s.hasGapFrom(at.LastID):
		at.Read = s.addedThrough(at.LastID)
	}
	return s.history.Added - at.Read, at.Read != Unknown
}

// hasGapFrom reports whether an entry from id on was deleted.
func (s *Stream) hasGapFrom(id ID) bool {
	deleted := s.history.MaxDeletedID
	return deleted != ID{} && !deleted.Less(id)
}

// addedThrough returns how many entries were ever added up to id, or Unknown. The stream is not empty.
func (s *Stream) addedThrough(id ID) int64 {
	h := s.history
	gone := h.Added - int64(s.length)
	switch {
	case id != ID{} && id.Less(h.MaxDeletedID):
		return Unknown
	case id == h.LastID:
		return h.Added
	case !h.MaxDeletedID.Less(s.first) || s.first.Less(id):
		return Unknown
	case id == s.first:
		return gone + 1
	}
	return gone
}

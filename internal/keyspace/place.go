package keyspace

// A Place is where a key is in a shard, or the knowledge that it is absent. It lets a command
// look its key up once. It holds until the shard is changed in any way but through it.
type Place struct {
	Entry *Entry // nil if the key is absent
	Mark  *Mark  // nil too if the key has none
	Hash  uint64
	DB    int

	segment *segment
	spot    spot
	moves   uint64
}

// Locate makes p the place of a key.
func (s *Shard) Locate(p *Place, db int, hash uint64, key string) {
	p.Hash, p.DB, p.moves = hash, db, s.moves
	p.Entry, p.segment, p.spot = s.find(db, hash, key)
	if p.Mark = nil; p.Entry != nil {
		p.Mark = p.segment.mark(s.era, p.spot)
	}
}

// Holds reports whether p, which is one of the shard's places, is still true.
func (s *Shard) Holds(p *Place) bool { return p.moves == s.moves }

// Put stores e at its key's place. The mark of a new key is the caller's to set.
func (s *Shard) Put(p *Place, e *Entry) {
	t, position := s.own(p.DB), positionOf(p.Hash)
	seg := s.ownSegment(t, position)
	scheduled := int64(Never) // the bounds are at or below this already
	if old := p.Entry; old != nil {
		if old.IsInline() { // Due may have forgotten what is inside a box
			scheduled = old.Due()
		}
		seg.replace(p.spot, e)
		s.bytes += t.account(old, -1)
	} else {
		for seg.count >= capacity(len(seg.groups)) {
			t = s.reshape(p.DB, t, position, (*Table).grown)
			seg = t.segment(position)
		}
		p.spot = seg.insert(p.Hash, e)
		s.keys++
	}
	s.bytes += t.account(e, +1)
	if due := e.Due(); due < scheduled {
		s.schedule(t, seg, p.spot.group(), due)
	}
	s.moves++
	p.moves, p.Entry, p.Mark, p.segment = s.moves, e, seg.mark(s.era, p.spot), seg
}

// Delete removes the entry at p.
func (s *Shard) Delete(p *Place) {
	t, position := s.own(p.DB), positionOf(p.Hash)
	seg := s.ownSegment(t, position)
	seg.remove(p.Hash, p.spot)
	s.bytes += t.account(p.Entry, -1)
	s.keys--
	if seg.count <= capacity(len(seg.groups))/4 && (len(seg.groups) > 1 || seg.bits < positionBits) {
		s.reshape(p.DB, t, position, (*Table).shrunk)
	}
	s.moves++
	p.moves, p.Entry, p.Mark = s.moves, nil, nil
}

// Store is Put for a caller that has no place. It returns the entry that e replaced, or nil.
func (s *Shard) Store(db int, hash uint64, e *Entry) (old *Entry) {
	var p Place
	s.Locate(&p, db, hash, e.Key())
	old = p.Entry
	s.Put(&p, e)
	return old
}

// Remove is Delete for a caller that has no place. The key is present.
func (s *Shard) Remove(db int, hash uint64, key string) {
	var p Place
	s.Locate(&p, db, hash, key)
	s.Delete(&p)
}

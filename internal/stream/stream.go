// Package stream is the value of a stream key: a log of entries in order of ID,
// the consumer groups that read it, and the tokens that make adding idempotent.
//
// # Entries
//
// Entries are packed into blocks. The newest is held directly, and the others
// in an ordered index under their first ID. All numbers are varints:
//
//	block   names of the first entry | entry | entry | ...
//	entry   size | ms - the block's ms | seq | count | strings
//	string  length | bytes
//
// An entry whose field names are the block's, as is usual, stores only values. The
// block notes where every twelfth entry begins, so that a search decodes few of them.
//
// A block's bytes are never overwritten. Trimming moves its start, and deleting
// from its middle builds a new buffer, where Redis leaves a tombstone. So clones
// share blocks freely, and readers get strings that point into them, with no
// copy; such a string keeps its block, about 4 KB, alive.
//
// Approximate trimming removes whole blocks, which shows users where they were
// cut. They are cut where Redis cuts its nodes, by what they would weigh there.
//
// Strings that are given to a Stream are copied, and those that it returns stay
// valid for ever. A nil *Stream has no entries and no groups.
package stream

import (
	"errors"
	"iter"
	"slices"
	"unsafe"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/ordered"
)

// maxEntryBytes is the most that the strings of one entry may total, as in Redis.
const maxEntryBytes = 1 << 30

// Fits reports whether fields are few enough bytes for an entry.
func Fits(fields []string) bool { return totalBytes(fields) <= maxEntryBytes }

func totalBytes(fields []string) (n int64) {
	for _, text := range fields {
		n += int64(len(text))
	}
	return n
}

// A History is what a stream remembers of entries that may be gone.
type History struct {
	LastID       ID    // every new entry must come after it
	MaxDeletedID ID    // of entries deleted by name; trimming does not count
	Added        int64 // how many entries there have ever been
}

// Limits bound a block, as Redis's stream-node-max-entries and -bytes do. 0 is no limit.
type Limits struct{ Entries, Bytes int }

// A Stream is a log of entries. The zero Stream is empty.
type Stream struct {
	owner   ordered.Owner // whose Bytes include the indexed blocks and the groups
	length  int
	history History
	first   ID // of the first entry, or 0-0
	groups  ordered.Map[name, *Group]
	tail    block                    // the newest block; empty only if the stream is
	blocks  *ordered.Map[ID, *block] // the others, under their base; nil until there have been any
	tokens  *tokens                  // nil until they have been used
}

// Len returns the number of entries.
func (s *Stream) Len() int {
	if s == nil {
		return 0
	}
	return s.length
}

// History returns the stream's history.
func (s *Stream) History() History {
	if s == nil {
		return History{}
	}
	return s.history
}

// SetHistory replaces the history. Its LastID must not be before any entry.
func (s *Stream) SetHistory(h History) { s.history = h }

// FirstID returns the ID of the first entry, or 0-0.
func (s *Stream) FirstID() ID { return s.first }

// Last returns the last entry.
func (s *Stream) Last() (e Entry, ok bool) {
	for e := range s.Descend(ID{}, MaxID()) {
		return e, true
	}
	return e, false
}

// Blocks returns the number of blocks.
func (s *Stream) Blocks() int { return s.blocks.Len() + min(s.length, 1) }

// Size returns the heap bytes that the stream takes. Those of its indexes are estimates.
func (s *Stream) Size() int64 {
	return heap.Size(int(unsafe.Sizeof(*s))) + s.owner.Bytes + s.tail.held + s.tokens.size()
}

// Clone returns a stream that shares s's memory until it writes. s must not be written while the clone lives.
func (s *Stream) Clone() *Stream {
	c := *s
	c.owner.Gen++
	c.tail.data = slices.Clip(c.tail.data)
	if c.tokens = s.tokens.clone(); s.blocks != nil {
		c.blocks = new(*s.blocks)
	}
	return &c
}

// Get returns the entry with an ID.
func (s *Stream) Get(id ID) (e Entry, ok bool) {
	b := s.blockOf(id)
	offset, ok := b.find(id)
	if ok {
		e, _ = b.at(offset)
	}
	return e, ok
}

// blockOf returns the only block that could hold id.
func (s *Stream) blockOf(id ID) *block {
	if id.Less(s.tail.base) {
		if b := s.blocks.Floor(id); b != nil {
			return *b
		}
	}
	return &s.tail
}

// Has reports whether there is an entry with that ID.
func (s *Stream) Has(id ID) bool {
	_, ok := s.blockOf(id).find(id)
	return ok
}

// Ascend yields the entries from lo up to hi, both included. The stream's entries must not change meanwhile.
func (s *Stream) Ascend(lo, hi ID) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if s.Len() == 0 {
			return
		}
		if lo.Less(s.tail.base) {
			// A short range ends in the block that it starts in, and needs only one search.
			if b := s.blocks.Floor(lo); b != nil && !(*b).ascend(lo, hi, yield) {
				return
			}
			next, _ := lo.Next()
			for _, b := range s.blocks.Ascend(next) {
				if !(*b).ascend(lo, hi, yield) {
					return
				}
			}
		}
		s.tail.ascend(lo, hi, yield)
	}
}

// Descend is Ascend from hi down to lo.
func (s *Stream) Descend(lo, hi ID) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if s.Len() == 0 || !s.tail.descend(lo, hi, yield) {
			return
		}
		for b := s.blocks.Floor(hi); b != nil && (*b).descend(lo, hi, yield); {
			before, _ := (*b).base.Prev()
			b = s.blocks.Floor(before)
		}
	}
}

// All yields every entry, and whether it is the first of its block.
func (s *Stream) All() iter.Seq2[Entry, bool] {
	return func(yield func(Entry, bool) bool) {
		for b := range s.allBlocks() {
			opens := true
			if !b.ascend(ID{}, MaxID(), func(e Entry) bool {
				first := opens
				opens = false
				return yield(e, first)
			}) {
				return
			}
		}
	}
}

func (s *Stream) allBlocks() iter.Seq[*block] {
	return func(yield func(*block) bool) {
		for _, b := range s.blocks.Ascend(ID{}) {
			if !yield(*b) {
				return
			}
		}
		if s.length > 0 {
			yield(&s.tail)
		}
	}
}

// Full reports whether an entry with these fields should open a new block.
func (s *Stream) Full(fields []string, limits Limits) bool {
	weight := int64(s.tail.weight) + totalBytes(fields)
	return weight >= maxEntryBytes || limits.Bytes > 0 && weight >= int64(limits.Bytes) ||
		limits.Entries > 0 && int(s.tail.slots) >= limits.Entries
}

// presizeBytes bounds the room that a new block is given because the one before needed it.
const presizeBytes = 8 << 10

// Append adds an entry of field names and values in turn, in a new block if
// opens is set. Its ID must be after the history's LastID.
func (s *Stream) Append(id ID, fields []string, opens bool) {
	if s.length == 0 {
		s.first, s.tail = id, newBlock(id, fields, 0)
	} else if opens {
		full := s.tail
		if full.held > heap.Size(len(full.data)+len(full.data)/8) {
			full.resize(len(full.data))
		}
		s.putBlock(full)
		s.tail = newBlock(id, fields, min(len(full.data), presizeBytes))
	}
	s.tail.append(id, fields)
	s.length++
	s.history.LastID = id
	s.history.Added++
}

// UndoAppend returns a function that takes back the next Append, once all later changes are taken back.
func (s *Stream) UndoAppend() func() {
	tail, history, first := s.tail, s.history, s.first
	tail.data = slices.Clip(tail.data) // someone may still hold the entry's strings
	return func() {
		if tail.live > 0 && tail.base != s.tail.base {
			s.takeBlock(tail.base)
		}
		s.tail, s.history, s.first = tail, history, first
		s.length--
	}
}

// blockIndexBytes is the size class of the index itself.
const blockIndexBytes = 80

// putBlock indexes a copy of b, in place of any with its base, and returns it.
func (s *Stream) putBlock(b block) *block {
	if s.blocks == nil {
		s.blocks = new(ordered.Map[ID, *block])
		s.owner.Bytes += blockIndexBytes
	}
	b.data, b.gen = slices.Clip(b.data), s.owner.Gen // it may become the tail of two clones
	_, slot, replaced := s.blocks.Put(&s.owner, b.base)
	if replaced {
		s.owner.Bytes -= (*slot).size()
	}
	*slot = &b
	s.owner.Bytes += b.size()
	return &b
}

func (s *Stream) takeBlock(base ID) {
	old, _ := s.blocks.Delete(&s.owner, base)
	s.owner.Bytes -= old.size()
}

// own returns b, or the copy that takes its place if a clone shares it.
func (s *Stream) own(b *block) *block {
	if b == &s.tail || b.gen == s.owner.Gen {
		return b
	}
	return s.putBlock(*b)
}

// dropBlock removes b, with all its entries.
func (s *Stream) dropBlock(b *block) {
	s.length -= b.live
	if b != &s.tail {
		s.takeBlock(b.base)
	} else if base, last := s.blocks.Max(); last != nil {
		s.tail = **last
		s.takeBlock(base)
	} else {
		s.tail = block{}
	}
}

func (s *Stream) oldest() *block {
	if _, b := s.blocks.Min(); b != nil {
		return *b
	}
	return &s.tail
}

func (s *Stream) findFirst() {
	if s.first = (ID{}); s.length > 0 {
		b := s.oldest()
		s.first, _, _ = b.head(b.start)
	}
}

// Delete removes an entry, and reports whether it was there. It leaves the history alone.
func (s *Stream) Delete(id ID) bool {
	b := s.blockOf(id)
	offset, ok := b.find(id)
	if !ok {
		return false
	}
	if b.live == 1 {
		s.dropBlock(b)
	} else {
		b = s.own(b)
		held := b.held
		if b.delete(offset); b != &s.tail {
			s.owner.Bytes += b.held - held
		}
		s.length--
	}
	if id == s.first {
		s.findFirst()
	}
	return true
}

// Check reports the first broken invariant.
func (s *Stream) Check() (err error) {
	var last ID
	length, size := 0, s.blocks.Bytes()+s.groups.Bytes()
	if s.blocks != nil {
		size += blockIndexBytes
	}
	for b := range s.allBlocks() {
		if last, err = b.check(last); err != nil {
			return err
		}
		if length += b.live; b != &s.tail {
			size += b.size()
		}
	}
	for g := range s.Groups() {
		if err := g.check(); err != nil {
			return err
		}
		size += g.owner.Bytes
	}
	found := *s
	found.findFirst()
	switch {
	case length != s.length || size != s.owner.Bytes:
		return errors.New("stream: the length or the size is miscounted")
	case found.first != s.first || s.history.LastID.Less(last):
		return errors.New("stream: the first or the last ID is wrong")
	}
	return errors.Join(s.blocks.Check(), s.groups.Check(), s.tokens.check())
}

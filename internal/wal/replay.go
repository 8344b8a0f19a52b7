package wal

import (
	"encoding/binary"

	"github.com/ember/ember/internal/record"
)

const (
	readAhead = 256 << 10
	// markSpacing is how far apart Replay notes where transactions lie, and so how much more than it must Repair writes.
	markSpacing = 64 << 10
)

// Replay applies, in order, the transactions that follow number after, and
// returns the number of the last. It stops at a torn tail, and returns a
// record.Damage for any other fault. It sets each segment's Extent to the part
// that it accepted, and writes nothing.
func Replay(segments []*Segment, after uint64, apply func(payload []byte) error) (last uint64, err error) {
	r := replay{last: after, apply: apply}
	for _, s := range segments {
		if err := r.segment(s); err != nil {
			return 0, err
		}
	}
	for _, m := range r.marks {
		if m.last <= r.synced {
			m.segment.settled = max(m.segment.settled, m.offset)
		}
	}
	return r.last, nil
}

type replay struct {
	apply  func([]byte) error
	last   uint64 // the last transaction applied
	synced uint64 // the last that any frame says was synced
	marks  []mark
	// Where the next transaction should have been.
	stopFile *record.File
	stop     int64
}

// A mark says that a frame ends at offset with transaction last.
type mark struct {
	segment *Segment
	offset  int64
	last    uint64
}

func (r *replay) segment(s *Segment) error {
	rd, err := record.NewReader(s.File, readAhead)
	if err != nil {
		return err
	}
	known := s.Extent
	s.Extent, s.settled = record.Empty(), known.Size
	if err := r.frames(s, rd, known.Size); err != nil {
		return err
	}
	switch {
	case s.Extent.Size < known.Size:
		return s.File.Damage(s.Extent.Size, "a record is damaged or missing in the first %d bytes, which were synced", known.Size)
	case s.Extent != known:
		return s.File.Damage(0, "this is another copy of the log than the manifest describes")
	case s.Sealed && rd.Size() > known.Size:
		return s.File.Damage(known.Size, "the log goes on past the place where it was closed")
	}
	if err := r.frames(s, rd, rd.Size()); err != nil {
		return err
	}
	for offset := s.Extent.Size; ; {
		fr, ok, err := rd.Find(offset)
		if err != nil {
			return err
		}
		if !ok {
			break
		}
		// A header that passes by chance, one in four billion, is not likely to be in order as well.
		if fr.Aux < fr.Seq {
			r.synced = max(r.synced, fr.Aux)
		}
		offset = fr.End()
	}
	if r.synced > r.last {
		return r.stopFile.Damage(r.stop, "transaction %d is damaged or missing, and the log was synced through %d", r.last+1, r.synced)
	}
	return nil
}

// frames applies frames until one is not valid or not next, or until limit.
func (r *replay) frames(s *Segment, rd *record.Reader, limit int64) error {
	for marked := s.Extent.Size; ; {
		offset := s.Extent.Size
		fr, body, ok, err := rd.Whole(offset)
		if err != nil {
			return err
		}
		if ok && fr.Seq > r.last+1 && offset == record.HeaderSize && r.stopFile != nil {
			return nil // the hole is at the end of an earlier file
		}
		r.stopFile, r.stop = s.File, offset
		if !ok || offset >= limit {
			return nil
		}
		if fr.Seq != r.last+1 {
			return s.File.Damage(offset, "transaction %d stands where %d should", fr.Seq, r.last+1)
		}
		for len(body) > 0 {
			var payload []byte
			if payload, body, ok = split(body); !ok {
				return s.File.Damage(offset, "transaction %d overruns its record", r.last+1)
			}
			if err := r.apply(payload); err != nil {
				return s.File.Damage(offset, "transaction %d cannot be applied: %v", r.last+1, err)
			}
			r.last++
		}
		s.Extent.Add(fr)
		r.synced = max(r.synced, fr.Aux)
		if fr.Length > 0 && fr.End()-marked >= markSpacing {
			marked = fr.End()
			r.marks = append(r.marks, mark{s, marked, r.last})
		}
	}
}

// split takes the first payload off a frame's body.
func split(body []byte) (payload, rest []byte, ok bool) {
	length, n := binary.Uvarint(body)
	if n <= 0 || length > uint64(len(body)-n) {
		return nil, nil, false
	}
	body = body[n:]
	return body[:length:length], body[length:], true
}

// Salvage calls found for every intact transaction in a log file, in order,
// passing over whatever damage lies between them. It returns the end of the
// last intact frame, and the last transaction that the file shows to have existed.
func Salvage(f *record.File, found func(offset int64, seq uint64, payload []byte)) (reached int64, last uint64, err error) {
	rd, err := record.NewReader(f, readAhead)
	if err != nil {
		return 0, 0, err
	}
	reached = record.HeaderSize
	for offset := reached; ; {
		fr, ok, err := rd.Find(offset)
		if !ok {
			return reached, last, err
		}
		body, ok, err := rd.Body(fr)
		if err != nil {
			return reached, last, err
		}
		last, offset = max(last, fr.Seq-1), fr.End()
		if !ok {
			if fr.Length > 0 {
				last = max(last, fr.Seq)
			}
			continue
		}
		reached = offset
		for seq := fr.Seq; ok && len(body) > 0; seq++ {
			var payload []byte
			if payload, body, ok = split(body); ok {
				found(fr.Offset, seq, payload)
			}
			last = max(last, seq)
		}
	}
}

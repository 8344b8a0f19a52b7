package snapshot

import (
	"encoding/binary"

	"github.com/ember/ember/internal/record"
)

// An Index says where the frames of a snapshot lie.
type Index struct {
	// Complete says that the trailer was found, and so that Last and Seed are known.
	Complete bool
	// Last and Seed are the Source's.
	Last, Seed uint64
	// Extent covers the frames that were found.
	Extent record.Extent

	file    *record.File
	streams [][]record.Frame
}

// A Policy decides about damage: it returns an error to stop there, or nil to pass over it.
type Policy func(*record.Damage) error

// Scan reads the headers of a snapshot's frames.
func Scan(f *record.File, damaged Policy) (*Index, error) {
	rd, err := record.NewReader(f, 0)
	if err != nil {
		return nil, err
	}
	ix := &Index{file: f, Extent: record.Empty()}
	places := map[uint64]int{}
	offset := ix.Extent.Size
	for !ix.Complete {
		fr, ok, err := rd.Find(offset)
		if err != nil {
			return nil, err
		}
		if !ok {
			return ix, damaged(f.Damage(offset, "the rest of the snapshot is damaged or missing"))
		}
		if fr.Offset > offset {
			if err := damaged(f.Damage(offset, "%d bytes hold no valid record", fr.Offset-offset)); err != nil {
				return nil, err
			}
		}
		ix.Extent.Add(fr)
		offset = fr.End()
		if fr.Aux == trailer {
			seed, intact, err := rd.Body(fr)
			if err != nil {
				return nil, err
			}
			if !intact || len(seed) != 8 {
				return ix, damaged(f.Damage(fr.Offset, "the trailer, which holds no keys, is damaged"))
			}
			ix.Complete, ix.Last, ix.Seed = true, fr.Seq-1, binary.LittleEndian.Uint64(seed)
			continue
		}
		place, seen := places[fr.Aux]
		if !seen {
			place, places[fr.Aux] = len(ix.streams), len(ix.streams)
			ix.streams = append(ix.streams, nil)
		}
		ix.streams[place] = append(ix.streams[place], fr)
	}
	if offset < rd.Size() {
		return ix, damaged(f.Damage(offset, "the file goes on past the end of the snapshot"))
	}
	return ix, nil
}

// Load verifies and applies every payload. With several workers, calls of apply and of damaged overlap.
func (ix *Index) Load(workers int, apply func(payload []byte) error, damaged Policy) error {
	return share(len(ix.streams), workers, func(next func() (int, bool)) error {
		rd, err := record.NewReader(ix.file, 0)
		if err != nil {
			return err
		}
		for i, ok := next(); ok; i, ok = next() {
			for _, fr := range ix.streams[i] {
				payload, intact, err := rd.Body(fr)
				if err != nil {
					return err
				}
				if !intact {
					err = damaged(ix.file.Damage(fr.Offset, "part %d of shard %d, of %d bytes, fails its checksum", fr.Seq, fr.Aux, fr.Length))
				} else if refusal := apply(payload); refusal != nil {
					err = damaged(ix.file.Damage(fr.Offset, "part %d of shard %d cannot be applied: %v", fr.Seq, fr.Aux, refusal))
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

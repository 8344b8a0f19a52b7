package wal

import (
	"sync/atomic"

	"github.com/ember/ember/internal/record"
)

// A sync that overwrites zeros changes neither the file's length nor its
// blocks, and so needs no commit of the file system's journal. Zeros are
// laid ahead of the log, more at a time as it grows, up to padLimit.
const padLimit = 512 << 10

// A Segment is one file of a log.
type Segment struct {
	File *record.File
	// Extent is the part of the file that holds the log. Before Replay, it is the part known to be synced.
	Extent record.Extent
	// Sealed says that the file is known to end with its Extent.
	Sealed bool

	settled int64       // set by Replay: an offset before which all is known to be synced
	padded  int64       // the end of the zeros
	dirty   atomic.Bool // holds transactions written since its last sync began
}

// write appends a frame, whose header it fills in.
func (s *Segment) write(frame []byte, first, synced uint64, pad bool) error {
	fr := s.File.Seal(frame, s.Extent.Size, first, synced, frame[record.FrameSize:])
	if _, err := s.File.WriteAt(frame, fr.Offset); err != nil {
		return err
	}
	s.Extent.Add(fr)
	// Beside a large frame the journal's cost is small, and zeros would double the bytes written.
	if !pad || fr.End() <= s.padded || fr.Length > padLimit/16 {
		return nil
	}
	n, err := s.File.WriteAt(make([]byte, min(fr.End(), padLimit)), fr.End())
	s.padded = fr.End() + int64(n)
	return err
}

// trim makes the file end, durably, with its Extent.
func (s *Segment) trim() error {
	if s.Sealed {
		return nil
	}
	if err := s.File.Truncate(s.Extent.Size); err != nil {
		return err
	}
	return s.File.Sync()
}

// Repair makes durable all that Replay accepted, and cuts off the rest, which
// could otherwise come back to life between new frames.
//
// It writes the unsynced part again first. If the last process saw a sync fail,
// the system may be caching those bytes as clean although the disk lacks them.
func (s *Segment) Repair() error {
	if s.Sealed {
		return nil
	}
	buf := make([]byte, min(s.Extent.Size-s.settled, 1<<20))
	for at := s.settled; at < s.Extent.Size; at += int64(len(buf)) {
		buf = buf[:min(int64(len(buf)), s.Extent.Size-at)]
		if n, err := s.File.ReadAt(buf, at); n < len(buf) {
			return err
		}
		if _, err := s.File.WriteAt(buf, at); err != nil {
			return err
		}
	}
	return s.trim()
}

package wal

import (
	"errors"
	"io"
	"sync/atomic"

	"github.com/ember/ember/internal/record"
	"github.com/ember/ember/internal/vfs"
)

// Zeros are laid ahead of the log, more at a time as it grows, up to padLimit. A sync that overwrites
// them changes neither the file's length nor its blocks, and so needs no commit of the file system's
// journal. And a log that is not synced after each write can overwrite them through a window, with no write call.
const padLimit = 512 << 10

// zeros is never written.
var zeros [padLimit]byte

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

	window     vfs.Window // on the zeros, or nil
	calls      int        // write calls since the last sync began
	unmappable bool
}

// write appends a frame, whose header it fills in.
func (s *Segment) write(frame []byte, first, synced uint64, o *Options) error {
	fr := s.File.Seal(frame, s.Extent.Size, first, synced, frame[record.FrameSize:])
	if !s.dirty.Load() {
		s.calls = 0
	}
	// A sync makes a window's pages read-only, and only a busy log is worth a new one.
	if s.window != nil && s.calls > 0 && fr.End() <= s.padded {
		return s.put(s.window, frame, fr)
	}
	if err := s.unmap(); err != nil {
		return err
	}
	if err := s.put(s.File, frame, fr); err != nil {
		return err
	}
	s.calls++
	busy := o.Interval > 0 && s.calls > o.BusyCalls && !s.unmappable
	// Beside a large frame the cost of a call or of the journal is small, and zeros would double the bytes written.
	if o.Interval > 0 && !busy || fr.Length > padLimit/16 {
		return nil
	}
	if fr.End() >= s.padded {
		n, err := s.File.WriteAt(zeros[:min(fr.End(), padLimit)], fr.End())
		if s.padded = fr.End() + int64(n); err != nil {
			return err
		}
	}
	if busy {
		window, err := s.File.Map(fr.End(), s.padded-fr.End())
		s.window, s.unmappable = window, err != nil
	}
	return nil
}

func (s *Segment) put(w io.WriterAt, frame []byte, fr record.Frame) error {
	if _, err := w.WriteAt(frame, fr.Offset); err != nil {
		return err
	}
	s.Extent.Add(fr)
	// A sync that clears the flag after this load begins after the write, and so covers it.
	if fr.Length > 0 && !s.dirty.Load() {
		s.dirty.Store(true)
	}
	return nil
}

func (s *Segment) unmap() error {
	window := s.window
	if window == nil {
		return nil
	}
	s.window = nil
	return window.Close()
}

func (s *Segment) close() error { return errors.Join(s.unmap(), s.File.Close()) }

// trim makes the file end, durably, with its Extent.
func (s *Segment) trim() error {
	if s.Sealed {
		return nil
	}
	if err := s.unmap(); err != nil {
		return err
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

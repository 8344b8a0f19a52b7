package server

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/transfer"
)

// sendCopy sends a snapshot that no stream will follow, as redis-cli --rdb asks for.
func (f *follower) sendCopy(image *engine.Image, announce bool) error {
	s := f.client.server
	err := s.store.Sync()
	if err == nil && announce {
		err = f.sendLine("+FULLRESYNC " + randomID() + " 0")
	}
	if err != nil {
		return err
	}
	return f.sendSnapshot(image, f.formats(dialectRedis70), transfer.WriteOptions{Now: s.engine.Clock().Now().UnixMilli()})
}

// sendSnapshot sends the image in the first of the formats that can hold it. A trial run finds that format and the
// length, so the snapshot is never held in memory, and a follower that cannot be served is told why.
func (f *follower) sendSnapshot(image *engine.Image, formats []format, o transfer.WriteOptions) (err error) {
	var trial meter
	for _, format := range formats {
		trial, o.Target = meter{follower: f, pinged: time.Now()}, format.target
		if _, err = transfer.Write(&trial, image, o); err == nil || f.ctx.Err() != nil {
			f.learn(format.proves)
			break
		}
	}
	if err != nil {
		return errors.Join(err, f.sendLine("-ERR "+strings.Join(strings.Fields(err.Error()), " ")))
	}
	if err := f.sendLine("$" + strconv.FormatInt(trial.bytes, 10)); err != nil {
		return err
	}
	_, err = transfer.Write(f, image, o)
	return err
}

func (f *follower) learn(d dialect) {
	if h := f.history; h != nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		f.knows = max(f.knows, d)
	}
}

// A meter counts bytes, and meanwhile keeps a follower from timing out.
type meter struct {
	follower *follower
	bytes    int64
	pinged   time.Time
}

func (m *meter) Write(b []byte) (int, error) {
	m.bytes += int64(len(b))
	if time.Since(m.pinged) < time.Second {
		return len(b), m.follower.ctx.Err()
	}
	m.pinged = time.Now()
	_, err := io.WriteString(m.follower, "\n")
	return len(b), err
}

package reference

import (
	"time"

	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/transcript"
)

// Record returns a transcript with the replies that Redis gives to its commands.
func Record(text string) (string, error) {
	file, err := transcript.Parse(text)
	if err != nil {
		return "", err
	}
	var redis *Frozen
	stop := func() {
		if redis != nil {
			redis.Close()
		}
	}
	defer stop()
	// A case may change settings, users and scripts, so each gets a process of its own.
	return file.Record(func() (probe.Server, error) {
		stop()
		redis, err = StartFrozen(Redis, "--hz", "500")
		return settling{redis}, err
	})
}

// settling gives a server time to act on each move of its clock: to expire keys, and to time out blocked clients.
type settling struct{ *Frozen }

func (s settling) Advance(d time.Duration) error {
	defer time.Sleep(100 * time.Millisecond)
	return s.Frozen.Advance(d)
}

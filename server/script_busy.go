package server

import (
	"math"
	"sync/atomic"
	"time"
)

// A slowScript is what other clients see of a script that does not end at once.
type slowScript struct {
	name     string
	request  []string
	function bool
	started  time.Duration // since the server started
	killed   atomic.Bool
	ended    chan struct{}
}

// Poll makes the script known to other clients, and returns why it must stop, if it must.
func (r *scriptRun) Poll() error {
	c := r.call
	if r.slow == nil {
		r.slow = &slowScript{name: r.name, function: r.function, started: c.server.uptime(), ended: make(chan struct{})}
		if r.function {
			r.slow.request = cloneWords(r.request)
		}
		c.server.scripts.slow.Store(r.slow)
	}
	switch {
	case r.slow.killed.Load():
		return refusal("ERR Script killed by user with SCRIPT KILL...")
	case c.client.killed.Load(), c.server.engine.Closing():
		return refusal("ERR The script was stopped and undone, because its connection or the store is closing.")
	case r.written > c.server.scripts.maxWrites:
		return refusal("ERR The script wrote more than 1 GB, and was undone.")
	}
	return nil
}

func (r *scriptRun) end() {
	if r.slow != nil {
		r.call.server.scripts.slow.Store(nil)
		close(r.slow.ended)
	}
}

// sitOutScript waits while a slow script runs, but only until it has run for busy-reply-threshold. From then on it
// returns the error for cmd, unless that is one of the few which may run meanwhile. Waiting here, and not for the
// store's locks, is what lets a client be told.
func (c *client) sitOutScript(cmd *command) error {
	for {
		s := c.server.scripts.slow.Load()
		if s == nil {
			return nil
		}
		threshold := time.Duration(min(c.server.config.Load().busyMillis, math.MaxInt32)) * time.Millisecond
		left := s.started + threshold - c.server.uptime()
		if left <= 0 && threshold > 0 && !s.killed.Load() {
			if cmd.flags&flagAllowBusy != 0 && cmd.name != "watch" { // WATCH looks at its keys, so it would wait for ever
				return nil
			}
			return s.busy()
		}
		var overdue <-chan time.Time
		if left > 0 {
			overdue = time.After(left)
		}
		c.flush()
		select {
		case <-s.ended:
		case <-overdue:
		}
		c.resume()
	}
}

func (s *slowScript) busy() error {
	if s.function {
		return refusal("BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE.")
	}
	return refusal("BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.")
}

// killScript is SCRIPT KILL, or FUNCTION KILL.
func (c *call) killScript(function bool) error {
	s := c.server.scripts.slow.Load()
	switch {
	case s == nil:
		return refusal("NOTBUSY No scripts in execution right now.")
	case s.function != function:
		return s.busy()
	}
	s.killed.Store(true)
	return c.reply.ok(nil)
}

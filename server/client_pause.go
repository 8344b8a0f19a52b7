package server

import "time"

// A pause is a CLIENT PAUSE that is in force.
type pause struct {
	all       bool // rather than only writes
	until     time.Time
	stopTimer func() bool
	lifted    chan struct{} // closed when the pause ends or another replaces it
}

func cmdClientPause(c *call) error {
	if c.args.left() > 2 {
		return c.subcommandSyntax()
	}
	all := c.args.left() == 1 || isWord(c.args.all[3], "ALL")
	if !all && !isWord(c.args.all[3], "WRITE") {
		return refusal("ERR CLIENT PAUSE mode must be WRITE or ALL")
	}
	d := c.args.timeoutMillis()
	if c.args.err != nil {
		return c.args.err
	}
	c.server.pauseClients(d, all)
	return c.reply.ok(nil)
}

func cmdClientUnpause(c *call) error {
	c.server.unpause(nil)
	return c.reply.ok(nil)
}

// pauseClients starts a pause. One that is in force is neither shortened nor relaxed.
func (s *Server) pauseClients(d time.Duration, all bool) {
	clock := s.engine.Clock()
	now := clock.Now()
	p := &pause{all: all, until: now.Add(d), lifted: make(chan struct{})}

	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.pause.Load()
	if old != nil {
		p.all = p.all || old.all
		if old.until.After(p.until) {
			p.until = old.until
		}
	}
	if s.closed || !p.until.After(now) {
		return
	}
	p.stopTimer = clock.AfterFunc(p.until.Sub(now), func() { s.unpause(p) })
	s.replacePause(p)
}

// unpause ends p if it is still in force, or with nil whichever pause is.
func (s *Server) unpause(p *pause) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p == nil || p == s.pause.Load() {
		s.replacePause(nil)
	}
}

func (s *Server) replacePause(p *pause) {
	if old := s.pause.Swap(p); old != nil {
		old.stopTimer()
		close(old.lifted)
	}
}

// sitOutPause waits until no pause holds cmd. It reports false if the connection ends first.
// None holds a follower, whose acknowledgements are what a failover waits for.
func (c *client) sitOutPause(cmd *command, args []string) bool {
	flags := c.flagsToRun(cmd)
	if c.call.writesNothing(cmd, args) {
		flags &^= flagMayReplicate
	}
	for !c.closing {
		p := c.server.pause.Load()
		if p == nil || c.state.isFollower || !p.all && flags&(flagWrite|flagMayReplicate) == 0 {
			return true
		}
		c.suspend()
		select {
		case <-p.lifted:
		case <-c.ctx.Done():
		}
		c.wake()
	}
	return false
}

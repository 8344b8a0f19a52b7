package server

import "time"

// armIdleTimer schedules dropIdle for after d, unless there is no timeout. The caller holds s.mu.
func (s *Server) armIdleTimer(d time.Duration) {
	if s.idleTimer != nil {
		s.idleTimer.Stop()
	}
	if !s.closed && s.config.Load().idleSeconds > 0 {
		s.idleTimer = time.AfterFunc(d, s.dropIdle)
	}
}

// dropIdle closes the connections that have been silent for longer than the timeout. As in Redis, it spares those
// that are waiting for the server to speak.
func (s *Server) dropIdle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	timeout := seconds(s.config.Load().idleSeconds)
	if s.closed || timeout == 0 {
		return
	}
	now, next := s.uptime(), timeout
	for _, c := range s.clients {
		state := &c.shown
		switch left := state.lastActive + timeout - now; {
		case state.blocked || state.subscribed() || state.monitoring || state.isFollower || state.isPrimary:
		case left > 0:
			next = min(next, left)
		default:
			s.goroutines.Go(func() { // closing may block
				if !c.out.busy() {
					c.kill()
				}
			})
		}
	}
	s.armIdleTimer(max(next, time.Second))
}

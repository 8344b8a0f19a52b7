package server

import (
	"fmt"
	"slices"

	"github.com/ember/ember/internal/resp"
)

var monitorCommands = []command{
	{name: "monitor", arity: 1, flags: anyTime | flagAdmin | flagNoScript,
		run: cmdMonitor, summary: "Streams every command that the server runs."},
}

func cmdMonitor(c *call) error {
	if c.inTransaction() {
		return refusal("ERR MONITOR isn't allowed for DENY BLOCKING client")
	}
	if c.client.state.monitoring {
		return nil // Redis does not answer either
	}
	c.client.state.monitoring = true
	c.server.editMonitors(func(monitors []*client) []*client { return append(monitors, c.client) })
	return c.reply.ok(nil)
}

func (c *client) stopMonitoring() {
	if c.state.monitoring {
		c.state.monitoring = false
		c.server.editMonitors(func(monitors []*client) []*client {
			return slices.DeleteFunc(monitors, func(m *client) bool { return m == c })
		})
	}
}

// editMonitors replaces the list of monitors, which is read with no lock and is nil when empty.
func (s *Server) editMonitors(edit func([]*client) []*client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var monitors []*client
	if old := s.monitors.Load(); old != nil {
		monitors = slices.Clone(*old)
	}
	if monitors = edit(monitors); len(monitors) > 0 {
		s.monitors.Store(&monitors)
	} else {
		s.monitors.Store(nil)
	}
}

func (c *client) feedMonitors(cmd *command, args []string) {
	if c.server.monitors.Load() != nil && cmd.flags&(flagAdmin|flagSkipMonitor) == 0 {
		c.showMonitors(cmd.redact(args))
	}
}

func (c *client) showMonitors(args []string) {
	monitors := c.server.monitors.Load()
	if monitors == nil {
		return
	}
	now := c.server.engine.Clock().Now()
	peer, _ := c.addresses()
	if c.call.script != nil {
		peer = "lua"
	}
	b := fmt.Appendf(nil, "%d.%06d [%d %s]", now.Unix(), now.Nanosecond()/1000, c.state.db, peer)
	for _, arg := range args {
		b = resp.AppendQuoted(append(b, ' '), arg)
	}
	line := string(b)
	for _, m := range *monitors {
		m.out.push(func(w *resp.Writer) { w.Status(line) })
	}
}

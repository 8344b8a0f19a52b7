package sweep

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/report"
	"github.com/ember/ember/bench/wire"
)

const (
	maxBatchBytes  = 4 << 20 // of values
	callsPerUpdate = 100
	// A command that runs for longer than bigCommand is charged its duration alone, without the time to send its reply.
	bigCommand = 10 * time.Microsecond
	// A call that takes longer than heavyCall is the same work through any interface, and is timed typed and over TCP only.
	heavyCall = 5 * time.Millisecond
)

// Effort says how long to measure one workload.
type Effort struct {
	Rounds    int
	Calls     int           // the most in one batch
	Batch     time.Duration // what a batch should take
	Patience  time.Duration // a contender that has used this much gets no further round
	AllPaths  bool          // also time Update and Dial
	Miniredis bool
}

// A Timing is the nanoseconds that one call took. Zero means that it was not measured.
type Timing struct {
	Typed, Update, Dial, TCP float64
	Own                      []report.Figure // the real servers' own time
	Executing                []report.Figure // the part of that which they count in commandstats
	OverTCP                  []report.Figure // their time as the client sees it
	Miniredis                []report.Figure // the same for miniredis
}

// Row compares the typed call with the servers' own time.
func (t Timing) Row(name string, target report.Target) report.Row {
	return report.Row{Name: name, Unit: report.Nanoseconds, Ember: t.Typed, Peers: t.Own, Target: target}
}

// A lap is the nanoseconds that a batch took, or one call of it.
type lap struct{ wall, own, executing float64 }

// A contender is one way to run a workload.
type contender struct {
	server *wire.Server // runs the untimed commands
	run    func(w *workload, calls []call) lap
	finish func(best lap)
	minor  bool // it is left out of heavy calls

	batch int
	spent time.Duration
	best  lap
}

func (r *Rig) time(w *workload) (t Timing) {
	contenders := r.contenders(w, &t)
	for range r.effort.Rounds + 1 {
		for _, c := range contenders {
			if c.spent > r.effort.Patience || c.minor && contenders[0].best.wall > float64(heavyCall) {
				continue
			}
			err := measure.Try(func() { r.turn(w, c) })
			if err != nil && c.server == r.miniredis {
				c.best, c.spent = lap{}, time.Hour // it lacks the command, or an option
			} else if err != nil {
				measure.Check(fmt.Errorf("%s on %s: %w", r.label(w), c.server.Name, err))
			}
		}
	}
	for _, c := range contenders {
		if c.best.wall > 0 {
			c.finish(c.best)
		}
	}
	for _, s := range r.servers() {
		if err := r.whole(s); err != nil && s == r.miniredis {
			s.Do("FLUSHALL")
			s.Run(r.family.contents(r.source))
		} else if err != nil && !w.drifting {
			measure.Check(fmt.Errorf("after %s: %w", r.label(w), err))
		}
	}
	return t
}

// turn runs one batch. The first is a single call, which sizes the next and counts only if it was long.
func (r *Rig) turn(w *workload, c *contender) {
	began, first := time.Now(), c.batch == 0
	if first {
		c.batch = 1
		c.server.Run(spell(&r.pipeline, w.prelude, make([]call, 1)))
	}
	calls := r.source.draw(w, c.batch)
	c.server.Run(spell(&r.pipeline, w.setUp, calls))
	l := c.run(w, calls)
	c.server.Run(spell(&r.pipeline, w.tearDown, calls))
	took, n := time.Since(began), float64(len(calls))

	if 10*l.wall/n < c.best.wall {
		c.spent = 0 // the earlier turns were held up
	}
	if !first || took > r.effort.Batch {
		c.best = lap{least(c.best.wall, l.wall/n), least(c.best.own, l.own/n), least(c.best.executing, l.executing/n)}
	}
	if c.spent += took; first {
		c.spent /= 3 // one call may have been held up, so only a very long one stands alone
	}
	c.batch = max(1, min(r.maxCalls(), int(n*float64(r.effort.Batch)/l.wall), int(n*float64(r.effort.Patience)/float64(took))))
}

// least is min, with zero standing for no figure.
func least(a, b float64) float64 {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

// maxCalls keeps a batch from changing a collection's size by much.
func (r *Rig) maxCalls() int {
	s := r.source
	limit := min(r.effort.Calls, maxBatchBytes/s.valueBytes())
	switch {
	case len(s.keys) > 1:
		return len(s.keys)
	case r.family.keyspace:
		return min(limit, max(1000, s.Size/5))
	}
	return min(limit, s.Size/5)
}

func (r *Rig) contenders(w *workload, t *Timing) (all []*contender) {
	add := func(s *wire.Server, minor bool, run func(*workload, []call) lap, finish func(lap)) {
		if !minor || r.effort.AllPaths {
			all = append(all, &contender{server: s, minor: minor, run: run, finish: finish})
		}
	}
	if w.typed != nil {
		add(r.tcp, false, r.runTyped, func(l lap) { t.Typed = l.wall })
		add(r.tcp, true, r.runUpdates, func(l lap) { t.Update = l.wall })
	}
	if w.typed == nil || r.effort.AllPaths {
		add(r.tcp, false, r.runOver(r.tcp.Client), func(l lap) { t.TCP = l.wall })
	}
	add(r.tcp, true, r.runOver(r.dial), func(l lap) { t.Dial = l.wall })
	for _, s := range r.real {
		if s.Do("COMMAND", "INFO", w.tableName()).Elems[0].Nil {
			continue
		}
		add(s, false, r.runMetered(s), func(l lap) {
			if l.executing > float64(bigCommand) {
				l.own = l.executing
			}
			t.Own = append(t.Own, report.Figure{Peer: s.Name, Value: l.own})
			t.OverTCP = append(t.OverTCP, report.Figure{Peer: s.Name, Value: l.wall})
			if l.executing > 0 {
				t.Executing = append(t.Executing, report.Figure{Peer: s.Name, Value: l.executing})
			}
		})
	}
	if s := r.miniredis; s != nil {
		add(s, false, r.runOver(s.Client), func(l lap) { t.Miniredis = []report.Figure{{Peer: s.Name, Value: l.wall}} })
	}
	return all
}

func runEach(c db, f typed, calls []call) error {
	for i := range calls {
		if err := f(c, &calls[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rig) runTyped(w *workload, calls []call) lap {
	return lap{wall: measure.Time(func() { measure.Check(runEach(r.store.Commands, w.typed, calls)) })}
}

func (r *Rig) runUpdates(w *workload, calls []call) lap {
	return lap{wall: measure.Time(func() {
		for chunk := range slices.Chunk(calls, callsPerUpdate) {
			measure.Check(r.store.Update(func(tx *ember.Tx) error { return runEach(tx.Commands, w.typed, chunk) }))
		}
	})}
}

func (r *Rig) runOver(c *wire.Client) func(*workload, []call) lap {
	return func(w *workload, calls []call) lap { return send(c, w, spell(&r.pipeline, w.timed, calls)) }
}

func send(c *wire.Client, w *workload, p *wire.Pipeline) lap {
	return lap{wall: measure.Time(func() {
		if c.Run(p) > 0 && !w.mayIdle {
			measure.Check(errIdle)
		}
	})}
}

// runMetered also asks a real server what the batch cost it.
func (r *Rig) runMetered(s *wire.Server) func(*workload, []call) lap {
	cpu := func() float64 {
		info := s.Info("cpu")
		return 1e9 * (info.Number("used_cpu_user_main_thread") + info.Number("used_cpu_sys_main_thread"))
	}
	return func(w *workload, calls []call) lap {
		p := spell(&r.pipeline, w.timed, calls)
		s.Do("CONFIG", "RESETSTAT")
		early, before := cpu(), cpu()
		l := send(s.Client, w, p)
		used, asking := cpu()-before, before-early
		stats := s.Info("commandstats")
		l.executing = 1e3 * stats.Part("cmdstat_"+w.tableName(), "usec")
		for _, t := range w.timed[1:] {
			l.executing += 1e3 * stats.Part("cmdstat_"+strings.ToLower(t[0]), "usec")
		}
		l.own = max(used-asking, used/2, l.executing) // one reading of what it costs to ask may be far off
		return l
	}
}

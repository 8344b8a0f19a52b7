package sweep

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"

	"github.com/alicebob/miniredis/v2"

	"github.com/ember/ember"
	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/report"
	"github.com/ember/ember/bench/wire"
	"github.com/ember/ember/server"
)

// A Rig is Ember and its peers, all new, holding the same data. Its failures go to [measure.Check].
type Rig struct {
	// Footprint is the memory that each took for one element.
	Footprint report.Row

	family *family
	source *source
	effort Effort

	store     *ember.Store
	dial      *wire.Client
	tcp       *wire.Server
	real      []*wire.Server
	miniredis *wire.Server // nil unless asked for
	closers   []func() error
	pipeline  wire.Pipeline
}

// With runs f on a rig that holds the data of the named family.
func With(familyName string, s Shape, e Effort, f func(*Rig)) {
	all := families()
	r := &Rig{family: all[slices.IndexFunc(all, func(f *family) bool { return f.name == familyName })], effort: e}
	r.source = newSource(r.family, s, e.Calls)
	defer r.close()
	r.start()
	r.load()
	f(r)
}

func (r *Rig) start() {
	var args []string
	if r.source.Durable {
		dir := measure.Must(os.MkdirTemp("", "ember-bench"))
		r.closers = append(r.closers, func() error { return os.RemoveAll(dir) })
		r.store, args = measure.Must(ember.Open(dir, ember.WithSync(ember.SyncEverySecond))), wire.AppendOnly("everysec")
	} else {
		r.store = ember.New()
	}
	srv, listener := server.New(r.store), measure.Must(net.Listen("tcp", "127.0.0.1:0"))
	go srv.Serve(listener) //nolint:errcheck // a failure shows at the client
	r.tcp = wire.Connect(measure.Ember, listener.Addr().String(), srv.Close)
	r.dial = wire.NewClient(measure.Must(srv.Dial(context.Background(), "", "")))
	r.closers = append(r.closers, r.store.Close, r.tcp.Close, r.dial.Close)
	for _, name := range []string{wire.Redis, wire.Valkey} {
		s := wire.Start(name, args...)
		r.real, r.closers = append(r.real, s), append(r.closers, s.Close)
	}
	if r.effort.Miniredis {
		m := measure.Must(miniredis.Run())
		r.miniredis = wire.Connect("miniredis", m.Addr(), func() error { m.Close(); return nil })
		r.closers = append(r.closers, r.miniredis.Close)
	}
}

func (r *Rig) close() {
	for _, f := range slices.Backward(r.closers) {
		_ = f() // the data is of no further use
	}
}

// servers returns every holder of the data, with Ember first.
func (r *Rig) servers() []*wire.Server {
	all := append([]*wire.Server{r.tcp}, r.real...)
	if r.miniredis != nil {
		all = append(all, r.miniredis)
	}
	return all
}

func (r *Rig) load() {
	before, servers := r.memory(), r.servers()
	contents := r.family.contents(r.source)
	measure.Together(len(servers), func(i int) { servers[i].Run(contents) })

	after, elements := r.memory(), float64(r.source.Size*len(r.source.keys)*len(r.source.keys[0]))
	r.Footprint = report.Row{Unit: report.Bytes, Ember: (after[0] - before[0]) / elements}
	for i, s := range r.real {
		r.Footprint.Peers = append(r.Footprint.Peers, report.Figure{Peer: s.Name, Value: (after[i+1] - before[i+1]) / elements})
	}
}

// memory returns the bytes that Ember and each real server use.
func (r *Rig) memory() []float64 {
	used := []float64{measure.Heap()}
	for _, s := range r.real {
		used = append(used, s.Info("memory").Number("used_memory"))
	}
	return used
}

// whole checks that s holds as much as was loaded.
func (r *Rig) whole(s *wire.Server) error {
	if r.family.census == "" {
		return nil
	}
	return measure.Try(func() {
		a := call{k: r.source.keys[r.source.serial%len(r.source.keys)][0]}
		var args []string
		for _, word := range parse(r.family.census)[0] {
			args = a.appendWord(args, word)
		}
		n := s.Do(args...).Int
		measure.Require(n == int64(r.source.Size), s.Name, "was left with", n, "elements")
	})
}

// Time measures the family's workload of this name.
func (r *Rig) Time(name string) Timing {
	for _, w := range r.family.workloads() {
		if w.name() == name {
			return r.time(w)
		}
	}
	measure.Check(errors.New("there is no workload " + name))
	return Timing{}
}

func (r *Rig) label(w *workload) string {
	return cell{workload: w.name(), shape: r.source.Shape}.name()
}

package server

import (
	"maps"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/script"
)

// functions is the store's libraries as the server's VM has loaded them. The store has only their source, which may
// change behind the server's back: so every use goes through withFunctions.
type functions struct {
	stored    engine.Libraries // what the rest was made from
	libraries map[string]*library
	byName    map[string]*script.Function // in lower case
	clashes   map[string]error            // for the names that several libraries have
	loaded    []*script.Function          // of every library

	libraryCount, functionCount atomic.Int64 // for FUNCTION STATS, which cannot wait for the store
}

// find returns the function that FCALL runs for a name.
func (all *functions) find(name string) (*script.Function, error) {
	name = strings.ToLower(name)
	if f := all.byName[name]; f != nil {
		return f, all.clashes[name]
	}
	return nil, refusal("ERR Function not found")
}

type library struct {
	engine.Library
	functions []*script.Function
}

// How long the body of a library may run. One that is stored has passed the first limit once, and must not fail only
// because the machine is busier now.
const (
	newLibraryTime    = 500 * time.Millisecond
	storedLibraryTime = 10 * newLibraryTime
)

// withFunctions runs fn in a transaction, with the store's libraries loaded.
func (c *call) withFunctions(fn func(*functions) error) error {
	return c.transact(false, func() error {
		all := &c.server.scripts.functions
		if err := c.scope().All().Read(func(v engine.View) error { return c.loadStored(all, v.Libraries()) }); err != nil {
			return err
		}
		return fn(all)
	})
}

func (c *call) loadStored(all *functions, stored engine.Libraries) error {
	if stored.Same(all.stored) {
		return nil
	}
	libraries := make(map[string]*library)
	for _, source := range stored {
		l := all.libraries[source.Name]
		if l == nil || l.Source != source.Source {
			var err error
			if l, err = c.loadLibrary(source, storedLibraryTime); c.client.killed.Load() {
				return err
			} else if err != nil { // it came in a file, which nothing has checked
				c.server.log.Warn("a stored library does not load, so it has no functions", "library", source.Name, "error", err)
			}
		}
		libraries[l.Name] = l
	}
	all.stored, all.libraries = stored, libraries
	all.index()
	c.server.lua().Keep(all.loaded)
	return nil
}

// index lists the functions of the libraries. An import runs no Lua, so it cannot refuse a name that another library has.
func (all *functions) index() {
	all.byName, all.clashes, all.loaded = make(map[string]*script.Function), make(map[string]error), nil
	owners := make(map[string]string)
	for _, stored := range all.stored {
		l := all.libraries[stored.Name]
		for _, f := range l.functions {
			name := strings.ToLower(f.Name)
			if other, taken := owners[name]; taken && other != l.Name {
				all.clashes[name] = refusal("ERR Function " + f.Name + " is in both of the libraries " + other + " and " + l.Name +
					". Remove one with FUNCTION DELETE.")
			}
			all.byName[name], owners[name] = f, l.Name
		}
		all.loaded = append(all.loaded, l.functions...)
	}
	all.libraryCount.Store(int64(len(all.libraries)))
	all.functionCount.Store(int64(len(all.byName)))
}

// loadLibrary runs the body of a library. After an error the library has no functions.
func (c *call) loadLibrary(source engine.Library, limit time.Duration) (*library, error) {
	functions, err := c.server.lua().Load(source.Source, &libraryLoad{scriptRun{call: c}, time.Now(), limit})
	if err != nil {
		err = refusal(err.Error())
	}
	return &library{source, functions}, err
}

// A libraryLoad is the host of a library's body, which can only log.
type libraryLoad struct {
	scriptRun
	started time.Time
	limit   time.Duration
}

// Poll ends a body that takes too long.
func (l *libraryLoad) Poll() error {
	if time.Since(l.started) > l.limit || l.call.client.killed.Load() || l.call.server.engine.Closing() {
		return refusal("ERR FUNCTION LOAD timeout")
	}
	return nil
}

// A libraryPolicy says what becomes of the stored libraries when others are installed.
type libraryPolicy uint8

const (
	appendLibraries  libraryPolicy = iota // one of the same name is an error
	replaceLibraries                      // one of the same name goes
	flushLibraries                        // all go
)

// installLibraries loads and stores libraries: all of them, or after an error none.
func (c *call) installLibraries(sources []string, policy libraryPolicy) error {
	return c.withFunctions(func(all *functions) error {
		return c.scope().All().Write(func(e *engine.Edit) error {
			if err := e.Admit(sources...); err != nil {
				return err
			}
			next := make(map[string]*library)
			if policy != flushLibraries {
				maps.Copy(next, all.libraries)
			}
			added, err := c.loadNew(next, sources, policy == replaceLibraries)
			if err != nil {
				c.server.lua().Keep(all.loaded)
				return err
			}
			if policy == flushLibraries {
				e.FlushLibraries()
			}
			for _, l := range added {
				e.SetLibrary(l.Name, l.Source)
			}
			all.libraries = next
			return c.loadStored(all, e.Libraries())
		})
	})
}

// loadNew loads libraries into a set of them, and checks that no two then have a function of the same name.
func (c *call) loadNew(set map[string]*library, sources []string, replace bool) (added []*library, err error) {
	for _, source := range sources {
		name, err := script.LibraryName(source)
		if err != nil {
			return nil, refusal(err.Error())
		}
		if set[name] != nil && !replace {
			if c.cmd.name == "function|load" { // Redis quotes it only there
				name = "'" + name + "'"
			}
			return nil, refusal("ERR Library " + name + " already exists")
		}
		limit := newLibraryTime
		if c.scope().FromPrimary() {
			limit = storedLibraryTime
		}
		if set[name], err = c.loadLibrary(engine.Library{Name: name, Source: strings.Clone(source)}, limit); err != nil {
			return nil, err
		}
		added = append(added, set[name])
	}
	for _, l := range added {
		own := make(map[string]string)
		for _, f := range l.functions {
			own[strings.ToLower(f.Name)] = f.Name
		}
		for _, other := range set {
			for _, f := range other.functions {
				if name, clashes := own[strings.ToLower(f.Name)]; clashes && other.Name != l.Name {
					return nil, refusal("ERR Function " + name + " already exists")
				}
			}
		}
	}
	return added, nil
}

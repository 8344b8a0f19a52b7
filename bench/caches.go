package main

import (
	"encoding/binary"
	"errors"
	"runtime"
	"time"
	"unsafe"

	"github.com/coocood/freecache"
	"github.com/dgraph-io/ristretto/v2"
	"github.com/maypok86/otter/v2"

	"github.com/ember/ember"
	"github.com/ember/ember/bench/measure"
)

// A cache is Ember or a peer, behind the calls that they share.
type cache struct {
	get    func(key string) bool
	set    func(key, value string)
	incr   func(key string) int64 // nil if the cache cannot do it atomically
	settle func()                 // waits for work that the cache has put off
	close  func()
}

type cacheConfig struct {
	entries   int   // the limit for caches that count entries
	bytes     int64 // the limit for those that count bytes
	weighted  bool  // all count bytes, and charge an entry overhead bytes beside its key and value
	overhead  int
	unlimited bool // Ember has no limit
	expiring  bool // each Set has a TTL
	counters  bool // only incr is called
	inStep    bool // the policy sees each call before the next, which gives the best hit ratio
}

type cacheKind struct {
	name string
	new  func(cacheConfig) cache
}

func cacheKinds() []cacheKind {
	return []cacheKind{{measure.Ember, newEmber}, {"otter", newOtter}, {"ristretto", newRistretto}, {"freecache", newFreecache}}
}

// filled returns a cache that has been given the first n keys.
func (k cacheKind) filled(config cacheConfig, n int) cache {
	runtime.GC() // the last contender's garbage is not this one's to collect
	c := k.new(config)
	for i := range n {
		if !config.counters {
			c.set(measure.Key(i), measure.Value)
		} else if c.incr != nil {
			c.incr(measure.Key(i))
		}
	}
	c.settle()
	return c
}

// view and bytesOf convert without copying, for callees that neither keep nor change their argument.
func view(b []byte) string    { return unsafe.String(unsafe.SliceData(b), len(b)) }
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func newEmber(config cacheConfig) cache {
	var opts []ember.Option
	if !config.unlimited {
		opts = append(opts, ember.WithMaxMemory(config.bytes, ember.AllKeysLFU))
	}
	s := ember.New(opts...)
	c := cache{
		get:    func(key string) bool { _, err := s.Get(key); return err == nil },
		set:    func(key, value string) { measure.Check(s.Set(key, value)) },
		incr:   func(key string) int64 { return measure.Must(s.Incr(key)) },
		settle: func() {},
		close:  func() { measure.Check(s.Close()) },
	}
	if config.expiring {
		c.set = func(key, value string) { measure.Check(s.SetEx(key, value, time.Hour)) }
	}
	return c
}

func newOtter(config cacheConfig) cache {
	if config.counters {
		c := otter.Must(&otter.Options[string, int64]{MaximumSize: config.entries})
		add := func(n int64, _ bool) (int64, otter.ComputeOp) { return n + 1, otter.WriteOp }
		return cache{
			incr:   func(key string) int64 { n, _ := c.Compute(key, add); return n },
			settle: c.CleanUp,
			close:  func() { c.StopAllGoroutines() },
		}
	}
	o := &otter.Options[string, string]{MaximumSize: config.entries}
	if config.weighted {
		o.MaximumSize, o.MaximumWeight = 0, uint64(config.bytes)
		o.Weigher = func(key, value string) uint32 { return uint32(config.overhead + len(key) + len(value)) }
	}
	if config.expiring {
		o.ExpiryCalculator = otter.ExpiryWriting[string, string](time.Hour)
	}
	if config.inStep {
		o.Executor = func(f func()) { f() }
	}
	c := otter.Must(o)
	return cache{
		get:    func(key string) bool { _, ok := c.GetIfPresent(key); return ok },
		set:    func(key, value string) { c.Set(key, value) },
		settle: c.CleanUp,
		close:  func() { c.StopAllGoroutines() },
	}
}

func newRistretto(config cacheConfig) cache {
	o := &ristretto.Config[string, string]{NumCounters: 10 * int64(config.entries), MaxCost: int64(config.entries), BufferItems: 64, IgnoreInternalCost: true}
	if config.weighted {
		o.MaxCost = config.bytes
	}
	var ttl time.Duration
	if config.expiring {
		ttl = time.Hour
	}
	c := measure.Must(ristretto.NewCache(o))
	return cache{
		get: func(key string) bool { _, ok := c.Get(key); return ok },
		set: func(key, value string) {
			cost := int64(1)
			if config.weighted {
				cost = int64(config.overhead + len(key) + len(value))
			}
			for !c.SetWithTTL(key, value, cost, ttl) { // it drops a Set when its queue is full
				runtime.Gosched()
			}
			if config.inStep {
				c.Wait()
			}
		},
		settle: c.Wait,
		close:  c.Close,
	}
}

func newFreecache(config cacheConfig) cache {
	c, seconds := freecache.NewCache(int(config.bytes)), 0
	if config.expiring {
		seconds = 3600
	}
	var count uint64
	var sum [8]byte
	add := func(old []byte, found bool) ([]byte, bool, int) {
		if count = 1; found {
			count += binary.LittleEndian.Uint64(old)
		}
		return binary.LittleEndian.AppendUint64(sum[:0], count), true, 0
	}
	return cache{
		get: func(key string) bool { return c.GetFn(bytesOf(key), func([]byte) error { return nil }) == nil },
		set: func(key, value string) {
			// It takes no entry of more than 1/1024 of its size, which then stays a miss.
			if err := c.Set(bytesOf(key), bytesOf(value), seconds); !errors.Is(err, freecache.ErrLargeEntry) {
				measure.Check(err)
			}
		},
		incr: func(key string) int64 {
			_, _, err := c.Update(bytesOf(key), add)
			measure.Check(err)
			return int64(count)
		},
		settle: func() {},
		close:  func() {},
	}
}

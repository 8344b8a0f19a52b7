package engine

import "github.com/ember/ember/internal/stream"

// Packing holds the sizes up to which values keep their compact forms. Each field is a setting of Redis.
type Packing struct {
	HashEntries, HashValue int // hash-max-listpack-entries and -value
	SetEntries, SetValue   int // set-max-listpack-entries and -value
	IntsetEntries          int // set-max-intset-entries
	ZSetEntries, ZSetValue int // zset-max-listpack-entries and -value
	ListSize               int // list-max-listpack-size: a count, or -1 to -5 for 4 to 64 KB
	HLLSparseBytes         int // hll-sparse-max-bytes
	StreamNodeEntries      int // stream-node-max-entries
	StreamNodeBytes        int // stream-node-max-bytes

	StreamRetention stream.Retention // stream-idmp-duration and -maxsize, for new streams
}

// DefaultPacking returns Redis's defaults.
func DefaultPacking() Packing {
	return Packing{
		HashEntries: 512, HashValue: 64,
		SetEntries: 128, SetValue: 64, IntsetEntries: 512,
		ZSetEntries: 128, ZSetValue: 64,
		ListSize:          -2,
		HLLSparseBytes:    3000,
		StreamNodeEntries: 100, StreamNodeBytes: 4096,
		StreamRetention: stream.DefaultRetention(),
	}
}

// Packing returns the sizes in force.
func (g *Engine) Packing() Packing { return *g.packing.Load() }

// SetPacking changes the sizes for later writes.
func (g *Engine) SetPacking(p Packing) { g.packing.Store(&p) }

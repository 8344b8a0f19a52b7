package sweep

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/ember/ember/bench/wire"
)

// A family is the workloads that share one kind of data.
type family struct {
	name      string
	workloads func() []*workload
	// fill adds the commands that build a collection, from the elements with these indexes.
	fill func(p *wire.Pipeline, s Shape, key string, elements []int)
	// census is a command that gives a collection's size. It shows that a workload left the data whole.
	census   string
	copies   int
	keyspace bool // the elements are keys
	values   bool // the elements have values
}

func families() []*family {
	return []*family{
		{name: "string", workloads: stringWorkloads, fill: fillKeys, census: "DBSIZE", keyspace: true, values: true},
		{name: "expiring", workloads: expiringWorkloads, fill: fillExpiringKeys, census: "DBSIZE", keyspace: true},
		{name: "script", workloads: scriptWorkloads, fill: fillKeys, census: "DBSIZE", keyspace: true},
		{name: "bitmap", workloads: bitmapWorkloads, fill: fillBitmap, census: "STRLEN $k", copies: 2},
		{name: "hyperloglog", workloads: hllWorkloads, fill: fillWith("PFADD", appendMember), copies: 2},
		{name: "list", workloads: listWorkloads, fill: inOrder(fillWith("RPUSH", appendValue)), census: "LLEN $k", values: true},
		{name: "set", workloads: setWorkloads, fill: fillWith("SADD", appendMember), census: "SCARD $k", copies: 2},
		{name: "hash", workloads: hashWorkloads, fill: fillWith("HSET", appendField), census: "HLEN $k", values: true},
		{name: "sorted set", workloads: zsetWorkloads, fill: fillWith("ZADD", appendScored), census: "ZCARD $k", copies: 2},
		{name: "dictionary", workloads: lexWorkloads, fill: fillWith("ZADD", appendUnscored), census: "ZCARD $k"},
		{name: "geo", workloads: geoWorkloads, fill: fillWith("GEOADD", appendPlace), census: "ZCARD $k"},
		{name: "stream", workloads: streamWorkloads, fill: inOrder(fillStream), census: "XLEN $k", values: true},
	}
}

type filler = func(p *wire.Pipeline, s Shape, key string, elements []int)

func appendMember(args []string, s Shape, i int) []string { return append(args, s.member(i)) }
func appendValue(args []string, s Shape, i int) []string  { return append(args, s.value(i)) }
func appendField(args []string, s Shape, i int) []string {
	return append(args, s.member(i), s.value(i))
}
func appendScored(args []string, s Shape, i int) []string {
	return append(args, strconv.Itoa(i), s.member(i))
}

func appendUnscored(args []string, s Shape, i int) []string { return append(args, "0", s.member(i)) }

func appendPlace(args []string, s Shape, i int) []string {
	var a call
	a.lon, a.lat = s.place()
	return append(args, a.word("$lon"), a.word("$lat"), s.member(i))
}

// fillWith adds a hundred elements at a time, so that a collection grows as it would in use and is not sized in advance.
func fillWith(command string, element func(args []string, s Shape, i int) []string) filler {
	return func(p *wire.Pipeline, s Shape, key string, elements []int) {
		var args []string
		for chunk := range slices.Chunk(elements, 100) {
			args = append(args[:0], command)
			if key != "" {
				args = append(args, key)
			}
			for _, i := range chunk {
				args = element(args, s, i)
			}
			p.Add(args...)
		}
	}
}

func inOrder(fill filler) filler {
	return func(p *wire.Pipeline, s Shape, key string, elements []int) {
		slices.Sort(elements)
		fill(p, s, key, elements)
	}
}

func fillKeys(p *wire.Pipeline, s Shape, _ string, elements []int) {
	fillWith("MSET", appendField)(p, s, "", elements)
}

func fillExpiringKeys(p *wire.Pipeline, s Shape, _ string, elements []int) {
	for _, i := range elements {
		p.Add("SET", s.member(i), s.value(i), "EX", strconv.Itoa(3600+i%3600))
	}
}

func fillBitmap(p *wire.Pipeline, s Shape, key string, _ []int) {
	b := make([]byte, 0, s.Size+8)
	for len(b) < s.Size {
		b = binary.LittleEndian.AppendUint64(b, rand.Uint64())
	}
	p.Add("SET", key, string(b[:s.Size]))
}

func fillStream(p *wire.Pipeline, s Shape, key string, elements []int) {
	for _, i := range elements {
		p.Add("XADD", key, entryID(i).String(), "f", s.value(i))
	}
	p.Add("XGROUP", "CREATE", key, "g", "0")
	p.Add("XGROUP", "CREATECONSUMER", key, "g", "c")
}

// contents returns the commands that build all of a source's data.
func (f *family) contents(s *source) *wire.Pipeline {
	p, elements := new(wire.Pipeline), make([]int, len(s.order))
	for _, keys := range s.keys {
		for c, key := range keys {
			for at, i := range s.order {
				elements[at] = i + c*s.Size/2
			}
			f.fill(p, s.Shape, key, elements)
		}
	}
	return p
}

package sweep

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/ember/ember"
	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/wire"
)

// A call is the arguments of one command. Each field is the placeholder of its name, as in $k and $new.
// No two calls of a batch have the same element of the same collection.
type call struct {
	k, k2 string   // a collection, and another that shares half of its elements
	all   []string // k, k2 and the other copies
	d     string   // a key that does not exist

	i, j   int      // the index of an element, which is also its score, and the index nine further on, or the last
	m, mj  string   // the members at i and j; $[m and $[mj have a bracket in front
	ms     []string // ten members
	v      string   // the value at i
	mid    string   // the value in the middle
	dump   string   // the DUMP of a value
	new, w string   // a member and a value that have never been used

	id, newID ember.StreamID // of the entry at i, and one above all before it
	nth       ember.StreamID // 1-0 for a batch's first call on k, 2-0 for the second
	left      int            // the size, plus the calls on k that are still to come
	lon, lat  float64        // a random place
}

// A Shape is the size and kind of the data that commands work on.
type Shape struct {
	Size       int  // elements in a collection, keys in the keyspace, or bytes in a bitmap
	ValueBytes int  // 0 means 32
	Copies     int  // collections that a command may combine; 0 means what the family needs
	Integers   bool // members are small numbers
	Durable    bool // every server keeps a log, and syncs it once a second
}

func (s Shape) String() string {
	text := measure.Count(s.Size)
	if s.Integers {
		text += ", integers"
	}
	if s.ValueBytes >= 1024 {
		text += ", " + strconv.Itoa(s.ValueBytes/1024) + " KB values"
	} else if s.ValueBytes > 0 {
		text += ", " + strconv.Itoa(s.ValueBytes) + " B values"
	}
	if s.Durable {
		text += ", durable"
	}
	return text
}

func (s Shape) valueBytes() int { return cmp.Or(s.ValueBytes, len(measure.Value)) }

func (s Shape) member(i int) string {
	if s.Integers {
		return strconv.Itoa(i)
	}
	return measure.Key(i)
}

// value returns distinct values for the first ten million indexes, in no order that would help a sort.
func (s Shape) value(i int) string {
	digits := measure.Key(int(int64(i) * 6_180_339 % 10_000_000))[measure.KeyBytes-7:]
	return "v" + digits + strings.Repeat("x", s.valueBytes()-8)
}

func entryID(i int) ember.StreamID { return ember.StreamID{Ms: uint64(i) + 1} }

// place returns a random point in a square that holds size points at 100 to the square kilometre.
func (s Shape) place() (lon, lat float64) {
	const kmPerDegree = 111.2
	side := math.Sqrt(float64(s.Size)/100) / kmPerDegree
	return 10 + side*rand.Float64(), side * rand.Float64()
}

// A source draws calls.
type source struct {
	Shape
	keys   [][]string // small collections come in numbers, each with its copies
	order  []int      // the elements, shuffled
	serial int        // counts the calls drawn
	calls  []call
}

func newSource(f *family, s Shape, maxCalls int) *source {
	collections := 1
	if s.Size < 1000 && !f.keyspace {
		collections = min(maxCalls, maxBatchBytes/s.valueBytes())
	}
	src := &source{Shape: s, keys: make([][]string, collections), order: rand.Perm(min(s.Size, 1<<20))}
	for i := range src.keys {
		for c := range cmp.Or(s.Copies, f.copies, 1) {
			src.keys[i] = append(src.keys[i], fmt.Sprintf("col:%08d:%03d", i, c))
		}
	}
	return src
}

// draw returns n calls, which are valid until the next draw.
func (s *source) draw(w *workload, n int) []call {
	s.calls = s.calls[:0]
	wantsTen, wantsValues, mid := w.uses("$ms"), w.uses("$v") || w.uses("$w"), s.value(s.Size/2)
	var dump string
	if w.uses("$dump") {
		dump = dumpOf(mid)
	}
	for c := range n {
		s.serial++
		keys, i, unused := s.keys[s.serial%len(s.keys)], s.order[rand.IntN(len(s.order))], 2*s.Size+s.serial
		if len(s.keys) == 1 {
			i = s.order[s.serial%len(s.order)]
		}
		a := call{k: keys[0], k2: keys[len(keys)-1], all: keys, d: "d" + measure.Key(unused)[1:], i: i, j: min(i+9, s.Size-1), mid: mid, dump: dump}
		a.m, a.mj, a.new = s.member(a.i), s.member(a.j), s.member(unused)
		a.id, a.newID, a.nth, a.left = entryID(i), entryID(unused), entryID(c/len(s.keys)), s.Size+(n-1-c)/len(s.keys)
		a.lon, a.lat = s.place()
		if wantsValues {
			a.v, a.w = s.value(i), s.value(unused)
		}
		for wantsTen && len(a.ms) < 10 {
			a.ms = append(a.ms, s.member(rand.IntN(s.Size)))
		}
		s.calls = append(s.calls, a)
	}
	return s.calls
}

func dumpOf(value string) string {
	store := ember.New()
	defer store.Close()
	measure.Check(store.Set("k", value))
	return measure.Must(store.Dump("k"))
}

// spell replaces the contents of p with the templates, filled in by each call.
func spell(p *wire.Pipeline, templates []template, calls []call) *wire.Pipeline {
	p.Reset()
	var args []string
	for i := range calls {
		for _, t := range templates {
			args = args[:0]
			for _, word := range t {
				args = calls[i].appendWord(args, word)
			}
			p.Add(args...)
		}
	}
	return p
}

func (a *call) appendWord(args []string, word string) []string {
	switch word {
	case "$all":
		return append(args, a.all...)
	case "$ms":
		return append(args, a.ms...)
	}
	return append(args, a.word(word))
}

func (a *call) word(word string) string {
	switch word {
	case "$k":
		return a.k
	case "$k2":
		return a.k2
	case "$d":
		return a.d
	case "$i":
		return strconv.Itoa(a.i)
	case "$j":
		return strconv.Itoa(a.j)
	case "$m":
		return a.m
	case "$mj":
		return a.mj
	case "$[m":
		return "[" + a.m
	case "$[mj":
		return "[" + a.mj
	case "$v":
		return a.v
	case "$mid":
		return a.mid
	case "$dump":
		return a.dump
	case "$new":
		return a.new
	case "$w":
		return a.w
	case "$id":
		return a.id.String()
	case "$newID":
		return a.newID.String()
	case "$nth":
		return a.nth.String()
	case "$left":
		return strconv.Itoa(a.left)
	case "$lon":
		return strconv.FormatFloat(a.lon, 'f', 6, 64)
	case "$lat":
		return strconv.FormatFloat(a.lat, 'f', 6, 64)
	}
	if len(word) > 1 && word[0] == '$' {
		measure.Check(fmt.Errorf("%s is no placeholder", word))
	}
	return word
}

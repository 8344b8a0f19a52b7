package bitmap

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// An Op says which bits are set in the combination of some strings.
type Op uint8

// The operators of BITOP.
const (
	And   Op = iota // set in all
	Or              // set in any
	Xor             // set in an odd number
	Not             // not set in the first
	Diff            // set in the first and in no other
	Diff1           // set in any other and not in the first
	AndOr           // set in the first and in any other
	One             // set in exactly one
)

// Longest returns the length of the longest source, which is that of their combination.
func Longest(sources []Source) (length int) {
	for _, s := range sources {
		length = max(length, s.Len())
	}
	return length
}

// Combine makes the piece the result of op on one or more sources, of which none is longer than [MaxShort].
func (p *Piece) Combine(op Op, sources []Source) {
	var few [8][]byte
	combine(op, p.renew(Longest(sources)), pagesAt(few[:0], sources, 0))
}

// Combine applies op to one or more sources. The result shares no memory with any.
// Each source is read once and the result written once, a group at a time on every core.
func Combine(op Op, sources []Source) *Bitmap {
	length := Longest(sources)
	b := &Bitmap{length: length, groups: make([]*group, (length+groupBytes-1)/groupBytes)}
	job := &combination{op: op, sources: slices.Clone(sources), result: b}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), length/bytesPerCore) - 1 {
		helpers.Go(job.work)
	}
	job.work()
	helpers.Wait()
	b.size = job.size.Load()
	return b
}

// bytesPerCore is the least work that is worth waking another core for.
const bytesPerCore = 2 << 20

// A combination is a call of Combine that goroutines share.
type combination struct {
	op      Op
	sources []Source
	result  *Bitmap
	taken   atomic.Int32 // groups that some goroutine has started on
	size    atomic.Int64
}

// work fills in groups of the result until none is left.
func (c *combination) work() {
	var (
		inputs [][]byte
		spare  []uint64 // a result that came out as zeros
	)
	for {
		gi := int(c.taken.Add(1)) - 1
		if gi >= len(c.result.groups) {
			return
		}
		var g *group
		pages := min(groupPages, (c.result.length-gi*groupBytes+pageBytes-1)/pageBytes)
		for pi := range pages {
			i := gi*groupPages + pi
			inputs = pagesAt(inputs[:0], c.sources, i)
			n := min(reach(c.op, inputs), c.result.length-i*pageBytes)
			if n == 0 {
				continue
			}
			if len(spare) != wordsFor(n) {
				spare = uncleared(wordsFor(n))
			}
			p := pageOf(spare)
			combine(c.op, p.bytes()[:n], inputs)
			clear(p.bytes()[n:])
			if p.ones = int32(count(p.bytes())); p.ones == 0 {
				continue
			}
			if g == nil {
				g = g.copy(0, pages)
			}
			g.pages[pi], spare = p, nil
			g.ones += int(p.ones)
			c.size.Add(p.size())
		}
		c.size.Add(g.size())
		c.result.groups[gi] = g
	}
}

// pagesAt appends page i of each source to buf.
func pagesAt(buf [][]byte, sources []Source, i int) [][]byte {
	for _, s := range sources {
		buf = append(buf, s.page(i))
	}
	return buf
}

// reach returns a length beyond which the result for these pages is zeros.
func reach(op Op, inputs [][]byte) int {
	shortest, longest := pageBytes, 0
	for _, in := range inputs {
		shortest, longest = min(shortest, len(in)), max(longest, len(in))
	}
	switch op {
	case Not:
		return pageBytes
	case And:
		return shortest
	case Diff, AndOr:
		return len(inputs[0])
	}
	return longest
}

// allOnes is a page to take a string's bits from, which leaves their complement.
var allOnes = strings.Repeat("\xff", pageBytes)

// combine applies op to inputs of any lengths, and fills dst. It uses inputs as scratch space.
func combine(op Op, dst []byte, inputs [][]byte) {
	n := min(reach(op, inputs), len(dst))
	clear(dst[n:])
	dst = dst[:n]
	first := clip(inputs[0], 0, n)
	switch op {
	case And:
		fold(And, dst, inputs)
	case Or, Xor, One:
		foldUneven(op, dst, inputs)
	case Diff:
		foldUneven(Or, dst, inputs[1:])
		fold(Diff, dst, [][]byte{first, dst})
	case Diff1:
		foldUneven(Or, dst, inputs[1:])
		fold(Diff, dst[:len(first)], [][]byte{dst, first})
	case AndOr:
		foldUneven(Or, dst, inputs[1:])
		fold(And, dst, [][]byte{first, dst})
	case Not:
		fold(Diff, dst[:len(first)], [][]byte{asBytes(allOnes), first})
		copy(dst[len(first):], allOnes)
	}
}

// foldUneven is fold for inputs of any lengths, and an op that ignores zeros.
// It works in runs, each of which ends where an input does.
func foldUneven(op Op, dst []byte, inputs [][]byte) {
	for len(dst) > 0 {
		inputs = slices.DeleteFunc(inputs, func(in []byte) bool { return len(in) == 0 })
		if len(inputs) == 0 {
			clear(dst)
			return
		}
		n := min(reach(And, inputs), len(dst))
		fold(op, dst[:n], inputs)
		dst = dst[n:]
		for i := range inputs {
			inputs[i] = inputs[i][n:]
		}
	}
}

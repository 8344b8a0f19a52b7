package bitmap

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/heap/heaptest"
)

// written returns a bitmap with pages of its own.
func written(s string) *Bitmap {
	b := new(Bitmap)
	b.Write(0, s)
	return b
}

// inPiece returns a bitmap whose pages lie in a piece.
func inPiece(s string) *Bitmap {
	var p Piece
	p.Set(s)
	return Paged(&p)
}

func noise(r *rand.Rand, n int) []byte {
	data := make([]byte, 0, n+8)
	for len(data) < n {
		data = binary.LittleEndian.AppendUint64(data, r.Uint64())
	}
	return data[:n]
}

// filler returns zeros, ones or noise.
func filler(r *rand.Rand, n int) []byte {
	if kind := r.IntN(3); kind < 2 {
		return bytes.Repeat([]byte{byte(kind * 0xff)}, n)
	}
	return noise(r, n)
}

// edge returns a byte offset, mostly near the edge of a page or group.
func edge(r *rand.Rand) int {
	edges := []int{0, 300, pageBytes, 2 * pageBytes, r.IntN(4 * pageBytes), groupBytes, 2 * groupBytes}
	return max(edges[r.IntN(len(edges))]+r.IntN(21)-10, 0)
}

// model is the naive bitmap.
type model []byte

func (m model) padded(n int) model { return append(m, make([]byte, max(n-len(m), 0))...) }

func (m model) bit(i int64) bool { return i/8 < int64(len(m)) && m[i/8]>>(7-i%8)&1 == 1 }

func (m model) withBit(i int64, on bool) model {
	m = m.padded(int(i/8) + 1)
	if m.bit(i) != on {
		m[i/8] ^= 1 << (7 - i%8)
	}
	return m
}

// survey returns the count of ones, and the first zero and first one, in a range.
func (m model) survey(from, to int64) (ones int64, first [2]int64) {
	first = [2]int64{-1, -1}
	for i := from; i < to; i++ {
		b := m[i/8]
		if i%8 == 0 && i+8 <= to && (b == 0 || first[1] >= 0) && (b == 0xff || first[0] >= 0) && first[b&1] >= 0 {
			ones, i = ones+int64(bits.OnesCount8(b)), i+7
			continue
		}
		bit := b >> (7 - i%8) & 1
		ones += int64(bit)
		if first[bit] < 0 {
			first[bit] = i
		}
	}
	return ones, first
}

func edit(t *testing.T, r *rand.Rand, b *Bitmap, m model) model {
	at := edge(r)
	offset := int64(at)*8 + r.Int64N(8)
	switch r.IntN(8) {
	case 0, 1:
		on := r.IntN(3) > 0
		require.Equal(t, m.bit(offset), b.SetBit(offset, on))
		return m.withBit(offset, on)
	case 2:
		b.Resize(at)
		return m.padded(at)[:at]
	case 3:
		width, value := 1+r.IntN(64), r.Uint64()
		b.Write(at, string(b.Source().WithField(nil, offset, width, value)))
		require.Equal(t, value<<(64-width)>>(64-width), b.Source().Field(offset, width))
		for i := range width {
			m = m.withBit(offset+int64(i), value>>(width-1-i)&1 == 1)
		}
		return m
	}
	data := filler(r, edge(r)%(groupBytes+20))
	b.Write(at, string(data))
	m = m.padded(at + len(data))
	copy(m[at:], data)
	return m
}

func requireReads(t *testing.T, r *rand.Rand, m model, sources ...Source) {
	start, end := min(edge(r), len(m)), len(m)
	if r.IntN(2) == 0 {
		end = min(start+edge(r), end)
	}
	from, to := int64(start)*8+r.Int64N(2)*r.Int64N(8), int64(end)*8-r.Int64N(2)*r.Int64N(8)
	ones, first := m.survey(from, to)
	for _, s := range sources {
		require.Equal(t, len(m), s.Len())
		require.True(t, s.Slice(start, end) == string(m[start:end]))
		require.Equal(t, m.bit(from), s.Bit(from))
		require.Equal(t, ones, s.Count(from, to))
		require.Equal(t, first, [2]int64{s.Find(false, from, to), s.Find(true, from, to)})
		rebuilt := make(model, len(m))
		for at, chunk := range s.Chunks() {
			copy(rebuilt[at:], chunk)
		}
		require.True(t, bytes.Equal(m, rebuilt))
	}
}

func TestAgainstModel(t *testing.T) {
	for seed := range uint64(10) {
		r := rand.New(rand.NewPCG(seed, 0))
		b, m := new(Bitmap), model(nil)
		frozen, lent := map[*Bitmap]string{}, [][2]string{}
		for range 30 {
			switch r.IntN(10) {
			case 0, 4:
				b = inPiece(string(m))
				require.NoError(t, b.Check())
				requireReads(t, r, m, b.Source())
			case 1, 2:
				frozen[b] = string(m)
				b = b.Clone()
			case 3, 5:
				lent = append(lent, [2]string{b.Lend(), string(m)})
			}
			m = edit(t, r, b, m)
			require.NoError(t, b.Check())
			requireReads(t, r, m, b.Source(), Flat(string(m)))
		}
		for _, pair := range lent {
			require.True(t, pair[0] == pair[1], "a string changed after it was lent")
		}
		for old, want := range frozen {
			require.NoError(t, old.Check())
			require.True(t, old.Source().String() == want, "a clone wrote to its original")
		}
	}
}

func TestCombineAgainstModel(t *testing.T) {
	rules := map[Op]func(first bool, others, all int) bool{
		And:   func(first bool, others, all int) bool { return first && others == all },
		Or:    func(first bool, others, _ int) bool { return first || others > 0 },
		Xor:   func(first bool, others, _ int) bool { return first != (others%2 == 1) },
		Not:   func(first bool, _, _ int) bool { return !first },
		Diff:  func(first bool, others, _ int) bool { return first && others == 0 },
		Diff1: func(first bool, others, _ int) bool { return !first && others > 0 },
		AndOr: func(first bool, others, _ int) bool { return first && others > 0 },
		One:   func(first bool, others, _ int) bool { return first && others == 0 || !first && others == 1 },
	}
	r := rand.New(rand.NewPCG(2, 0))
	for round := range 40 {
		models := make([]model, 1+r.IntN(4))
		sources, length := make([]Source, len(models)), 0
		for i := range models {
			b := new(Bitmap)
			for range r.IntN(5) {
				models[i] = edit(t, r, b, models[i])
			}
			if round%2 == 0 {
				models[i] = noise(r, r.IntN(400))
				b = written(string(models[i]))
			}
			sources[i] = []Source{b.Source(), Flat(string(models[i]))}[r.IntN(2)]
			length = max(length, len(models[i]))
		}
		for op := And; op <= One; op++ {
			b := Combine(op, sources)
			require.NoError(t, b.Check())
			got := b.Source()
			require.Equal(t, length, got.Len())
			if length <= MaxShort {
				var p Piece
				p.Combine(op, sources)
				require.Equal(t, got.String(), p.View())
			}
			for range min(length*8, 2000) {
				i, others := int64(edge(r)%length)*8+r.Int64N(8), 0
				for _, m := range models[1:] {
					if m.bit(i) {
						others++
					}
				}
				if got.Bit(i) != rules[op](models[0].bit(i), others, len(models)-1) {
					t.Fatalf("round %d, op %d: bit %d is wrong", round, op, i)
				}
			}
		}
	}
}

func TestHighestBit(t *testing.T) {
	const top = 1<<32 - 1
	b := new(Bitmap)
	b.SetBit(top, true)
	for _, s := range []Source{b.Source(), Combine(Or, []Source{b.Source(), {}}).Source()} {
		require.Less(t, s.Bitmap().Size(), int64(32<<10))
		require.Equal(t, 512<<20, s.Len())
		require.EqualValues(t, 1, s.Count(0, top+1))
		require.EqualValues(t, int64(top), s.Find(true, 0, top+1))
		require.EqualValues(t, 0x80, s.Field(top, 8))
	}
}

func TestBorrowedIsCopied(t *testing.T) {
	data := []byte("abc")
	got := Borrowed(asString(data)).String()
	data[0] = 'x'
	require.Equal(t, "abc", got)
}

func TestAPieceIsEditedInPlaceUntilItIsLent(t *testing.T) {
	var p, twin Piece
	p.Set("abc")
	require.Zero(t, testing.AllocsPerRun(3, func() { p.Edit(5)[0] = 'x' }))
	lent := p.Lend()
	p.Edit(0)[1] = 'y'
	twin.Share(&p)
	twin.Edit(0)[2] = 'z'
	p.Edit(9)[8] = '!'
	require.Equal(t, []string{"xbc\x00\x00", "xyz\x00\x00", "xyc\x00\x00\x00\x00\x00!"}, []string{lent, twin.View(), p.View()})
}

func TestPagesLeaveALentPieceByDegrees(t *testing.T) {
	const n = 4 * groupBytes
	b := inPiece(string(bytes.Repeat([]byte{1}, n)))
	b.SetBit(0, true)
	require.True(t, b.InOnePiece())
	b.Lend()
	for i := range int64(groupPages + 5) {
		before := b.Size()
		b.SetBit(3*i*pageBits+1, true)
		require.LessOrEqual(t, b.Size()-before, int64(groupBytes+pageBytes))
		require.NoError(t, b.Check())
	}
	require.Less(t, b.Size(), int64(n+n/100))
}

func TestSizeIsTheHeaps(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 0))
	for _, n := range []int{700, 20_000, 600_000} {
		data := string(noise(r, n))
		all := make([]*Bitmap, 0, 4<<20/n+2)
		before, size := heaptest.Live(), int64(0)
		for len(all)+2 <= cap(all) {
			all = append(all, written(data), inPiece(data))
		}
		for b := range slices.Values(all) {
			size += b.Size()
		}
		require.InEpsilon(t, heaptest.Live()-before, size, 0.03)
		runtime.KeepAlive(data)

		all[0].Write(0, string(make([]byte, n)))
		require.Less(t, all[0].Size(), int64(n/2), "zeros take no pages")
	}
}

func BenchmarkLarge(b *testing.B) {
	r := rand.New(rand.NewPCG(4, 0))
	maps := func(n, size int) (sources []Source) {
		for range n {
			sources = append(sources, written(string(noise(r, size))).Source())
		}
		return sources
	}
	days := maps(10, 12_500_000)
	for name, s := range map[string]Source{"paged": days[0], "flat": Flat(days[0].String())} {
		b.Run("count/"+name, func(b *testing.B) {
			for b.Loop() {
				s.Count(3, 99_999_000)
			}
		})
	}
	b.Run("and10", func(b *testing.B) {
		for b.Loop() {
			Combine(And, days).Source().Count(0, 100_000_000)
		}
	})
	two := maps(2, 25_000_000)
	b.Run("or2", func(b *testing.B) {
		for b.Loop() {
			Combine(Or, two)
		}
	})
}

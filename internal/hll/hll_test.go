package hll

import (
	"hash/crc32"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const sparseMax = 3000

// sketchOf returns a sketch of n elements, "e<from>" and onwards.
func sketchOf(t testing.TB, from, n int) *Sketch {
	s := New()
	for i := range n {
		if _, err := s.Add("e"+strconv.Itoa(from+i), sparseMax, nil); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func checksum(s *Sketch) uint32 { return crc32.ChecksumIEEE(s.data) }

// The counts, lengths and checksums are those of Redis 8.8.0's strings.
func TestAddMatchesRedis(t *testing.T) {
	for _, want := range []struct {
		elements int
		count    int64
		length   int
		checksum uint32
	}{
		{0, 0, 18, 0x1eabee9c},
		{1, 1, 21, 0x9424155a},
		{100, 100, 285, 0x431dc335},
		{1000, 1008, 1906, 0x977b9321},
		{1600, 1602, 2869, 0xb5143a5e},
		{1700, 1700, 12304, 0x94dd43c3},
		{10000, 9973, 12304, 0xc45e3725},
		{100000, 100853, 12304, 0x6f2fa982},
	} {
		s := sketchOf(t, 0, want.elements)
		require.NoError(t, s.Check())
		require.Equal(t, want.length, s.Len())
		require.Equal(t, want.checksum, checksum(s))
		for _, wantCached := range []bool{false, true} {
			n, err := Count(s.View())
			require.NoError(t, err)
			require.Equal(t, want.count, n)
			require.Equal(t, wantCached, !Stale(s.View()))
			s.SetCache(n)
		}
	}
}

func TestMergeMatchesRedis(t *testing.T) {
	for _, want := range []struct {
		dest, source int
		count        int64
		checksum     uint32
	}{
		{0, 0, 0, 0x1eabee9c},
		{0, 900, 901, 0x5fafc9ad},
		{700, 800, 1513, 0xdc0e890f},
		{1200, 1200, 2412, 0x0f32b3f8},
		{10, 5000, 5044, 0x70631256},
		{5000, 10, 4980, 0xfb931b26},
	} {
		dest := sketchOf(t, 0, want.dest).View()
		var u Union
		require.NoError(t, u.Add(dest))
		require.NoError(t, u.Add(sketchOf(t, 100_000, want.source).View()))
		require.Equal(t, want.count, u.Count())
		merged, err := u.Onto(dest, sparseMax)
		require.NoError(t, err)
		require.Equal(t, want.checksum, checksum(merged))
	}
}

func TestRunsDependOnOrder(t *testing.T) {
	for elements, want := range map[string]string{
		"169101 181827 156153 165454 167841": "\x40\x63\x83\x80\x7f\x96",
		"167841 165454 156153 181827 169101": "\x40\x63\x80\x83\x7f\x96",
	} {
		s := New()
		for element := range strings.FieldsSeq(elements) {
			_, err := s.Add(element, sparseMax, nil)
			require.NoError(t, err)
		}
		require.Equal(t, want, s.View()[HeaderLen:])
	}
}

// Crowded registers and low ranks make runs split and join all the time.
func TestRegistersAgainstModel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		var model [registers]byte
		s, limit, base := New(), 20+r.IntN(200), r.IntN(2)*(registers-200)
		for range 400 {
			index, rank := base+r.IntN(200), byte(1+r.IntN(2))
			if r.IntN(1000) == 0 {
				rank = byte(maxRunValue + r.IntN(3))
			}
			changed := s.data[encodingAt] == dense && s.raiseDense(index, rank, nil)
			if s.data[encodingAt] == sparse {
				changed, _ = s.raiseSparse(new(cursor), index, rank, limit, nil)
			}
			require.True(t, changed == (rank > model[index]))
			model[index] = max(model[index], rank)
		}
		var u Union
		require.NoError(t, u.Add(s.View()))
		require.True(t, model == u.registers)

		// A merge resumes each search, and must write what fresh searches do.
		want := New()
		u = Union{}
		for index, rank := range model[base : base+200] {
			if rank > 0 {
				u.raise(base+index, min(rank, maxRunValue))
			}
			_, err := want.raiseSparse(new(cursor), base+index, u.registers[base+index], sparseMax, nil)
			require.NoError(t, err)
		}
		got, err := u.Onto("", sparseMax)
		require.NoError(t, err)
		require.Equal(t, want.data, got.data)
	}
}

func TestRevert(t *testing.T) {
	for _, n := range []int{0, 500, 1600, 3000} {
		s := sketchOf(t, 0, n)
		s.SetCache(7)
		before := s.Clone()
		var undo Undo
		for i := range 40_000 {
			_, _ = s.Add(strconv.Itoa(i), sparseMax, &undo)
		}
		require.NotEqual(t, before.data, s.data)
		s.Revert(&undo)
		require.Equal(t, before.data, s.data)
	}
}

func TestDamage(t *testing.T) {
	empty := New().View()
	for s, want := range map[string]error{
		"":                                 ErrNotSketch,
		empty[:HeaderLen-1]:                ErrNotSketch,
		"hyll" + empty[4:]:                 ErrNotSketch,
		"HYLL\x02" + empty[5:]:             ErrNotSketch,
		"HYLL\x00" + empty[5:]:             ErrNotSketch,
		empty[:HeaderLen]:                  ErrDamaged,
		empty[:HeaderLen+1]:                ErrDamaged,
		empty + "\x80":                     ErrDamaged,
		empty[:HeaderLen] + "\x7f\xfe\x83": ErrDamaged,
	} {
		_, err := Count(s)
		require.ErrorIs(t, err, want, "%q", s)
		require.ErrorIs(t, new(Union).Add(s), want, "%q", s)
	}
}

func FuzzSketch(f *testing.F) {
	for _, n := range []int{0, 3, 200, 2000} {
		f.Add(sketchOf(f, 0, n).View(), "element", uint16(sparseMax))
	}
	f.Fuzz(func(t *testing.T, data, element string, limit uint16) {
		_, countErr := Count(data)
		s, err := Parse(data)
		if err != nil {
			require.ErrorIs(t, countErr, ErrNotSketch)
			return
		}
		var (
			u    Union
			undo Undo
		)
		whole := u.Add(data) == nil
		changed, err := s.Add(element, int(limit), &undo)
		require.Equal(t, changed, s.View() != data)
		if whole {
			require.NoError(t, countErr)
			require.NoError(t, err)
			require.NoError(t, u.Add(s.View()))
			merged, err := u.Onto(s.View(), int(limit))
			require.NoError(t, err)
			require.NoError(t, merged.Check())
		}
		s.Revert(&undo)
		require.Equal(t, data, s.View())
	})
}

func BenchmarkThirtyDense(b *testing.B) {
	var days []string
	for day := range 30 {
		days = append(days, sketchOf(b, day*20_000, 50_000).View())
	}
	union := func(u *Union) {
		for _, day := range days {
			_ = u.Add(day)
		}
	}
	b.Run("count", func(b *testing.B) {
		for b.Loop() {
			var u Union
			union(&u)
			u.Count()
		}
	})
	b.Run("merge", func(b *testing.B) {
		for b.Loop() {
			var u Union
			union(&u)
			_, _ = u.Onto(days[0], sparseMax)
		}
	})
}

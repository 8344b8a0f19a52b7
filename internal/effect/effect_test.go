package effect

import (
	"slices"
	"strconv"
	"testing"

	"github.com/ember/ember/internal/errs"
	"github.com/stretchr/testify/require"
)

func TestTheEncodingIsAsDocumented(t *testing.T) {
	var w Writer
	w.At(1, "k").Add(SetString).Str("v").Int(0).Int(-2)
	w.At(1, "k").Add(Delete)
	require.Equal(t, []byte{0x01, 0x02, 0x02, 0x01, 'k', 0x10, 0x01, 'v', 0x00, 0x03, 0x04}, w.Payload())
}

func TestARunEndsAtAnotherKeyOrFamily(t *testing.T) {
	var w Writer
	w.At(0, "a").Add(Delete).Add(Delete).Add(SetString).Str("").Int(0).Int(0)
	w.At(0, "b").Add(Delete)
	w.At(2, "b").Add(Delete).Add(Delete).Add(Delete)
	var runs []int
	r := NewReader(w.Payload())
	for r.Next() {
		n := 1
		for r.NextInRun() {
			n++
		}
		runs = append(runs, n)
	}
	require.NoError(t, r.Err())
	require.Equal(t, []int{2, 1, 1, 3}, runs)
}

func TestEachPayloadOfASplitterStandsAlone(t *testing.T) {
	var payloads [][]byte
	w := NewSplitter(64, func(p []byte) error { payloads = append(payloads, slices.Clone(p)); return nil })
	for i := range 200 {
		w.At(5, strconv.Itoa(i/70)).Add(Deadline).Int(int64(i)).Break()
	}
	require.NoError(t, w.Flush())
	require.Greater(t, len(payloads), 5)
	i := 0
	for _, p := range payloads {
		for r := NewReader(p); r.Next(); i++ {
			require.Equal(t, []any{5, strconv.Itoa(i / 70), int64(i)}, []any{r.DB, r.Key, r.Int[0]})
		}
	}
	require.Equal(t, 200, i)
}

// FuzzReader checks that whatever decodes, encodes to something that decodes the same.
func FuzzReader(f *testing.F) {
	f.Add([]byte{0x01, 0x02, 0x02, 0x01, 'k', 0x10, 0x01, 'v', 0x00, 0x03, 0x04})
	f.Add([]byte{0x02, 0xff, 0xff, 0xff, 0xff, 0x7f})
	f.Fuzz(func(t *testing.T, payload []byte) {
		once, err := recode(payload)
		if err != nil {
			require.ErrorIs(t, err, errs.Corrupt)
			return
		}
		twice, err := recode(once)
		require.NoError(t, err)
		require.Equal(t, once, twice)
	})
}

func recode(payload []byte) ([]byte, error) {
	var w Writer
	r := NewReader(payload)
	for r.Next() {
		w.At(r.DB, r.Key).Add(r.Code)
		strs, ints := r.Str[:], r.Int[:]
		for _, kind := range signatures[r.Code][1:] {
			switch kind {
			case 's':
				w.Str(strs[0])
				strs = strs[1:]
			case 'i':
				w.Int(ints[0])
				ints = ints[1:]
			case 'f':
				w.Float(r.Float)
			}
		}
	}
	return w.Payload(), r.Err()
}

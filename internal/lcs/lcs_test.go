package lcs

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// textbook returns the pairs of offsets in the subsequence, the last first.
func textbook(a, b string) (pairs [][2]int) {
	table := make([][]int, len(a)+1)
	for i := range table {
		table[i] = make([]int, len(b)+1)
		for j := 1; i > 0 && j <= len(b); j++ {
			if table[i][j] = max(table[i-1][j], table[i][j-1]); a[i-1] == b[j-1] {
				table[i][j] = table[i-1][j-1] + 1
			}
		}
	}
	for i, j := len(a), len(b); i > 0 && j > 0; {
		switch {
		case a[i-1] == b[j-1]:
			i, j = i-1, j-1
			pairs = append(pairs, [2]int{i, j})
		case table[i-1][j] > table[i][j-1]:
			i--
		default:
			j--
		}
	}
	return pairs
}

func TestAgainstTheTextbook(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	text := func() string {
		s, letters := make([]byte, r.IntN(1+r.IntN(300))), 1+r.IntN(20)
		for i := range s {
			s[i] = byte(250 + r.IntN(letters))
		}
		return string(s)
	}
	for range 500 {
		a, b := text(), text()
		var got [][2]int
		for _, m := range AppendMatches(nil, a, b) {
			for k := m.Len - 1; k >= 0; k-- {
				got = append(got, [2]int{m.A + k, m.B + k})
			}
		}
		require.Equal(t, textbook(a, b), got)
		require.Len(t, got, Len(a, b))
	}
}

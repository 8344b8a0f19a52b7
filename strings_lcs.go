package ember

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/lcs"
)

// maxLCSCells is Redis's limit: a table of four bytes a cell may take 512 MB.
const maxLCSCells = engine.MaxString / 4

var errLCSTooLarge = errs.Case(errs.TooLarge, "the lengths for LCS multiply to more than 2^27",
	"ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")

// lcsInputs returns two strings as they are at one instant, so that no lock is held while they are compared.
func (c Commands) lcsInputs(keyA, keyB string) (a, b string, err error) {
	err = c.keys(keyA, keyB).Read(func(v engine.View) error {
		textA, _, errA := v.Text(keyA)
		textB, _, errB := v.Text(keyB)
		switch {
		case errA != nil || errB != nil:
			return errs.NotStrings
		case int64(textA.Len()+1)*int64(textB.Len()+1) > maxLCSCells:
			return errLCSTooLarge
		}
		a, b = textA.String(), textB.String()
		return nil
	})
	return a, b, err
}

// LCS returns a longest common subsequence of the bytes of two strings. An
// absent key is "". It takes time by the product of their lengths, and one above
// 2^27 (two strings of 11 KB) is [ErrTooLarge].
func (c Commands) LCS(keyA, keyB string) (string, error) {
	a, b, err := c.lcsInputs(keyA, keyB)
	if err != nil {
		return "", err
	}
	matches, length := lcs.AppendMatches(make([]lcs.Match, 0, 16), a, b), 0
	for _, m := range matches {
		length += m.Len
	}
	var common strings.Builder
	common.Grow(length)
	for _, m := range slices.Backward(matches) {
		common.WriteString(a[m.A : m.A+m.Len])
	}
	return common.String(), nil
}

// LCSLen returns the length of [Commands.LCS].
func (c Commands) LCSLen(keyA, keyB string) (int, error) {
	a, b, err := c.lcsInputs(keyA, keyB)
	if err != nil {
		return 0, err
	}
	return lcs.Len(a, b), nil
}

// An LCSMatch is a run of bytes that a common subsequence takes from both strings.
type LCSMatch struct {
	// A and B are its offsets in the two strings.
	A, B int
	// Len is its length.
	Len int
}

// LCSIdx returns the runs of [Commands.LCS] that have at least minLen bytes, the last first, and its whole length.
func (c Commands) LCSIdx(keyA, keyB string, minLen int) (matches []LCSMatch, length int, err error) {
	a, b, err := c.lcsInputs(keyA, keyB)
	if err != nil {
		return nil, 0, err
	}
	for _, m := range lcs.AppendMatches(nil, a, b) {
		if length += m.Len; m.Len >= minLen {
			matches = append(matches, LCSMatch(m))
		}
	}
	return matches, length, nil
}

package ember_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
)

func TestRepeatedNamesCannotMultiplyAValueWithoutEnd(t *testing.T) {
	s, _ := newStore(t)
	value := strings.Repeat("v", 1<<20)
	require.NoError(t, s.Set("k", value))
	require.NoError(t, errOf(s.HSet("h", "k", value)))
	names := slices.Repeat([]string{"k"}, 1025)
	require.ErrorIs(t, errOf(s.MGet(names...)), ember.ErrTooLarge)
	require.ErrorIs(t, errOf(s.HMGet("h", names...)), ember.ErrTooLarge)
	require.ErrorIs(t, errOf(s.HGetEx("h", ember.Expiry{}, names...)), ember.ErrTooLarge)
	require.NoError(t, errOf(s.HMGet("h", names[:2]...)))
}

package ember

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/engine"
)

func TestOnlyThePresentTermWrites(t *testing.T) {
	s := New()
	defer s.Close()
	g := s.session.Engine
	follow := func() Commands {
		term, err := g.Follow()
		require.NoError(t, err)
		return commandsIn((&engine.Session{Engine: g, Term: term}).In(0))
	}
	former, primary := follow(), follow()
	require.ErrorIs(t, s.Set("k", "1"), ErrReadOnly)
	require.ErrorIs(t, former.Set("k", "1"), ErrReadOnly)

	require.NoError(t, primary.Set("k", "1"))
	_, err := primary.ExpireAt("k", time.Unix(1, 0))
	require.NoError(t, err)
	n, err := primary.Incr("k")
	require.NoError(t, err)
	assert.EqualValues(t, 2, n, "for the primary nothing has expired")
	_, err = s.Get("k")
	require.ErrorIs(t, err, ErrNotFound)

	require.NoError(t, g.Promote())
	require.ErrorIs(t, primary.Set("k", "1"), ErrReadOnly)
	size, err := s.DBSize()
	require.NoError(t, err)
	assert.Zero(t, size, "promotion deletes what has expired")
}

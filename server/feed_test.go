package server

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
	writes "github.com/ember/ember/internal/history"
	"github.com/ember/ember/internal/resp"
)

func TestAFeedsCommandsRebuildTheStore(t *testing.T) {
	clock := ember.WithClock(ember.NewManualClock(time.Unix(2e9, 0)))
	source, target := ember.New(clock, ember.WithSeed(1)), ember.New(clock)
	defer source.Close()
	p, h := dial(t, serverFor(t, target)), writes.New(1)
	h.Bulk = 30
	write := func(steps int) {
		for range steps {
			require.NoError(t, h.Step(source, nil))
		}
	}
	write(600)
	feed, err := source.Changes(ember.FeedOptions{Initial: true})
	require.NoError(t, err)
	defer feed.Close()

	for round := range 20 {
		write(100)
		mark := "mark" + strconv.Itoa(round)
		require.NoError(t, source.Set(mark, ""))
		for caughtUp := false; !caughtUp; {
			commit, err := feed.Next(t.Context())
			require.NoError(t, err)
			for _, c := range commit.Commands() {
				p.check("SELECT "+strconv.Itoa(c.DB), "+OK")
				reply := p.do(resp.Join(c.Args...))
				require.NotEqual(t, resp.Error, reply.Kind, "%.200q: %v", c.Args, reply)
				caughtUp = caughtUp || len(c.Args) > 1 && c.Args[1] == mark
			}
		}
		want, err := writes.Contents(source)
		require.NoError(t, err)
		got, err := writes.Contents(target)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

package ember_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ember/ember"
	"github.com/stretchr/testify/require"
)

func spelled(c ember.Commit) (lines []string) {
	for _, command := range c.Commands() {
		lines = append(lines, numbered("", command.DB)+" "+strings.Join(command.Args, " "))
	}
	return lines
}

func TestAFeedHasWholeCommitsThatStateResults(t *testing.T) {
	s, clock := newStore(t)
	feed := must(s.Changes(ember.FeedOptions{}))
	defer feed.Close()
	require.NoError(t, s.Update(func(tx *ember.Tx) error {
		must(tx.SAdd("s", "only"))
		must(tx.SPop("s"))
		return tx.DB(3).SetEx("k", "v", time.Second)
	}))
	must(s.Del("absent"))
	clock.Advance(time.Second)

	first, second := must(feed.Next(t.Context())), must(feed.Next(t.Context()))
	require.Equal(t, []ember.Event{{0, "s", "sadd"}, {0, "s", "spop"}, {0, "s", ember.OpDel}, {3, "k", ember.OpSet}, {3, "k", ember.OpExpire}}, first.Events)
	require.Equal(t, []string{"0 SADD s only", "0 SREM s only", "3 SET k v PXAT 1893456001000"}, spelled(first))
	require.Equal(t, first.Seq+1, second.Seq)
	require.Equal(t, []ember.Event{{3, "k", ember.OpExpired}}, second.Events)
	require.Equal(t, []string{"3 DEL k"}, spelled(second))
}

func TestAFeedCanStartWithThePresentState(t *testing.T) {
	s, _ := newStore(t)
	want := map[string]string{}
	for i := range 500 {
		want[numbered("k", i)] = "old"
	}
	require.NoError(t, s.MSet(want))
	feed := must(s.Changes(ember.FeedOptions{Initial: true, MaxBytes: 1000}))
	defer feed.Close()
	require.NoError(t, s.Set("k1", "new"))

	got := map[string]string{}
	commit := must(feed.Next(t.Context()))
	for ; commit.Initial; commit = must(feed.Next(t.Context())) {
		for i, command := range commit.Commands() {
			require.Equal(t, ember.Event{Key: command.Args[1], Op: ember.OpRestore}, commit.Events[i])
			got[command.Args[1]] = command.Args[2]
		}
	}
	require.Equal(t, want, got)
	require.Equal(t, []string{"0 SET k1 new"}, spelled(commit))
}

func TestASlowReaderGetsErrLaggedButOneLargeCommitPasses(t *testing.T) {
	s, _ := newStore(t)
	feed := must(s.Changes(ember.FeedOptions{MaxBytes: 1000}))
	require.NoError(t, s.Set("k", strings.Repeat("v", 5000)))
	must(feed.Next(t.Context()))
	for range 100 {
		must(s.Incr("n"))
	}
	require.Zero(t, must(s.Stats()).Backlog)
	require.ErrorIs(t, errOf(feed.Next(t.Context())), ember.ErrLagged)
	require.NoError(t, feed.Close())
	require.Zero(t, must(s.Stats()).Followers)
	require.ErrorIs(t, errOf(s.Changes(ember.FeedOptions{MaxBytes: -1})), ember.ErrInvalid)
}

func TestNextEndsWithItsContextOrItsFeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newStore(t)
		feed := must(s.Changes(ember.FeedOptions{}))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, errOf(feed.Next(ctx)), context.DeadlineExceeded)
		time.AfterFunc(time.Second, func() { _ = feed.Close() })
		require.ErrorIs(t, errOf(feed.Next(t.Context())), ember.ErrClosed)
	})
}

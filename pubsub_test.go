package ember_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
)

// arrived returns what a subscription holds now, and the error that follows it.
func arrived[T ember.Message | ember.Event](sub *ember.Subscription[T]) (all []T, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	for {
		next, err := sub.Next(ctx)
		if err != nil {
			return all, err
		}
		all = append(all, next)
	}
}

func TestPublishAndSubscribe(t *testing.T) {
	s, _ := newStore(t)
	plain, byPattern, sharded := must(s.Subscribe("a", "b")), must(s.PSubscribe("*", "a*")), must(s.SSubscribe("a"))
	assert.Equal(t, 3, must(s.Publish("a", "1")))
	assert.Equal(t, 1, must(s.SPublish("a", "2")))
	assert.Equal(t, []string{"a", "b"}, s.PubSubChannels("*"))
	assert.Equal(t, []string{"a"}, s.PubSubShardChannels("?"))
	assert.Equal(t, []int{1, 0, 2}, []int{s.PubSubNumSub("b"), s.PubSubShardNumSub("b"), s.PubSubNumPat()})

	for sub, want := range map[*ember.Subscription[ember.Message]][]ember.Message{
		plain:     {{Channel: "a", Payload: "1"}},
		byPattern: {{Channel: "a", Payload: "1", Pattern: "*"}, {Channel: "a", Payload: "1", Pattern: "a*"}},
		sharded:   {{Channel: "a", Payload: "2"}},
	} {
		got, err := arrived(sub)
		assert.Equal(t, want, got)
		require.ErrorIs(t, err, context.Canceled)
		require.NoError(t, sub.Close())
		assert.ErrorIs(t, errOf(sub.Next(t.Context())), ember.ErrClosed)
	}
	assert.Zero(t, must(s.Publish("a", "3")))
	assert.ErrorIs(t, errOf(s.Subscribe()), ember.ErrInvalid)
}

func TestSubscriptionWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := ember.New()
		sub := must(s.Subscribe("c"))
		time.AfterFunc(time.Second, func() { _, _ = s.Publish("c", "late") })
		time.AfterFunc(time.Hour, func() { _ = s.Close() })
		assert.Equal(t, "late", must(sub.Next(t.Context())).Payload)
		require.ErrorIs(t, errOf(sub.Next(t.Context())), ember.ErrClosed)
		require.ErrorIs(t, errOf(s.Publish("c", "")), ember.ErrClosed)
		assert.ErrorIs(t, errOf(s.Subscribe("c")), ember.ErrClosed)
	})
}

func TestSlowSubscriptionLags(t *testing.T) {
	s, _ := newStore(t)
	sub := must(s.Subscribe("c"))
	payload := strings.Repeat("x", 1<<20)
	for range 40 {
		must(s.Publish("c", payload))
	}
	got, err := arrived(sub)
	assert.Equal(t, 32, len(got))
	assert.ErrorIs(t, err, ember.ErrLagged)
}

func TestKeyEvents(t *testing.T) {
	s, clock := newStore(t)
	all, expiries := must(s.KeyEvents("user:*")), must(s.KeyEvents("*", ember.OpExpired))
	require.NoError(t, s.NotifyKeyspaceEvents("Ex"))
	notified := must(s.Subscribe("__keyevent@2__:expired"))

	require.NoError(t, s.DB(2).SetEx("user:1", "v", time.Second))
	require.NoError(t, s.Set("other", "v"))
	require.Error(t, s.Update(func(tx *ember.Tx) error { return errors.Join(tx.Set("user:2", "v"), ember.ErrInvalid) }))
	clock.Advance(time.Minute)
	require.NoError(t, s.FlushDB())

	expired := ember.Event{DB: 2, Key: "user:1", Op: ember.OpExpired}
	events, _ := arrived(all)
	assert.Equal(t, []ember.Event{
		{DB: 2, Key: "user:1", Op: ember.OpSet}, {DB: 2, Key: "user:1", Op: ember.OpExpire}, expired, {Op: ember.OpFlushDB},
	}, events)
	events, _ = arrived(expiries)
	assert.Equal(t, []ember.Event{expired}, events)
	messages, _ := arrived(notified)
	assert.Equal(t, []ember.Message{{Channel: "__keyevent@2__:expired", Payload: "user:1"}}, messages)

	require.ErrorIs(t, errOf(s.KeyEvents("*", "expird")), ember.ErrInvalid)
	assert.ErrorIs(t, s.NotifyKeyspaceEvents("?"), ember.ErrInvalid)
}

func TestASubscriptionRefusesANilContext(t *testing.T) {
	s, _ := newStore(t)
	events := must(s.KeyEvents("*"))
	defer events.Close()
	require.ErrorIs(t, errOf(events.Next(nil)), ember.ErrInvalid) //nolint:staticcheck // the nil is the point
}

package server

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
)

func TestPubSubReachesTheTypedAPI(t *testing.T) {
	s := newServer(t)
	typed, err := s.store.PSubscribe("n*")
	require.NoError(t, err)
	p := dial(t, s)
	p.do("HELLO 3")
	p.check("SUBSCRIBE news", `>["subscribe" "news" :1]`)
	p.send("PUBLISH news one", "PING")
	p.expect(":2", `>["message" "news" "one"]`, "+PONG")

	_, err = s.store.Publish("news", "two")
	require.NoError(t, err)
	p.expect(`>["message" "news" "two"]`)
	m, err := typed.Next(t.Context())
	require.NoError(t, err)
	assert.Equal(t, ember.Message{Channel: "news", Payload: "one", Pattern: "n*"}, m)
}

func TestMessagesLieBetweenTheConfirmations(t *testing.T) {
	s := newServer(t)
	p := dial(t, s)
	var publisher sync.WaitGroup
	publisher.Go(func() {
		for range 20_000 {
			_, _ = s.store.Publish("c", "m")
		}
	})
	for range 300 {
		p.check("SUBSCRIBE c", `["subscribe" "c" :1]`)
		for v := p.do("UNSUBSCRIBE"); v.Elems[0].Str != "unsubscribe"; {
			v = p.receive()
		}
		p.check("PING", "+PONG")
	}
	publisher.Wait()
}

package ember

import (
	"context"
	"sync"

	"github.com/ember/ember/internal/pubsub"
)

const (
	subscriptionBacklog = 32 << 20 // bytes, as for a subscriber in Redis
	deliveryOverhead    = 64
)

// A Subscription delivers messages or key events, in order. Nobody waits for its reader: once 32 MB are unread, it
// takes no more, and after those gives [ErrLagged]. It is safe for concurrent use.
type Subscription[T Message | Event] struct {
	hubClosed <-chan struct{}
	stop      func()

	mu      sync.Mutex
	queue   []delivery[T]
	bytes   int
	err     error
	changed chan struct{} // made by a reader that waits, closed by whoever has news for it
}

type delivery[T any] struct {
	value T
	bytes int
}

func newSubscription[T Message | Event](hub *pubsub.Hub, start func(deliver func(T, int)) (stop func())) (*Subscription[T], error) {
	if hub.Closed() {
		return nil, ErrClosed
	}
	s := &Subscription[T]{hubClosed: hub.Done()}
	s.stop = sync.OnceFunc(start(s.deliver))
	return s, nil
}

func (s *Subscription[T]) deliver(value T, bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.err != nil:
	case s.bytes >= subscriptionBacklog:
		s.end(ErrLagged)
	default:
		s.queue = append(s.queue, delivery[T]{value, bytes + deliveryOverhead})
		s.bytes += bytes + deliveryOverhead
		s.wake()
	}
}

func (s *Subscription[T]) end(err error) {
	s.err = err
	s.wake()
}

func (s *Subscription[T]) wake() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// Next waits for the next delivery. One that has arrived is returned even if ctx has ended. It gives [ErrClosed] once
// the subscription is closed, or the store is and nothing is left.
func (s *Subscription[T]) Next(ctx context.Context) (T, error) {
	if ctx == nil {
		return *new(T), errNilContext
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue) == 0 {
		if s.err != nil {
			return *new(T), s.err
		}
		if err := ctx.Err(); err != nil {
			return *new(T), err
		}
		s.wait(ctx)
	}
	next := s.queue[0]
	s.queue[0], s.queue, s.bytes = delivery[T]{}, s.queue[1:], s.bytes-next.bytes
	return next.value, nil
}

// wait lets go of the lock until something may have changed.
func (s *Subscription[T]) wait(ctx context.Context) {
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	changed := s.changed
	s.mu.Unlock()
	select {
	case <-s.hubClosed:
		s.mu.Lock()
		s.end(ErrClosed)
		return
	case <-changed:
	case <-ctx.Done():
	}
	s.mu.Lock()
}

// Close ends the subscription and drops what is unread. Closing again does nothing.
func (s *Subscription[T]) Close() error {
	s.stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue, s.bytes = nil, 0
	s.end(ErrClosed)
	return nil
}

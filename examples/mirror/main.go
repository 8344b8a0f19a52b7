// Mirror follows a store's change feed to keep something else up to date: here
// an index of the words in its articles, which could as well be a search engine or an SQL table.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ember/ember"
	. "github.com/ember/ember/examples/internal/demo"
)

// An index maps each article's key to its words.
type index map[string][]string

func (x index) search(word string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(x)), func(key string) bool { return !slices.Contains(x[key], word) })
}

// apply follows one commit. Its commands state results, so the mirror needs no clock and never reads the store.
func (x index) apply(commit ember.Commit) {
	for _, command := range commit.Commands() {
		if command.DB != 0 {
			continue
		}
		switch args := command.Args; args[0] {
		case "SET":
			x[args[1]] = strings.Fields(args[2])
		case "DEL":
			delete(x, args[1])
		case "RENAME":
			x[args[2]] = x[args[1]]
			delete(x, args[1])
		case "FLUSHDB":
			clear(x)
		}
	}
}

// follow mirrors s until it closes, starting with a feed that has its initial state.
func follow(s *ember.Store, feed *ember.Feed) index {
	x := index{}
	for {
		commit, err := feed.Next(context.Background())
		switch {
		case errors.Is(err, ember.ErrClosed):
			return x
		case errors.Is(err, ember.ErrLagged):
			// The store does not wait for a slow mirror, which has to start again.
			Check(feed.Close())
			x, feed = index{}, Must(s.Changes(ember.FeedOptions{Initial: true}))
		default:
			Check(err)
			x.apply(commit)
		}
	}
}

func main() {
	clock := ember.NewManualClock(time.Now())
	s := ember.New(ember.WithClock(clock))
	Check(s.Set("intro", "embers glow after the fire"))

	feed, mirrored := Must(s.Changes(ember.FeedOptions{Initial: true})), make(chan index)
	go func() { mirrored <- follow(s, feed) }()

	Check(s.Set("draft", "how to light a fire"))
	Check(s.Rename("draft", "guide"))
	Check(s.SetEx("notice", "fire drill today", time.Hour))
	clock.Advance(time.Hour)
	Check(s.Close())

	x := <-mirrored
	fmt.Println("fire: ", x.search("fire"))
	fmt.Println("drill:", x.search("drill"))
}

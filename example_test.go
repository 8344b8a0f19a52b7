package ember_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/ember/ember"
)

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "visits")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	for range 2 {
		store, err := ember.Open(dir)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(store.Incr("visits")) // on disk by the time it returns
		store.Close()
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
}

func ExampleCommands_SetNX() {
	store := ember.New()
	defer store.Close()

	fmt.Println(store.SetNX("lock", "ada", time.Minute))
	fmt.Println(store.SetNX("lock", "bob", time.Minute))
	fmt.Println(store.DelIfEqual("lock", "bob"))
	fmt.Println(store.DelIfEqual("lock", "ada"))
	// Output:
	// true <nil>
	// false <nil>
	// false <nil>
	// true <nil>
}

func ExampleCommands_Scan() {
	store := ember.New()
	defer store.Close()
	_ = store.MSet(map[string]string{"session:1": "ada", "session:2": "bob", "motd": "hello"})

	for key, err := range store.Scan(ember.ScanOptions{Match: "session:*"}) {
		if err != nil {
			log.Fatal(err)
		}
		_, _ = store.Del(key) // no lock is held here
	}
	fmt.Println(store.Keys("*"))
	// Output: [motd] <nil>
}

func ExampleDatabase_Update() {
	store := ember.New()
	defer store.Close()
	_ = store.Set("ada", "30")

	err := store.Update(func(tx *ember.Tx) error {
		if _, err := tx.IncrBy("bob", 50); err != nil {
			return err
		}
		left, err := tx.DecrBy("ada", 50)
		if err == nil && left < 0 {
			return errors.New("not enough money")
		}
		return err
	})
	fmt.Println(err)
	fmt.Println(store.MGet("ada", "bob"))
	// Output:
	// not enough money
	// [{30 true} { false}] <nil>
}

func ExampleStore_Fork() {
	store := ember.New()
	defer store.Close()
	_, _ = store.SAdd("plans", "free", "team")

	whatIf, err := store.Fork()
	if err != nil {
		log.Fatal(err)
	}
	defer whatIf.Close()
	_, _ = whatIf.SRem("plans", "free")

	fmt.Println(whatIf.SCard("plans"))
	fmt.Println(store.SCard("plans"))
	// Output:
	// 1 <nil>
	// 2 <nil>
}

func ExampleReplica() {
	store := ember.New()
	defer store.Close()
	replica, err := store.Replicate()
	if err != nil {
		log.Fatal(err)
	}
	defer replica.Close()

	_ = store.Set("motd", "hello")
	if err := replica.Wait(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(replica.Get("motd"))
	fmt.Println(replica.Set("motd", "goodbye"))
	// Output:
	// hello <nil>
	// ember: read-only
}

func ExampleFeed() {
	store := ember.New()
	defer store.Close()
	feed, err := store.Changes(ember.FeedOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer feed.Close()

	_, _ = store.IncrBy("views", 3)
	commit, err := feed.Next(context.Background())
	fmt.Println(commit.Events, commit.Commands(), err)
	// Output: [{0 views incrby}] [{0 [SET views 3]}] <nil>
}

func ExampleCache() {
	store := ember.New(ember.WithMaxMemory(64<<20, ember.AllKeysLFU))
	defer store.Close()

	type user struct{ Name string }
	users, err := ember.NewCache(store, ember.CacheOptions[user]{
		Prefix: "user:",
		TTL:    time.Hour,
		Load: func(_ context.Context, id string) (user, error) {
			fmt.Println("loading", id)
			return user{Name: "Ada"}, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(users.Get(context.Background(), "1"))
	fmt.Println(users.Get(context.Background(), "1"))
	fmt.Println(store.Get("user:1"))
	// Output:
	// loading 1
	// {Ada} <nil>
	// {Ada} <nil>
	// {"Name":"Ada"} <nil>
}

func ExampleManualClock() {
	clock := ember.NewManualClock(time.Now())
	store := ember.New(ember.WithClock(clock))
	defer store.Close()

	_ = store.SetEx("code", "481516", 5*time.Minute)
	clock.Advance(4 * time.Minute)
	fmt.Println(store.TTL("code"))
	clock.Advance(time.Minute)
	fmt.Println(store.TTL("code"))
	// Output:
	// 1m0s <nil>
	// 0s ember: not found
}

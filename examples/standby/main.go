// Standby survives a restart from its snapshot and log, and then the loss of
// its primary, by promoting a replica.
//
// To put the data of every other job through both, run its program with -durable.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/ember/ember"
	. "github.com/ember/ember/examples/internal/demo"
)

var jobs = []Job{{Title: "Surviving a restart, and a standby copy", Do: survive}}

func main() { Main(jobs...) }

// order takes an order as one transaction, so no restart or replica can have a part of it.
func order(s *ember.Store, customer string) int64 {
	var id int64
	Check(s.Update(func(tx *ember.Tx) error {
		id = Must(tx.Incr("orders"))
		Must(tx.HSet("order:"+strconv.FormatInt(id, 10), "customer", customer))
		Must(tx.RPush("to-ship", strconv.FormatInt(id, 10)))
		return nil
	}))
	return id
}

func show(where string, c ember.Commands) {
	fmt.Printf("%-22s %d keys, %s orders, %d to ship\n", where+":", Must(c.DBSize()), Must(c.Get("orders")), Must(c.LLen("to-ship")))
}

func survive(r *Run) {
	root := Must(os.MkdirTemp("", "ember-standby-"))
	defer os.RemoveAll(root)
	first, second := filepath.Join(root, "first"), filepath.Join(root, "second")

	loader := *r
	loader.Store = Must(ember.Open(first))
	loader.Load("products", r.Size(1000, 5_000_000), func(c ember.Commands, i int) { Check(c.Set("price:"+strconv.Itoa(i), "9.99")) })
	order(loader.Store, "ada")
	Check(loader.Store.Snapshot()) // it would also happen by itself, as the log grows
	order(loader.Store, "bob")     // this one is only in the log
	show("before the restart", loader.Store.Commands)
	Check(loader.Store.Close())

	primary := Must(ember.Open(first))
	show("after it", primary.Commands)

	standby := Must(primary.Replicate())
	defer standby.Close()
	order(primary, "cy")
	Check(standby.Wait(context.Background()))
	show("on the standby", standby.Commands)
	fmt.Println("a write there:", standby.Set("price:0", "0"))

	Check(primary.Close())
	promoted := Must(standby.PromoteTo(second))
	defer promoted.Close()
	Expect(order(promoted, "di"), 4)
	show("promoted", promoted.Commands)
}

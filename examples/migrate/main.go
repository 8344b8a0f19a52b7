// Migrate keeps a live copy of a server inside the process, takes over from that server, and later hands over to another.
//
// Embers stand in for the two servers, so that it runs anywhere; Redis and Valkey take the same steps.
// With -primary it only keeps a copy of a server of yours, and reports on it each second.
package main

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/ember/ember"
	. "github.com/ember/ember/examples/internal/demo"
	"github.com/ember/ember/server"
)

func main() {
	addr := flag.String("primary", "", "follow the server at this `host:port`, with the password in EMBER_PRIMARY_PASSWORD")
	flag.Parse()
	if *addr != "" {
		watch(context.Background(), server.Primary{Addr: *addr, Password: os.Getenv("EMBER_PRIMARY_PASSWORD")})
	} else {
		migrate(context.Background())
	}
}

// A node is a store that is served on a port of this machine.
type node struct {
	*ember.Store
	server *server.Server
	addr   string
}

func start() node {
	store, listener := ember.New(), Must(net.Listen("tcp", "127.0.0.1:0"))
	srv := server.New(store)
	go func() { Check(srv.Serve(listener)) }()
	return node{store, srv, listener.Addr().String()}
}

func (n node) stop() {
	Check(n.server.Close())
	Check(n.Close())
}

func migrate(ctx context.Context) {
	old, app, next := start(), start(), start()
	defer old.stop()
	defer app.stop()
	defer next.stop()
	Must(old.IncrBy("orders", 41))

	fmt.Println("== A local read replica")
	link := Must(app.server.Follow(server.Primary{Addr: old.addr}))
	Check(link.Ready(ctx))
	fmt.Println("orders:", Must(app.Get("orders")))
	fmt.Println("a write here:", app.Set("orders", "0"))

	fmt.Println("== Moving in")
	Must(old.Incr("orders")) // the last write before its writers stop
	Check(link.Wait(ctx))
	Check(app.server.Promote())
	fmt.Println("the next order:", Must(app.Incr("orders")))

	fmt.Println("== Moving out")
	Must(next.server.Follow(server.Primary{Addr: app.addr})) // REPLICAOF host port
	Must(app.Incr("orders"))
	Check(app.server.WaitFollowers(ctx, 1))
	Check(next.server.Promote()) // REPLICAOF NO ONE
	fmt.Println("the next order:", Must(next.Incr("orders")))
}

func watch(ctx context.Context, primary server.Primary) {
	store := ember.New()
	link := Must(server.New(store).Follow(primary))
	for range time.Tick(time.Second) {
		switch status := link.Status(); status.State {
		case server.LinkStopped:
			Check(status.Err)
		case server.LinkUp:
			if lag, err := link.Lag(ctx); err != nil {
				fmt.Println("cannot tell the lag:", err)
			} else {
				fmt.Printf("%d keys in database 0, %d bytes behind\n", Must(store.DBSize()), lag)
			}
		case server.LinkSyncing:
			fmt.Println("syncing")
		case server.LinkConnecting:
			fmt.Println("connecting:", status.Err)
		}
	}
}

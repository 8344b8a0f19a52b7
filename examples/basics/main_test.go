package main

import "github.com/ember/ember/examples/internal/demo"

func Example() {
	demo.Run{Durable: true}.Do(jobs...)
	// Output:
	// == Verification codes and tokens
	// code sent: true
	// sent again at once: false
	// replaced, keeping its deadline: true
	// redeemed: 108108
	// a second time it is gone: true
	// 5000 tokens expired unread; their memory is back: true
	// == A lock with a lease
	// 100 goroutines took 200 turns, one at a time
	// == Text, counters and blobs
	// views: 111 string int
	// word: 6 bytes, embstr
	// "222 and counting" ends in "counting", raw
	// all or nothing: false [{中文 true} { false}]
	// a blob of 1 MB came back whole: true
	// == Separate databases
	// one key, three values: 中文 staged scratch
	// flags in 8: [flag:a flag:b]
	// keys in 8 and 15 after FlushDB: 0 1
	// keys in 15 after FlushAll on a fork: 0 there, 1 here
	// == Profiles and shopping carts
	// 2000 profiles; user 7: map[logins:1 name:user 7 plan:free]
	// their cart: map[kettle:1 tea:1]
	// == A restart and a promotion
	// both have all of the above
}

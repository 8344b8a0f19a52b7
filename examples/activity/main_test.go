package main

import "github.com/ember/ember/examples/internal/demo"

func Example() {
	demo.Run{Durable: true}.Do(jobs...)
	// Output:
	// == Days on which a user logged in
	// 1000 users with 46 bytes of bits each
	// user 42 came on 4 days, first on day 42
	// in the last 14 days: 2
	// in the last 2 bytes, which end in padding: 1
	// == Active users in any window
	// of 200000 users, 8000 came on either day
	// the highest user alone makes a string of 512 MB, kept in under 1 MB: true
	// == Users who checked in ten days running
	// of 100000 users, 100 came on all ten days
	// == Unique visitors
	// exactly, by a set: 20000
	// one in a thousand, with their visits, by a hash: 20
	// by HyperLogLog, in 12304 bytes: 19946 (-0.27%)
	// == A restart and a promotion
	// both have all of the above
}

package main

import "github.com/ember/ember/examples/internal/demo"

func Example() {
	demo.Run{}.Do(jobs...)
	// Output:
	// == Surviving a restart, and a standby copy
	// before the restart:    1004 keys, 2 orders, 2 to ship
	// after it:              1004 keys, 2 orders, 2 to ship
	// on the standby:        1005 keys, 3 orders, 3 to ship
	// a write there: ember: read-only
	// promoted:              1006 keys, 4 orders, 4 to ship
}

package main

import "context"

func Example() {
	migrate(context.Background())
	// Output:
	// == A local read replica
	// orders: 41
	// a write here: ember: read-only
	// == Moving in
	// the next order: 43
	// == Moving out
	// the next order: 45
}

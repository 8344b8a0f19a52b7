package main

import "github.com/ember/ember/examples/internal/demo"

func Example() {
	demo.Run{Durable: true}.Do(jobs...)
	// Output:
	// == Latest comments
	// 10000 comments; the latest: [#10000 #9999 #9998]
	// trimmed to half; the oldest left: [#5002 #5001]
	// == A work queue
	// 4 workers did jobs 1 to 1000 once each, which sum to 500500
	// == Pages that do not shift when a comment arrives
	// page 1 [{c0000013 2} {c0000012 2} {c0000011 2} {c0000010 2}]
	// page 2 [{c0000009 1} {c0000008 1} {c0000007 1} {c0000006 1}]
	// 4 pages, a new comment after each; 0 skipped and none repeated
	// == Likes, newest first
	// liked post 2 at 1641190850
	// newest first: [post:4 post:5 post:2]
	// after an unlike: [post:4 post:2] of 2
	// == A restart and a promotion
	// both have all of the above
}

package main

import "github.com/ember/ember/examples/internal/demo"

func Example() {
	demo.Run{Durable: true}.Do(jobs...)
	// Output:
	// == A prize draw
	// a shortlist, all different: 100
	// winners, who leave the pool: 2000
	// 100000 picks among the 1000 left are uniform by chi-squared: true
	// == Common friends, and suggestions
	// in common: [c d]
	// between them: [a b c d e f]
	// to suggest to 1: [e f]
	// kept for later: 2 6 2
	// == New and retained users per day
	// day 1: 1000 new, 3000 retained
	// day 2: 1000 new, 3000 retained
	// on all three days, by a replica: 2000
	// == A leaderboard
	// player 1 has 7919 and is ahead of 7919 of 10000
	// after a big win their place is 1
	// #1  player:1        17919
	// #2  player:2321     9999
	// #3  player:4642     9998
	// #4  player:6963     9997
	// #5  player:9284     9996
	// #6  player:1605     9995
	// #7  player:3926     9994
	// #8  player:6247     9993
	// #9  player:8568     9992
	// #10 player:889      9991
	// == A restart and a promotion
	// both have all of the above
}

// Community works on sets and sorted sets of people: a prize draw, friends in
// common, new and retained users, and a leaderboard.
package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/ember/ember"
	. "github.com/ember/ember/examples/internal/demo"
)

var jobs = []Job{
	{Title: "A prize draw", Do: draw},
	{Title: "Common friends, and suggestions", Do: friends},
	{Title: "New and retained users per day", Do: retention},
	{Title: "A leaderboard", Do: leaderboard},
}

func main() { Main(jobs...) }

func sorted(names []string) []string { return slices.Sorted(slices.Values(names)) }

func draw(r *Run) {
	s := r.Store
	r.Load("entrants", 3000, func(c ember.Commands, i int) { Must(c.SAdd("pool", "entrant:"+strconv.Itoa(i))) })
	fmt.Println("a shortlist, all different:", len(slices.Compact(sorted(Must(s.SRandMemberN("pool", 100))))))
	fmt.Println("winners, who leave the pool:", len(Must(s.SPopN("pool", 2000))))

	// With a negative count each pick is from the whole pool.
	left, each := Must(s.SCard("pool")), r.Size(100, 5000)
	wins := map[string]int{}
	for _, entrant := range Must(s.SRandMemberN("pool", -left*each)) {
		wins[entrant]++
	}
	var chiSquared float64
	for _, entrant := range Must(s.SMembers("pool")) {
		off := float64(wins[entrant] - each)
		chiSquared += off * off / float64(each)
	}
	// With 999 degrees of freedom, a fair draw falls outside these bounds once in a thousand.
	fmt.Println(left*each, "picks among the", left, "left are uniform by chi-squared:", Expect(858 < chiSquared && chiSquared < 1153, true))
}

func friends(r *Run) {
	s := r.Store
	Must(s.SAdd("friends:1", "a", "b", "c", "d"))
	Must(s.SAdd("friends:2", "c", "d", "e", "f"))
	fmt.Println("in common:", sorted(Must(s.SInter("friends:1", "friends:2"))))
	fmt.Println("between them:", sorted(Must(s.SUnion("friends:1", "friends:2"))))
	fmt.Println("to suggest to 1:", sorted(Must(s.SDiff("friends:2", "friends:1"))))
	fmt.Println("kept for later:", Must(s.SInterStore("common", "friends:1", "friends:2")),
		Must(s.SUnionStore("party", "friends:1", "friends:2")), Must(s.SDiffStore("suggest:2", "friends:1", "friends:2")))
}

func retention(r *Run) {
	n := r.Size(4000, 1_000_000)
	day := func(d int) string { return "day:" + strconv.Itoa(d) }
	replica := Must(r.Store.Replicate())
	defer replica.Close()
	// Each day a quarter of the users are replaced.
	for d := range 3 {
		r.Load(day(d), n, func(c ember.Commands, i int) { Must(c.SAdd(day(d), "user:"+strconv.Itoa(d*n/4+i))) })
	}

	// The report writes its working sets on a fork, so the store is neither held up nor littered.
	report := Must(r.Store.Fork())
	defer report.Close()
	for d := 1; d < 3; d++ {
		Must(report.SUnionStore("earlier", "earlier", day(d-1)))
		fmt.Printf("day %d: %d new, %d retained\n", d,
			Expect(Must(report.SDiffStore("new", day(d), "earlier")), n/4),
			Expect(Must(report.SInterStore("retained", day(d), day(d-1))), n*3/4))
	}

	Check(replica.Wait(context.Background()))
	fmt.Println("on all three days, by a replica:", Expect(Must(replica.SInterCard(0, day(0), day(1), day(2))), n/2))
}

func leaderboard(r *Run) {
	s, n := r.Store, r.Size(10_000, 10_000_000)
	// 7919 is prime, so the scores are 0 to n-1 in a scrambled order, and a player's rank is their score.
	r.Load("players", n, func(c ember.Commands, i int) {
		Must(c.ZAdd("board", ember.Z{Member: "player:" + strconv.Itoa(i), Score: float64(int64(i) * 7919 % int64(n))}))
	})
	score := Must(s.ZScore("board", "player:1"))
	fmt.Println("player 1 has", score, "and is ahead of", Expect(Must(s.ZRank("board", "player:1")), int(score)), "of", n)
	Must(s.ZIncrBy("board", float64(n), "player:1"))
	fmt.Println("after a big win their place is", Expect(Must(s.ZRevRank("board", "player:1")), 0)+1)
	for place, player := range Must(s.ZRange("board", ember.ByRank(0, 9).Rev())) {
		fmt.Printf("#%-2d %-15s %.0f\n", place+1, player.Member, player.Score)
	}
}

// Timeline keeps things in order with lists and sorted sets: the latest comments,
// a work queue, pages that do not shift, and likes from the newest back.
package main

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/ember/ember"
	. "github.com/ember/ember/examples/internal/demo"
)

var jobs = []Job{
	{Title: "Latest comments", Do: latest},
	{Title: "A work queue", Do: queue},
	{Title: "Pages that do not shift when a comment arrives", Do: paging},
	{Title: "Likes, newest first", Do: likes},
}

func main() { Main(jobs...) }

func latest(r *Run) {
	s, n := r.Store, r.Size(10_000, 10_000_000)
	r.Load("comments", n, func(c ember.Commands, i int) { Must(c.LPush("comments", "#"+strconv.Itoa(i+1))) })
	fmt.Println(Must(s.LLen("comments")), "comments; the latest:", Must(s.LRange("comments", 0, 2)))
	Check(s.LTrim("comments", 0, n/2-1))
	fmt.Println("trimmed to half; the oldest left:", Must(s.LRange("comments", -2, -1)))
}

func queue(r *Run) {
	n := r.Size(1000, 1_000_000)
	var sum atomic.Int64
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for {
				_, job, err := r.Store.BRPop(context.Background(), "jobs")
				if Check(err); job == "stop" {
					return
				}
				sum.Add(Must(strconv.ParseInt(job, 10, 64)))
			}
		})
	}
	r.Load("jobs", n, func(c ember.Commands, i int) { Must(c.LPush("jobs", strconv.Itoa(i+1))) })
	Must(r.Store.LPush("jobs", "stop", "stop", "stop", "stop"))
	workers.Wait()
	fmt.Println("4 workers did jobs 1 to", n, "once each, which sum to", Expect(sum.Load(), int64(n)*int64(n+1)/2))
}

// A cursor is the time of the last comment shown, and how many with that very time have been shown.
type cursor struct {
	time  float64
	shown int
}

func nextPage(c ember.Commands, at *cursor) []ember.Z {
	page := Must(c.ZRange("thread", ember.ByScore(math.Inf(-1), at.time).Rev().Limit(at.shown, 4)))
	for _, comment := range page {
		if comment.Score != at.time {
			*at = cursor{time: comment.Score}
		}
		at.shown++
	}
	return page
}

func paging(r *Run) {
	s, n := r.Store, r.Size(14, 1_000_000)
	// Five comments share each timestamp, so ties cross the pages' edges.
	r.Load("thread", n, func(c ember.Commands, i int) {
		Must(c.ZAdd("thread", ember.Z{Member: fmt.Sprintf("c%07d", i), Score: float64(i / 5)}))
	})
	at, expected, pages := cursor{time: math.Inf(1)}, n-1, 0
	for page := nextPage(s.Commands, &at); len(page) > 0; page = nextPage(s.Commands, &at) {
		for _, comment := range page {
			Expect(comment.Member, fmt.Sprintf("c%07d", expected))
			expected--
		}
		if pages++; pages <= 2 {
			fmt.Println("page", pages, page)
		}
		Must(s.ZAdd("thread", ember.Z{Member: "new" + strconv.Itoa(pages), Score: float64(n + pages)}))
	}
	fmt.Println(pages, "pages, a new comment after each;", Expect(expected+1, 0), "skipped and none repeated")
}

func likes(r *Run) {
	s := r.Store
	Must(s.ZAdd("likes:ada", ember.Z{Member: "post:2", Score: 1641190850}, ember.Z{Member: "post:5", Score: 1641196800},
		ember.Z{Member: "post:4", Score: 1641283200}))
	fmt.Println("liked post 2 at", int64(Must(s.ZScore("likes:ada", "post:2"))))
	newest := func() (posts []string) {
		for _, like := range Must(s.ZRange("likes:ada", ember.ByScore(0, 1641283200).Rev().Limit(0, 10))) {
			posts = append(posts, like.Member)
		}
		return posts
	}
	fmt.Println("newest first:", newest())
	Must(s.ZRem("likes:ada", "post:5"))
	fmt.Println("after an unlike:", newest(), "of", Must(s.ZCard("likes:ada")))
}

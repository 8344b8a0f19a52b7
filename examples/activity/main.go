// Activity counts users with bitmaps and HyperLogLog: the days on which each
// logged in, who was active in a window or on every day of it, and unique visitors.
package main

import (
	"fmt"
	"math"
	"strconv"

	"github.com/ember/ember"
	. "github.com/ember/ember/examples/internal/demo"
)

var jobs = []Job{
	{Title: "Days on which a user logged in", Do: loginDays},
	{Title: "Active users in any window", Do: activeUsers},
	{Title: "Users who checked in ten days running", Do: streaks},
	{Title: "Unique visitors", Do: visitors},
}

func main() { Main(jobs...) }

func loginDays(r *Run) {
	const today = 364
	s, users := r.Store, r.Size(1000, 1_000_000)
	r.Load("users", users, func(c ember.Commands, user int) {
		for _, day := range []int{user % 300, 350, 351, today} {
			Must(c.SetBit("days:"+strconv.Itoa(user), int64(day), true))
		}
	})
	fmt.Println(users, "users with", Must(s.StrLen("days:42")), "bytes of bits each")
	fmt.Println("user 42 came on", Must(s.BitCount("days:42")), "days, first on day", Must(s.BitPos("days:42", true)))
	fmt.Println("in the last 14 days:", Must(s.BitCountRange("days:42", ember.Bits(today-13, today))))
	fmt.Println("in the last 2 bytes, which end in padding:", Must(s.BitCountRange("days:42", ember.Bytes(-2, -1))))
}

// multiples sets a bit for every user whose number is a multiple of step, and returns the key.
func multiples(r *Run, key string, users, step int) string {
	r.Load(key, (users+step-1)/step, func(c ember.Commands, i int) { Must(c.SetBit(key, int64(i)*int64(step), true)) })
	return key
}

func activeUsers(r *Run) {
	s, users := r.Store, r.Size(200_000, 200_000_000)
	monday, tuesday := multiples(r, "active:mon", users, 40), multiples(r, "active:tue", users, 50)
	Must(s.BitOp(ember.BitOr, "active:window", monday, tuesday))
	fmt.Println("of", users, "users,", Expect(Must(s.BitCount("active:window")), int64(users/40+users/50-users/200)), "came on either day")

	Must(s.SetBit("active:wed", math.MaxUint32, true))
	fmt.Println("the highest user alone makes a string of", Must(s.StrLen("active:wed"))>>20, "MB, kept in under 1 MB:",
		Expect(Must(s.MemoryUsage("active:wed")) < 1<<20, true))
	Must(s.Del("active:wed"))
}

func streaks(r *Run) {
	s, users := r.Store, r.Size(100_000, 100_000_000)
	var days []string
	for day, step := range []int{20, 25, 40, 50, 100, 125, 200, 250, 500, 1000} {
		days = append(days, multiples(r, "checkin:"+strconv.Itoa(day), users, step))
	}
	Must(s.BitOp(ember.BitAnd, "checkin:streak", days...))
	fmt.Println("of", users, "users,", Expect(Must(s.BitCount("checkin:streak")), int64(users/1000)), "came on all ten days")
}

func visitors(r *Run) {
	s, n := r.Store, r.Size(20_000, 10_000_000)
	r.Load("visits", n+n/2, func(c ember.Commands, i int) {
		visitor, page := "visitor:"+strconv.Itoa(i%n), "uv:home"
		if i >= n*3/4 {
			page = "uv:shop"
		}
		Must(c.SAdd("uv:exact", visitor))
		Must(c.PFAdd(page, visitor))
		if i%1000 == 0 {
			Must(c.HIncrBy("uv:sampled", visitor, 1))
		}
	})
	fmt.Println("exactly, by a set:", Expect(Must(s.SCard("uv:exact")), n))
	fmt.Println("one in a thousand, with their visits, by a hash:", Expect(Must(s.HLen("uv:sampled")), n/1000))
	Check(s.PFMerge("uv:site", "uv:home", "uv:shop"))
	estimate := Expect(Must(s.PFCount("uv:site")), Must(s.PFCount("uv:home", "uv:shop")))
	off := 100 * (float64(estimate)/float64(n) - 1)
	Expect(math.Abs(off) < 3*0.81, true) // three standard errors
	fmt.Printf("by HyperLogLog, in %d bytes: %d (%+.2f%%)\n", Must(s.StrLen("uv:site")), estimate, off)
}

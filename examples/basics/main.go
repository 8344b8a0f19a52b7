// Basics shows strings and hashes at work: tokens that expire, a lock with a
// lease, text and blobs, separate databases, and shopping carts.
package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ember/ember"
	. "github.com/ember/ember/examples/internal/demo"
)

var jobs = []Job{
	{Title: "Verification codes and tokens", Do: tokens},
	{Title: "A lock with a lease", Do: lock},
	{Title: "Text, counters and blobs", Do: text},
	{Title: "Separate databases", Do: databases},
	{Title: "Profiles and shopping carts", Do: carts},
}

func main() { Main(jobs...) }

func tokens(r *Run) {
	s := r.Store
	fmt.Println("code sent:", Must(s.SetNX("code:ada", "481516", 5*time.Minute)))
	fmt.Println("sent again at once:", Must(s.SetNX("code:ada", "234200", 5*time.Minute)))
	resend := ember.SetOptions{If: ember.IfExists(), Expiry: ember.KeepTTL()}
	fmt.Println("replaced, keeping its deadline:", Must(s.SetWith("code:ada", "108108", resend)).Stored)
	fmt.Println("redeemed:", Must(s.GetDel("code:ada")))
	_, err := s.GetDel("code:ada")
	fmt.Println("a second time it is gone:", errors.Is(err, ember.ErrNotFound))

	n, life := r.Size(5000, 1_000_000), time.Duration(r.Size(200, 5000))*time.Millisecond
	r.Load("tokens", n, func(c ember.Commands, i int) { Check(c.SetEx("token:"+strconv.Itoa(i), "user", life)) })
	for Must(s.DBSize()) > 0 {
		time.Sleep(10 * time.Millisecond)
	}
	stats := Must(s.Stats())
	fmt.Println(Expect(stats.Expirations, int64(n)), "tokens expired unread; their memory is back:", Expect(stats.Bytes < 100_000, true))
}

func lock(r *Run) {
	var holders, turns atomic.Int32
	var wg sync.WaitGroup
	for worker := range 100 {
		wg.Go(func() {
			me := "worker-" + strconv.Itoa(worker)
			for range r.Size(2, 200) {
				for !Must(r.Store.SetNX("lock:report", me, time.Minute)) {
					time.Sleep(time.Millisecond)
				}
				Expect(holders.Add(1), 1)
				turns.Add(1)
				holders.Add(-1)
				// Had the lease run out, the lock could be another's by now.
				Expect(Must(r.Store.DelIfEqual("lock:report", me)), true)
			}
		})
	}
	wg.Wait()
	fmt.Println("100 goroutines took", turns.Load(), "turns, one at a time")
}

func text(r *Run) {
	s := r.Store
	Check(s.MSet(map[string]string{"views": "110", "word": "中文"}))
	fmt.Println("views:", Must(s.Incr("views")), Must(s.Type("views")), Must(s.ObjectEncoding("views")))
	fmt.Println("word:", Must(s.StrLen("word")), "bytes,", Must(s.ObjectEncoding("word")))
	Must(s.Append("views", " and counting"))
	Must(s.SetRange("views", 0, "222"))
	fmt.Printf("%q ends in %q, %s\n", Must(s.Get("views")), Must(s.GetRange("views", -8, -1)), Must(s.ObjectEncoding("views")))
	fmt.Println("all or nothing:", Must(s.MSetNX(map[string]string{"word": "x", "other": "y"})), Must(s.MGet("word", "other")))

	// A JPEG's first bytes, then the same word in GBK.
	const piece = "\xff\xd8\xff\xe0\xd6\xd0\xce\xc4"
	blob := strings.Repeat(piece, r.Size(1<<20, 512<<20)/len(piece))
	Check(s.Set("blob", blob))
	fmt.Println("a blob of", len(blob)>>20, "MB came back whole:", Expect(Must(s.Get("blob")) == blob, true))
}

func databases(r *Run) {
	staging, scratch := r.Store.DB(8), r.Store.DB(15)
	Check(staging.MSet(map[string]string{"word": "staged", "flag:a": "on", "flag:b": "off"}))
	Check(scratch.Set("word", "scratch"))
	fmt.Println("one key, three values:", Must(r.Store.Get("word")), Must(staging.Get("word")), Must(scratch.Get("word")))
	fmt.Println("flags in 8:", slices.Sorted(slices.Values(Must(staging.Keys("flag:*")))))
	Check(staging.FlushDB())
	fmt.Println("keys in 8 and 15 after FlushDB:", Must(staging.DBSize()), Must(scratch.DBSize()))

	trial := Must(r.Store.Fork())
	defer trial.Close()
	Check(trial.FlushAll())
	fmt.Println("keys in 15 after FlushAll on a fork:", Must(trial.DB(15).DBSize()), "there,", Must(scratch.DBSize()), "here")
}

func carts(r *Run) {
	s, n := r.Store, r.Size(2000, 1_000_000)
	r.Load("profiles", n, func(c ember.Commands, i int) {
		Must(c.HMSet("user:"+strconv.Itoa(i), map[string]string{"name": "user " + strconv.Itoa(i), "plan": "free", "logins": "0"}))
	})
	Must(s.HIncrBy("user:7", "logins", 1))
	fmt.Println(n, "profiles; user 7:", Must(s.HGetAll("user:7")))

	Must(s.HIncrBy("cart:7", "tea", 2))
	Must(s.HIncrBy("cart:7", "cups", 4))
	Must(s.HIncrBy("cart:7", "tea", -1))
	Must(s.HSet("cart:7", "kettle", "1"))
	Must(s.HDel("cart:7", "cups"))
	fmt.Println("their cart:", Must(s.HGetAll("cart:7")))
}

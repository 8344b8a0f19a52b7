// Package demo is what the example programs share: their flags, a progress
// line, and a way to stop at the first error or wrong answer.
package demo

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/history"
)

// A Job is one thing that an example shows.
type Job struct {
	Title string
	Do    func(*Run)
}

// A Run is the store that the jobs work on, and how they are to run.
type Run struct {
	Store *ember.Store
	// Full asks for production sizes.
	Full bool
	// Durable puts the store on disk with a replica, and ends by checking a restart and a promotion.
	Durable bool

	progress io.Writer // nil for none
}

// Main runs jobs as the flags say.
func Main(jobs ...Job) {
	var r Run
	flag.BoolVar(&r.Full, "full", false, "use production sizes: millions of keys, and up to a few GB of memory")
	flag.BoolVar(&r.Durable, "durable", false, "run on disk with a replica, then check that a restart and a promotion lose nothing")
	flag.Parse()
	if r.Full {
		r.progress = os.Stderr
	}
	r.Do(jobs...)
}

// Do runs jobs on a new store.
func (r Run) Do(jobs ...Job) {
	// The seed only keeps the output the same from run to run.
	if !r.Durable {
		r.Store = ember.New(ember.WithSeed(1))
		defer r.Store.Close()
		r.each(jobs)
		return
	}
	dir := Must(os.MkdirTemp("", "ember-example-"))
	defer os.RemoveAll(dir)
	r.Store = Must(ember.Open(dir, ember.WithSeed(1), ember.WithSync(ember.SyncEverySecond)))
	standby := Must(r.Store.Replicate())
	r.each(jobs)

	fmt.Println("== A restart and a promotion")
	want := Must(history.Contents(r.Store))
	Check(r.Store.Close())
	Check(standby.Wait(context.Background()))
	for _, s := range []*ember.Store{Must(standby.Promote()), Must(ember.Open(dir))} {
		Expect(Must(history.Contents(s)) == want, true)
		Check(s.Close())
	}
	fmt.Println("both have all of the above")
}

func (r *Run) each(jobs []Job) {
	for _, job := range jobs {
		fmt.Println("==", job.Title)
		began := time.Now()
		job.Do(r)
		if r.progress != nil {
			fmt.Fprintf(r.progress, "(%v)\n", time.Since(began).Round(time.Millisecond))
		}
	}
}

// Size returns small, or at full size full.
func (r *Run) Size(small, full int) int {
	if r.Full {
		return full
	}
	return small
}

// Load calls write for 0 to n-1 in one batch, under a progress line.
func (r *Run) Load(what string, n int, write func(c ember.Commands, i int)) {
	Check(r.Store.Batch(func(c ember.Commands) error {
		for i := range n {
			if r.progress != nil && i%(n/100+1) == 0 {
				fmt.Fprintf(r.progress, "\r%s: %d%%", what, int64(i)*100/int64(n))
			}
			write(c, i)
		}
		return nil
	}))
	if r.progress != nil {
		fmt.Fprintf(r.progress, "\r%*s\r", len(what)+6, "")
	}
}

// Check panics on an error, where a real program would handle it.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Must is Check for a call with a result.
func Must[T any](result T, err error) T {
	Check(err)
	return result
}

// Expect returns got, and panics unless it is what the example worked out without the store.
func Expect[T comparable](got, want T) T {
	if got != want {
		panic(fmt.Sprintf("got %v, want %v", got, want))
	}
	return got
}

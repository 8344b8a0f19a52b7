package ember_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ember/ember"
)

func BenchmarkHash(b *testing.B) {
	value := strings.Repeat("v", 32)
	for _, size := range []int{8, 500, 1_000_000} {
		s := ember.New()
		var text strings.Builder
		for i := range size {
			fmt.Fprintf(&text, "%016d", i)
		}
		field := func(i int) string { return text.String()[int64(i)*7919%int64(size)*16:][:16] }
		for i := range size {
			must(s.HSet("h", field(i), value))
		}
		for _, op := range []struct {
			name string
			run  func(field string) error
		}{
			{"HSet", func(f string) error { return errOf(s.HSet("h", f, value)) }},
			{"HGet", func(f string) error { return errOf(s.HGet("h", f)) }},
			{"HFields", func(string) error { return errOf(s.HFields("h")) }},
			{"HIncrBy", func(string) error { return errOf(s.HIncrBy("h", "n", 1)) }},
			{"HIncrByFloat", func(string) error { return errOf(s.HIncrByFloat("h", "x", 0.1)) }},
			{"HExpire", func(f string) error { return errOf(s.HExpire("h", time.Hour, f)) }},
		} {
			b.Run(fmt.Sprintf("%d/%s", size, op.name), func(b *testing.B) {
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					if err := op.run(field(i)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		s.Close()
	}
}

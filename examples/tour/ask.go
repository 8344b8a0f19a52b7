package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/ember/ember"
	. "github.com/ember/ember/examples/internal/demo"
)

// ask answers the tour's questions. It takes Commands, so it works on a store and on a replica alike.
func ask(c ember.Commands) string {
	var b strings.Builder
	line := func(topic, format string, args ...any) {
		// File names are anyone's, so keep their control characters off the terminal.
		text := strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return '?'
			}
			return r
		}, fmt.Sprintf(format, args...))
		fmt.Fprintf(&b, "   %-12s %s\n", topic, text)
	}

	totals := Must(c.HGetAll("totals"))
	line("hash", "%s files, %.1f MB", totals["files"], Must(strconv.ParseFloat(totals["bytes"], 64))/1e6)
	line("list", "read from %s to %s", Must(c.LIndex("order", 0)), Must(c.LIndex("order", -1)))
	largest := "file:" + Must(c.ZRange("sizes", ember.ByRank(0, 0).Rev()))[0].Member
	line("string", "the largest is %s, %d bytes", strings.TrimPrefix(largest, "file:"), Must(c.StrLen(largest)))
	line("bitmap", "%d of its bits are ones", Must(c.BitCount(largest)))

	topic, top := "sorted set", Must(c.ZRange("identifiers", ember.ByRank(0, 7).Rev()))
	for _, z := range top {
		line(topic, "%-12s %7.0f %s", z.Member, z.Score, strings.Repeat("▇", int(1+z.Score/top[0].Score*30)))
		topic = ""
	}
	if exact := Must(c.ZCard("identifiers")); exact > 0 {
		line("", "%d distinct identifiers", exact)
		estimate := Must(c.PFCount("identifiers:hll"))
		line("HyperLogLog", "%d, off by %+.2f%%, in %d KB", estimate, 100*(float64(estimate)/float64(exact)-1), Must(c.StrLen("identifiers:hll"))>>10)
	}

	if busiest := Must(c.ZRange("packages", ember.ByRank(0, 2).Rev())); len(busiest) > 1 {
		var names, keys []string
		for _, z := range busiest {
			names, keys = append(names, z.Member), append(keys, "imports:"+z.Member)
		}
		common := slices.Sorted(slices.Values(Must(c.SInter(keys...))))
		line("set", "%s import the most", strings.Join(names, ", "))
		line("", "%d in common: %s", len(common), strings.Join(common[:min(len(common), 8)], " "))
	}
	return b.String()
}

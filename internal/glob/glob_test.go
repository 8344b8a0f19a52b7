package glob

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The answers are those of KEYS on Redis 8.8.
func TestMatchesAsRedisDoes(t *testing.T) {
	keys := []string{"", "!", "-", "A", "[", `\`, "]", "^", "_", "a", "ab", "b", "c", "\xe9"}
	oneByte := []string{"!", "-", "A", "[", `\`, "]", "^", "_", "a", "b", "c", "\xe9"}
	for pattern, want := range map[string][]string{
		"":            {""},
		"*":           keys,
		"**":          keys[1:],
		"*?":          keys[1:],
		"?":           oneByte,
		"[^":          oneByte,
		"[^]":         oneByte,
		"[":           nil,
		"[]":          nil,
		"[]-a]":       nil,
		"*[":          nil,
		`a\`:          nil,
		"[a":          {"a"},
		"[a-":         {"-", "a"},
		"[-a]":        {"-", "a"},
		"[a-]":        {"]", "^", "_", "a"},
		"[c-a]":       {"a", "b", "c"},
		"[a-c":        {"a", "b", "c"},
		`[\a-c]`:      {"-", "a", "c"},
		`\`:           {`\`},
		`[\`:          {`\`},
		`[\]`:         {"]"},
		`[\]]`:        {"]"},
		"[a-\xff]":    keys[1:10],
		"[\xe0-\xff]": {"\xe9"},
		"a**":         {"a", "ab"},
		"[^]b":        {"ab"},
	} {
		var got []string
		for _, key := range keys {
			if Match(pattern, key) {
				got = append(got, key)
			}
		}
		assert.Equal(t, want, got, "%q", pattern)
	}
}

func TestMatchFold(t *testing.T) {
	assert.True(t, MatchFold(`MAX[L-N]em*\Y`, "maxMemory"))
	assert.False(t, Match("MAX*", "maxmemory"))
	assert.False(t, MatchFold("[^M]ax", "max"))
}

func TestManyStarsDoNotTakeExponentialTime(t *testing.T) {
	assert.False(t, Match(strings.Repeat("a*", 500)+"b", strings.Repeat("a", 10_000)))
}

// everyWay tries each length for each star.
func everyWay(pattern, s string) bool {
	switch {
	case pattern == "":
		return s == ""
	case pattern[0] == '*':
		return everyWay(pattern[1:], s) || s != "" && everyWay(pattern, s[1:])
	case s == "":
		return false
	}
	width, ok := matchElement(pattern, s[0], false)
	return ok && everyWay(pattern[width:], s[1:])
}

func FuzzRetryingOneStarIsEnough(f *testing.F) {
	f.Add("*a*[ab]?*c", "xaabbcc")
	f.Add(`*\**[*]`, "a*b*")
	f.Add("*ab*ab", "aabaaba")
	f.Fuzz(func(t *testing.T, pattern, s string) {
		if s == "" || len(pattern) > 12 || len(s) > 12 {
			t.Skip()
		}
		require.Equal(t, everyWay(pattern, s), Match(pattern, s))
	})
}

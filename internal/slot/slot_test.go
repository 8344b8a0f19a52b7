package slot

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSlotsAreRedis(t *testing.T) {
	for key, want := range map[string]int{
		"":            0,
		"foo":         12182,
		"123456789":   12739,
		"{user}:1":    5474,
		"a{user}b{c}": 5474,
		"{}x":         10595,
		"{}{x}":       3257,
		"x{":          3596,
		"}{":          12793,
		"{{x}}":       11068,
		"x}{y}":       12222,
		"ünï":         9441,
	} {
		assert.Equal(t, want, Of(key), "%q", key)
	}
}

func TestOfPattern(t *testing.T) {
	for _, pattern := range []string{"a", "{a}*", "x{a}*->f"} {
		got, fixed := OfPattern(pattern)
		assert.True(t, fixed, pattern)
		assert.Equal(t, Of("a"), got, pattern)
	}
	for _, pattern := range []string{"a*", "*{a}", "{a*}", "{}{a}*", `\{a}`} {
		_, fixed := OfPattern(pattern)
		assert.False(t, fixed, pattern)
	}
}

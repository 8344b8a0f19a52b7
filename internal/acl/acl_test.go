package acl

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newUser() *User {
	return NewUser(NewCatalog([]Command{
		{"get", []string{"read"}}, {"set", []string{"write"}},
		{"config", nil}, {"config|get", []string{"admin", "read"}}, {"config|set", []string{"admin", "write"}},
	}, []string{"read", "write", "admin", "empty"}))
}

// verdicts are a user's answers to a fixed set of requests.
func verdicts(u *User) (all []Verdict) {
	for command := range u.catalog.size {
		for _, word := range []string{"a", "b", "a*", ""} {
			r := Request{Command: command, Args: []string{"", word}}
			all = append(all, u.Check(r))
			for access := range Read | Write + 1 {
				r.Keys = []Key{{1, access}}
				all = append(all, u.Check(r))
			}
			r.Keys, r.Channels = nil, r.Args[1:]
			all = append(all, u.Check(r))
		}
	}
	return all
}

// FuzzRules gives a user any rules, one to a line. That must not change the user it starts from, and the
// description of the result must be one line that makes an equal user.
func FuzzRules(f *testing.F) {
	f.Add("on\n>pw\n~a*\n%R~b\n&a\n+@all\n-config|set\n(+set\n%W~b)")
	f.Add("+get|a\n+get|b\n-@read\n+GET|A\n<x\nnopass\nallkeys\n&*\nallcommands")
	f.Add("reset\n#" + digest("x") + "\n+config\n-@admin\n+config|get\n()\nclearselectors\n( +@empty )")
	f.Fuzz(func(t *testing.T, text string) {
		base, err := newUser().With(">x", "+get|c", "~c", "&c", "(+set)")
		require.NoError(t, err)
		described, judged := base.String(), verdicts(base)
		u, err := base.With(strings.Split(text, "\n")...)
		require.Equal(t, described, base.String())
		require.Equal(t, judged, verdicts(base))
		if err != nil {
			return
		}
		require.NotContains(t, u.String(), "\n")
		if u.Unrestricted {
			require.Equal(t, make([]Verdict, len(judged)), verdicts(u))
		}
		// Redis's notation has two ambiguities: a ) at the end of a pattern, and %R~* with %W~*, shown as ~*.
		if strings.Count(u.String(), ")") >= len(u.Selectors) || strings.Contains(text, "%") && strings.Contains(u.String(), "~* ") {
			return
		}
		again, err := newUser().With(strings.Split(u.String(), " ")...)
		require.NoError(t, err, u.String())
		require.Equal(t, verdicts(u), verdicts(again), u.String())
		require.Equal(t, u.Digests, append(u.Digests[:0:0], again.Digests...))
	})
}

func TestAUserHasABoundedSize(t *testing.T) {
	rules := make([]string, maxSize)
	for i := range rules {
		rules[i] = "&" + strconv.Itoa(i)
	}
	_, err := newUser().With(rules...)
	assert.ErrorContains(t, err, string(errTooLarge))
}

package fuzz

import (
	"flag"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/compat/reference"
	"github.com/ember/ember/internal/probe"
)

var commands = flag.Int("commands", 1_000_000, "how many commands TestEmberMatchesRedis sends")

func redis(t *testing.T) Target {
	target, err := Real(reference.Redis)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, target.Close()) })
	return target
}

func TestEmberMatchesRedis(t *testing.T) {
	subject := Ember()
	defer subject.Close()
	report, err := Run(Options{
		Reference: redis(t), Subject: subject,
		Commands: *commands, Findings: 3, Events: AllEvents, Encodings: true,
	})
	require.NoError(t, err)
	if len(report.Findings) > 0 {
		t.Fatal(strings.Join(report.Findings, "\n\n"))
	}
	assert.Empty(t, report.Unreached)
}

// A mishearing server takes one word for another of the same length.
type mishearing struct {
	Target
	probe.Server
	words *strings.Replacer
}

func (m mishearing) Fresh() (_ probe.Server, err error) {
	m.Server, err = m.Target.Fresh()
	return m, err
}

func (m mishearing) Dial() (net.Conn, error) {
	conn, err := m.Server.Dial()
	return mishearingConn{conn, m.words}, err
}

type mishearingConn struct {
	net.Conn
	words *strings.Replacer
}

func (c mishearingConn) Write(b []byte) (int, error) { return c.words.WriteString(c.Conn, string(b)) }

func TestEachKindOfDifferenceIsFoundAndShrunk(t *testing.T) {
	o := Options{Reference: redis(t), Groups: []string{"set"}, Commands: 20_000, Events: AllEvents, Encodings: true}
	subject := redis(t)
	for _, test := range []struct{ said, heard, want string }{
		{"\nSINTER\r", "\nSUNION\r", "the reply to"},
		{AllEvents, strings.Replace(AllEvents, "n", "A", 1), "the key events"},
		{"\n1000000\r", "\n1000001\r", "the contents"},
		{"intset-entries\r\n$1\r\n3", "intset-entries\r\n$1\r\n9", "(intset)"},
	} {
		o.Subject = mishearing{Target: subject, words: strings.NewReplacer(test.said, test.heard)}
		report, err := Run(o)
		require.NoError(t, err)
		require.Len(t, report.Findings, 1, test.said)
		assert.Contains(t, report.Findings[0], test.want)
		assert.Less(t, strings.Count(report.Findings[0], "\n"), 10, report.Findings[0])
	}
}

func TestWhatWasNeverReachedIsReported(t *testing.T) {
	docs, err := Ask(redis(t), probe.Command{"COMMAND", "DOCS", "SINTERCARD", "SCARD", "SPOP", "GET"})
	require.NoError(t, err)
	c := newCoverage(docs, []grammar{{group: "set", skips: []string{"SPOP"}}})
	c.observe(probe.Command{"sintercard", "1", "k"}, docs)
	assert.Equal(t, []string{"SCARD", "SINTERCARD LIMIT"}, c.unreached())
}

func TestNotation(t *testing.T) {
	for text, want := range map[string][]string{
		`A [B]`:              {"A", "A B"},
		`A (2: B | C) -1..0`: {"A B -1", "A B 0", "A C -1", "A C 0"},
		`A n 'x'*n`:          {"A 1 x", "A 2 x x", "A 3 x x x"},
		`A "(" + 1.5 "y"^3`:  {"A (1.5 yyy"},
		`A K ; B $1 -inf`:    {"B K -inf"},
	} {
		g := grammar{words: builtinWords()}
		require.NoError(t, g.add(text))
		seen, r := map[string]bool{}, rand.New(rand.NewPCG(1, 1))
		for range 200 {
			commands := draw(g.lines[0].term, r)
			seen[commands[len(commands)-1].String()] = true
		}
		assert.Equal(t, want, slices.Sorted(maps.Keys(seen)), text)
	}
	for _, text := range []string{`A (B`, `A B]`, `A undefined`, `A "open`, `A +`} {
		assert.Error(t, new(grammar).add(text), text)
	}
}

package transcript

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/memconn"
	"github.com/ember/ember/internal/probe"
)

// canned is a server that sends the same bytes on every connection, whatever it is asked.
type canned string

func (canned) Advance(time.Duration) error { return nil }

func (c canned) Dial() (net.Conn, error) {
	client, server := memconn.Pipe("client", "server")
	_, err := server.Write([]byte(c))
	return client, err
}

func TestCheckComparesAsTheArrowSays(t *testing.T) {
	const ba = "*2\r\n$1\r\nb\r\n$1\r\na\r\n"
	for _, test := range []struct {
		lines, wire string
		same        bool
	}{
		{`GET k  => "v"`, "$1\r\nv\r\n", true},
		{`GET k  => "v"`, "+v\r\n", false},
		{`GET k  => $nil  3> _`, "*-1\r\n", false},
		{`GET k`, "$1\r\nv\r\n", false},
		{`ECHO "a => b"  => "a => b"`, "$6\r\na => b\r\n", true},
		{`SMEMBERS k  => ["a" "b"]`, ba, true},
		{`SMEMBERS k  ==> ["a" "b"]`, ba, false},
		{`LRANGE k 0 -1  => ["a" "b"]`, ba, false},
		{`TIME  ~> ["" ""]`, ba, true},
		{`TIME  ~> [""]`, ba, false},
		{"MULTI => +OK\nKEYS * => +QUEUED\nEXEC => [[\"a\" \"b\"]]", "+OK\r\n+QUEUED\r\n*1\r\n" + ba, true},
	} {
		file, err := Parse("## case\n" + test.lines)
		require.NoError(t, err)
		err = file.Cases[0].Check(canned(test.wire), Mode{Protocol: 2})
		require.Equal(t, test.same, err == nil, "%s: %v", test.lines, err)
	}
}

func TestParseNamesTheBadLine(t *testing.T) {
	for _, text := range []string{"# c\nGET k", "## c\nGET \"k", "## c\nadvance soon"} {
		_, err := Parse(text)
		require.ErrorContains(t, err, "line 2:")
	}
}

func TestRecordKeepsAllButTheReplies(t *testing.T) {
	file, err := Parse("# note\n## c\nGET  k => old\nadvance 1s\n")
	require.NoError(t, err)
	wires := []canned{"$-1\r\n", "%0\r\n_\r\n"}
	text, err := file.Record(func() (server probe.Server, _ error) {
		server, wires = wires[0], wires[1:]
		return server, nil
	})
	require.NoError(t, err)
	require.Equal(t, "# note\n## c\nGET  k  => $nil  3> _\nadvance 1s\n", text)
}

func FuzzParse(f *testing.F) {
	f.Add("## c\n@2 BLPOP q 0 &\n@2 <- ~> x\nadvance 1s\nSET \"a => b\" v => +OK  3> _")
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := Parse(text); err == nil {
			for _, c := range file.Cases {
				for _, s := range c.steps {
					require.True(t, s.advance > 0 || s.arrow != "" || len(s.command) > 0, "line %d does nothing", s.line)
				}
			}
		}
	})
}

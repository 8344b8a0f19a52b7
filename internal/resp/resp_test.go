package resp

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// parseAll returns each request in r as a line, and the protocol error that ends them, if any.
func parseAll(p *Parser, r io.Reader) (lines []string, problem ProtocolError) {
	for {
		requests, err := p.Next(3)
		for _, args := range requests {
			lines = append(lines, Join(args...))
		}
		if requests != nil {
			continue
		}
		if err == nil {
			_, err = p.Fill(r)
		}
		if err != nil {
			errors.As(err, &problem)
			return lines, problem
		}
	}
}

// The outcomes are those of Redis 8.8.
var requests = []struct {
	in, want string
	problem  ProtocolError
}{
	{in: "*2\r\n$3\r\nGET\r\n$0\r\n\r\n*1\r\n$10\r\n0123456789\r\n", want: `GET ""|0123456789`},
	{in: "*-1\r\n*0\r\n\r\n  \nPING\n", want: "PING"},
	{in: "*1\rx$4\rxPINGxx", want: "PING"},
	{in: "echo a\"b c\"\r\n", want: `echo "ab c"`},
	{in: `echo 'a\'b\n'` + "\r\n", want: `echo "a'b\\n"`},
	{in: `echo "\x41\xzz\a\q"` + "\r\n", want: `echo "Axzz\aq"`},
	{in: "\vecho \"a\"\v b\vc\r\n", want: `echo a "b\x0bc"`},
	{in: "*2147483647\r\n$536870912\r\nabc"},
	{in: "PING\r\n*x\r\n", want: "PING", problem: "invalid multibulk length"},
	{in: "*2147483648\r\n", problem: "invalid multibulk length"},
	{in: "*1\r\n+a\r\n", problem: "expected '$', got '+'"},
	{in: "*1\r\n\r\n", problem: "expected '$', got '\r'"},
	{in: "*1\r\n$-1\r\n", problem: "invalid bulk length"},
	{in: "*1\r\n$04\r\nPING\r\n", problem: "invalid bulk length"},
	{in: "*1\r\n$536870913\r\n", problem: "invalid bulk length"},
	{in: "echo \"a\r\n", problem: "unbalanced quotes in request"},
	{in: "echo \"a\"b\r\n", problem: "unbalanced quotes in request"},
	{in: strings.Repeat("a", 70000), problem: "too big inline request"},
	{in: "*" + strings.Repeat("1", 70000), problem: "too big mbulk count string"},
}

func TestParser(t *testing.T) {
	for _, c := range requests {
		for _, r := range []io.Reader{strings.NewReader(c.in), iotest.OneByteReader(strings.NewReader(c.in))} {
			var p Parser
			lines, problem := parseAll(&p, r)
			assert.Equal(t, c.want, strings.Join(lines, "|"))
			assert.Equal(t, c.problem, problem, "%.40q", c.in)
			assert.LessOrEqual(t, p.Cap(), max(firstBuffer, 2*len(c.in)), "only bytes that arrived take memory")
		}
	}
}

func TestGuestLimits(t *testing.T) {
	_, problem := parseAll(&Parser{Guest: true}, strings.NewReader("*11\r\n"))
	assert.EqualValues(t, "unauthenticated multibulk length", problem)
	_, problem = parseAll(&Parser{Guest: true}, strings.NewReader("*1\r\n$16385\r\n"))
	assert.EqualValues(t, "unauthenticated bulk length", problem)
}

func TestBufferShrinksAfterLargeRequest(t *testing.T) {
	var p Parser
	value := strings.Repeat("v", 3<<20)
	lines, _ := parseAll(&p, bytes.NewReader(AppendCommand(nil, "ECHO", value)))
	assert.Equal(t, []string{"ECHO " + value}, lines)
	assert.Equal(t, readAhead, p.Cap())
}

func TestKeyword(t *testing.T) {
	var k Keyword
	assert.Equal(t, "NO-EVICT`{ſ", k.Upper("no-Evict`{ſ"))
	assert.Equal(t, strings.Repeat("a", 33), k.Upper(strings.Repeat("a", 33)))
}

func TestNoAllocation(t *testing.T) {
	var (
		p Parser
		w Writer
		r bytes.Reader
	)
	request := AppendCommand(nil, "SET", "key", "value")
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		r.Reset(request)
		_, _ = p.Fill(&r)
		requests, _ := p.Next(1)
		w.Buf = w.Buf[:0]
		w.Bulk(requests[0][2])
		w.Double(1.5)
		w.Insert(0, Array, 2)
	}))
}

func TestWriter(t *testing.T) {
	for resp3, want := range map[bool]string{
		false: `[+OK -ERR a  +b :-9223372036854775808 :42 $nil *nil "1.5" "hi" ["k" ["\r\n"]] ["m"] []]`,
		true:  `[+OK -ERR a  +b :-9223372036854775808 :42 _ _ ,1.5 ="txt:hi" %["k" ["\r\n"]] ~["m"] >[]]`,
	} {
		w := Writer{RESP3: resp3}
		w.OK()
		w.Error("ERR a\r\n+b")
		w.Int(math.MinInt64)
		w.Int(42)
		w.Null()
		w.NullArray()
		w.Double(1.5)
		w.Verbatim("hi")
		mark := w.Mark()
		w.Bulk("k")
		w.Strings([]string{"\r\n"})
		w.Insert(mark, Map, 1)
		w.Set(1)
		w.Bulk("m")
		w.Push(0)
		w.Insert(0, Array, 11)

		r := NewReader(bytes.NewReader(w.Buf))
		v, err := r.Read()
		require.NoError(t, err)
		assert.Equal(t, want, v.String())
		_, err = r.Read()
		assert.Equal(t, io.EOF, err)
	}
}

func TestReaderRefuses(t *testing.T) {
	for _, in := range []string{"$5\r\nab", "*2\r\n:1\r\n", "$1\r\nabc\r\n", "?\r\n", ":x\r\n", "#x\r\n", "%-1\r\n", "+a\n",
		"$1000000000\r\n", strings.Repeat("*1\r\n", 1000) + "_\r\n"} {
		_, err := NewReader(strings.NewReader(in)).Read()
		require.Error(t, err, "%.20q", in)
		assert.NotEqual(t, io.EOF, err)
	}
}

// FuzzParser checks that the way a stream is cut into reads does not matter.
func FuzzParser(f *testing.F) {
	for _, c := range requests {
		f.Add(c.in[:min(len(c.in), 100)])
	}
	f.Fuzz(func(t *testing.T, in string) {
		whole, problem := parseAll(new(Parser), strings.NewReader(in))
		cut, cutProblem := parseAll(new(Parser), iotest.OneByteReader(strings.NewReader(in)))
		require.Equal(t, whole, cut)
		require.Equal(t, problem, cutProblem)
	})
}

func FuzzJoin(f *testing.F) {
	f.Add("", "a 'b' \"c\"\\\x00\xff\n")
	f.Fuzz(func(t *testing.T, a, b string) {
		args, err := Split(Join(a, b))
		require.NoError(t, err)
		require.Equal(t, []string{a, b}, args)
	})
}

func FuzzReader(f *testing.F) {
	f.Add("%1\r\n+k\r\n*3\r\n#t\r\n$1\r\na\r\n,1\r\n")
	f.Fuzz(func(t *testing.T, in string) {
		whole, err := NewReader(strings.NewReader(in)).Read()
		cut, cutErr := NewReader(iotest.OneByteReader(strings.NewReader(in))).Read()
		require.Equal(t, err, cutErr)
		require.Equal(t, whole.String(), cut.String())
	})
}

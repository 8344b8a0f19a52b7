package server

import (
	"bytes"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/resp"
)

func TestRowsAreWhole(t *testing.T) {
	table := sharedTable()
	for cmd := range table.all() {
		assert.Same(t, cmd, table.named(cmd.name), "%s is listed twice", cmd.name)
		assert.Equal(t, strings.ToLower(cmd.name), cmd.name)
		assert.NotEmpty(t, cmd.summary, cmd.name)
		assert.True(t, cmd.run != nil || cmd.subcommands != nil && cmd.arity == -2, "%s cannot run", cmd.name)
		_, rest := parseSyntax(cmd.syntax)
		assert.Empty(t, rest, "the syntax of %s", cmd.name)
	}
}

func TestSyntaxBecomesDocs(t *testing.T) {
	var r reply
	params, _ := parseSyntax("key... [NX|EX seconds] <a b>...")
	r.parameters(params)
	v, err := resp.NewReader(bytes.NewReader(r.Buf)).Read()
	require.NoError(t, err)
	assert.Equal(t, "[[name key type string flags [+multiple]] "+
		"[name nx type oneof flags [+optional] arguments [[name nx type pure-token token NX] [name seconds type string token EX]]] "+
		"[name a type block flags [+multiple] arguments [[name a type string] [name b type string]]]]",
		strings.ReplaceAll(v.String(), `"`, ""))
}

// survive sends input to a new server, which must not panic, hang, break its store or send a malformed reply.
func survive(t *testing.T, input []byte) (replies int) {
	synctest.Test(t, func(t *testing.T) {
		var panics bytes.Buffer
		s := newServer(t, WithLogger(slog.New(slog.NewTextHandler(&panics, &slog.HandlerOptions{Level: slog.LevelError}))))
		p := dial(t, s)
		_, err := p.Write(input)
		require.NoError(t, err)
		time.Sleep(patience / 2)
		require.NoError(t, s.Close())
		require.NotContains(t, panics.String(), "panic", "%q", input)
		require.NoError(t, s.engine.Check())
		for ; ; replies++ {
			if _, err := p.replies.Read(); err != nil {
				require.Equal(t, io.EOF, err, "%q", input)
				return
			}
		}
	})
	return replies
}

const everyType = "SET s 1\nRPUSH l a b\nSADD e 1 a\nHSET h a 1\nZADD z 1 a\nPFADD p a\nXADD x 1-1 a 1\n"

// TestEveryCommandGivesOneReply runs each command on random words from its own syntax, inside a transaction so that it
// cannot block.
func TestEveryCommandGivesOneReply(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	common := strings.Fields("s l e h z p x none a 0 1 1 2 -1 1.5 * - + (1 9223372036854775807 -9223372036854775808")
	for cmd := range sharedTable().all() {
		if cmd.flags&(flagUnqueued|flagNoMulti|flagPushes) != 0 ||
			slices.Contains([]string{"client|reply", "client|kill", "client|pause"}, cmd.name) {
			continue
		}
		words := append(strings.FieldsFunc(cmd.syntax, func(r rune) bool { return r < 'A' || r > 'Z' }), common...)
		input := []byte(everyType)
		const rounds = 40
		for range rounds {
			args := strings.Split(cmd.name, "|")
			for n := max(cmd.arity, -cmd.arity+random.IntN(5)); len(args) < n; {
				args = append(args, words[random.IntN(len(words))])
			}
			cmd.keyRefs(args)
			input = append(resp.AppendCommand(append(input, "MULTI\n"...), args...), "EXEC\n"...)
		}
		assert.Equal(t, strings.Count(everyType, "\n")+3*rounds, survive(t, input), cmd.name)
	}
}

func FuzzDispatcher(f *testing.F) {
	f.Add("MULTI\nSUBSCRIBE a\nHELLO 3\nBLPOP q 1\nEXEC\nPUBLISH a b\nRESET\n")
	f.Add("WATCH s l\nCONFIG SET notify-keyspace-events KEAm\nPSUBSCRIBE *\n*1\r\n$4\r\nQUIT\r\n")
	for cmd := range sharedTable().all() {
		if cmd.arity < 0 && cmd.group != "cluster" {
			f.Add(strings.ReplaceAll(cmd.name, "|", " ") + " " + strings.NewReplacer("[", "", "]", "", "<", "", ">", "", "|", " ").Replace(cmd.syntax) + "\n")
		}
	}
	f.Fuzz(func(t *testing.T, input string) {
		survive(t, []byte(everyType+input))
	})
}

package server

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/memconn"
)

// Users' rules, tracking and cluster mode all rest on keyRefs, so no request may reach a key that it does not report.
// Each runs here in a transaction that refuses any other key.
func TestNoRequestHidesAKey(t *testing.T) {
	s := newServer(t)
	_, conn := memconn.Pipe("a", "b")
	client := newClient(s, conn, 1)
	defer client.kill()
	client.session.Engine = s.engine
	client.call = call{server: s, client: client, session: &client.session}
	c := &client.call

	hides := func(args []string) bool {
		cmd, err := s.table.find(args, &c.args.scratch)
		require.NoError(t, err)
		var keys []string
		for _, ref := range cmd.keyRefs(args) {
			keys = append(keys, args[ref.index])
		}
		c.reply.Buf = nil
		require.NoError(t, client.session.In(0).Transact(engine.TxOptions{Limited: true, Keys: keys}, func(scope engine.Scope) error {
			c.enter(scope.Session())
			c.run(cmd, args)
			return nil
		}))
		return strings.Contains(string(c.reply.Buf), errs.Reply(errs.Undeclared))
	}
	require.True(t, hides(strings.Fields("SORT a BY b*")), "a pattern's keys are known to be hidden, and are screened apart")
	for _, request := range []string{
		"PFMERGE a", "XREADGROUP GROUP g c GROUP STREAMS a STREAMS b >", "GEORADIUS a 0 0 1 km STORE b STOREDIST c STORE d",
	} {
		assert.False(t, hides(strings.Fields(request)), request)
	}

	random := rand.New(rand.NewPCG(1, 2))
	for cmd := range s.table.all() {
		if cmd.keys == nil || cmd.flags&(flagNoScript|flagPubSub) != 0 || slices.Contains([]string{"sort", "sort_ro", "migrate"}, cmd.name) {
			continue
		}
		words := strings.FieldsFunc(cmd.syntax, func(r rune) bool { return r < 'A' || r > 'Z' })
		words = append(words, strings.Fields("a b c 0 1 1 2 2 >")...)
		for range 200 {
			args := strings.Split(cmd.name, "|")
			for !cmd.accepts(len(args)) || cmd.arity < 0 && random.IntN(4) > 0 {
				args = append(args, words[random.IntN(len(words))])
			}
			if !assert.False(t, hides(args), "%q", args) {
				break
			}
		}
	}
}

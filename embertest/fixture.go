package embertest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/rdb"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/internal/seam"
	"github.com/ember/ember/internal/serveropt"
	"github.com/ember/ember/internal/transfer"
	"github.com/ember/ember/server"
)

// LoadFixture makes a store from a text file of commands, one on each line, as they are typed
// into redis-cli. Blank lines and lines that start with # are skipped. The error for a
// command that fails names its line. Load a large fixture once, and give it to each test
// with [WithFixture]; its TTLs count from the loading.
//
// A fixture holds data, so commands that block, subscribe or set up a server are refused.
//
// The file may also be an RDB file of Redis or Valkey. Its keys get the TTLs that they had when it was saved.
func LoadFixture(path string) (*ember.Store, error) {
	store := ember.New(ember.WithSeed(1))
	if err := loadFile(store, path); err != nil {
		return nil, errors.Join(fmt.Errorf("embertest: %w", err), store.Close())
	}
	return store, nil
}

// Load loads a file of either form that [LoadFixture] takes, and fails the test if it
// cannot. Its commands are not recorded, meet no faults, and start in database 0.
func (f *Fake) Load(path string) {
	if err := loadFile(f.Store, path); err != nil {
		f.tb.Helper()
		f.tb.Fatalf("embertest: %v", err)
	}
}

// LoadText is [Fake.Load] for commands that stand in the test itself.
func (f *Fake) LoadText(commands string) {
	if err := load(f.Store, commands); err != nil {
		f.tb.Helper()
		f.tb.Fatalf("embertest: %v", err)
	}
}

func loadFile(store *ember.Store, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if rdb.IsFile(data) {
		err = loadRDB(store, data)
	} else if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		err = load(store, string(data))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// loadRDB gives keys the TTLs that they had when the file was saved, or a fixture would wither as it aged.
func loadRDB(store *ember.Store, data []byte) error {
	scope := seam.ScopeOf(store)
	file, err := transfer.ReadAll(bytes.NewReader(data), scope.Session().Engine, transfer.ReadOptions{Rebase: true})
	if err != nil {
		return err
	}
	return scope.Load(file.Image, engine.Overwrite)
}

// A line is a command and its place in the text.
type line struct {
	number int
	args   []string
}

func (l line) fail(cause string) error {
	return fmt.Errorf("line %d: %.80s: %s", l.number, spell(l.args), cause)
}

// typographic finds a no-break space or an opening curly quote outside quotes. Text pasted
// from a page has them, and they look like syntax but would be read as data.
var typographic = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|'(?:\\'|[^'])*'|[^"'])*?(?:(\x{a0})|\s([“‘„]))`)

func parse(text string) (lines []line, err error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, typed := range strings.Split(text, "\n") {
		if strings.HasPrefix(strings.TrimSpace(typed), "#") {
			continue
		}
		args, err := resp.Split(typed)
		if m := typographic.FindStringSubmatch(typed); m != nil {
			err = fmt.Errorf("%+q stands outside quotes; type a plain space or quote, or put it in quotes if it is data", m[1]+m[2])
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		if len(args) > 0 {
			lines = append(lines, line{number: i + 1, args: args})
		}
	}
	return lines, nil
}

// load runs the commands through a server of its own.
func load(store *ember.Store, text string) error {
	lines, err := parse(text)
	if err != nil {
		return err
	}
	s := server.New(store, withHook(onlyData))
	defer s.Close()
	conn, err := s.Dial(context.Background(), "", "")
	if err != nil {
		return err
	}
	replies := resp.NewReader(conn)

	var transaction []line // an open MULTI, and the commands queued since
	for _, l := range lines {
		if _, err := conn.Write(resp.AppendCommand(nil, l.args...)); err != nil {
			return l.fail(err.Error())
		}
		reply, err := replies.Read()
		switch {
		case err != nil:
			return l.fail(err.Error())
		case reply.Kind == resp.Error:
			return l.fail(reply.Str)
		case isOneOf(l.args, "exec", "discard", "reset"):
			if i := slices.IndexFunc(reply.Elems, func(r resp.Value) bool { return r.Kind == resp.Error }); i >= 0 {
				return transaction[1+i].fail(reply.Elems[i].Str)
			}
			transaction = nil
		case transaction != nil || isOneOf(l.args, "multi"):
			transaction = append(transaction, l)
		}
	}
	if transaction != nil {
		return transaction[0].fail("no EXEC follows it")
	}
	return nil
}

// onlyData refuses the commands that could hang the loading, or whose effect would end with its server.
func onlyData(c serveropt.Command) serveropt.Verdict {
	blocks := isOneOf(c.Args, "xread", "xreadgroup") &&
		slices.ContainsFunc(c.Args, func(arg string) bool { return strings.EqualFold(arg, "BLOCK") })
	if blocks || isOneOf(c.Args,
		"blpop", "brpop", "brpoplpush", "blmove", "blmpop", "bzpopmin", "bzpopmax", "bzmpop", "wait", "waitaof",
		"subscribe", "psubscribe", "ssubscribe", "unsubscribe", "punsubscribe", "sunsubscribe", "monitor", "watch",
		"client", "config", "acl", "script", "shutdown", "sync", "psync", "replconf", "replicaof", "slaveof",
	) {
		return serveropt.Verdict{Error: "ERR a fixture holds data, and cannot use this command"}
	}
	return serveropt.Verdict{}
}

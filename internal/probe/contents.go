package probe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ember/ember/internal/resp"
)

const databases = 16

// A Key is all that a client can learn about one key.
type Key struct {
	DB             int
	Name           string
	Type           string
	Encoding       string
	Deadline       int64    // PEXPIRETIME's answer
	Value          string   // with a hash's field deadlines, or a stream's groups
	Fields         []string // of a hash
	FieldDeadlines []int64
}

// String describes k on one line, without its encoding.
func (k Key) String() string {
	return fmt.Sprintf("db %d: %s %q, deadline %d: %s", k.DB, k.Type, k.Name, k.Deadline, k.Value)
}

// Describe returns a line for each key, with or without its encoding.
func Describe(keys []Key, encodings bool) []string {
	lines := make([]string, len(keys))
	for i, k := range keys {
		if lines[i] = k.String(); encodings {
			lines[i] = "(" + k.Encoding + ") " + lines[i]
		}
	}
	return lines
}

// Select returns the command that selects a database.
func Select(db int) Command { return Command{"SELECT", strconv.Itoa(db)} }

// Contents reads every key of every database, in order. It changes the selected database.
func (c *Conn) Contents() ([]Key, error) {
	var commands []Command
	for db := range databases {
		commands = append(commands, Select(db), Command{"KEYS", "*"})
	}
	replies, err := c.Must(commands...)
	if err != nil {
		return nil, err
	}
	var keys []Key
	for db := range databases {
		for _, name := range slices.Sorted(slices.Values(Texts(replies[2*db+1]))) {
			keys = append(keys, Key{DB: db, Name: name})
		}
	}
	err = c.AskAbout(keys, func(k Key) []Command {
		return []Command{{"TYPE", k.Name}, {"OBJECT", "ENCODING", k.Name}, {"PEXPIRETIME", k.Name}}
	}, func(k *Key, r []resp.Value) {
		k.Type, k.Encoding, k.Deadline = r[0].Str, r[1].Str, r[2].Int
	})
	if err != nil {
		return nil, err
	}
	err = c.AskAbout(keys, func(k Key) []Command { return []Command{k.reader()} }, func(k *Key, r []resp.Value) {
		value := Sorted(k.reader(), r[0])
		k.Value = value.String()
		if k.Type == "hash" {
			for pair := range slices.Chunk(value.Elems, 2) {
				k.Fields = append(k.Fields, pair[0].Str)
			}
		}
		if k.Type == "stream" {
			k.Value = WithoutStreamInternals(value).String()
		}
	})
	if err != nil {
		return nil, err
	}
	return keys, c.AskAbout(keys, func(k Key) []Command {
		if len(k.Fields) == 0 {
			return nil
		}
		return []Command{append(Command{"HPEXPIRETIME", k.Name, "FIELDS", strconv.Itoa(len(k.Fields))}, k.Fields...)}
	}, func(k *Key, r []resp.Value) {
		k.Value += ", field deadlines " + r[0].String()
		for _, deadline := range r[0].Elems {
			k.FieldDeadlines = append(k.FieldDeadlines, deadline.Int)
		}
	})
}

// AskAbout sends each key's questions, all in one pipeline, and hands each key that had any its answers.
func (c *Conn) AskAbout(keys []Key, questions func(Key) []Command, answers func(*Key, []resp.Value)) error {
	var commands []Command
	spans := make([][2]int, len(keys))
	for i, k := range keys {
		if i == 0 || k.DB != keys[i-1].DB {
			commands = append(commands, Select(k.DB))
		}
		start := len(commands)
		commands = append(commands, questions(k)...)
		spans[i] = [2]int{start, len(commands)}
	}
	replies, err := c.Must(commands...)
	if err != nil {
		return err
	}
	for i, span := range spans {
		if span[0] < span[1] {
			answers(&keys[i], replies[span[0]:span[1]])
		}
	}
	return nil
}

// reader returns the command that reads k whole.
func (k Key) reader() Command {
	switch k.Type {
	case "list":
		return Command{"LRANGE", k.Name, "0", "-1"}
	case "set":
		return Command{"SMEMBERS", k.Name}
	case "zset":
		return Command{"ZRANGE", k.Name, "0", "-1", "WITHSCORES"}
	case "hash":
		return Command{"HGETALL", k.Name}
	case "stream":
		return Command{"XINFO", "STREAM", k.Name, "FULL", "COUNT", "0"}
	}
	return Command{"GET", k.Name}
}

// WithoutStreamInternals blanks the figures in XINFO STREAM that describe Redis's own radix tree.
func WithoutStreamInternals(r resp.Value) resp.Value {
	r.Elems = slices.Clone(r.Elems)
	for i := 0; i+1 < len(r.Elems); i += 2 {
		if strings.HasPrefix(r.Elems[i].Str, "radix-tree-") {
			r.Elems[i+1].Int = 0
		}
	}
	return r
}

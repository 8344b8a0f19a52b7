package server

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/ember/ember/internal/acl"
	"github.com/ember/ember/internal/resp"
)

// A command is a row of the table: all that the server knows of a command, short of running it.
type command struct {
	name  string // in lower case; a subcommand's is its own word until the table makes it "client|id"
	arity int    // the number of words, the name included; -n means at least n
	flags flag
	acl   category // only those that do not follow from the flags and the group
	keys  keySpecs
	tips  string // hints for cluster clients, separated by spaces

	// findKeys is for a command whose keys, or their access, depend on options in a way that keys cannot say.
	findKeys func(args []string) []keyRef
	// secret reports whether the argument at i is a password.
	secret func(args []string, i int) bool

	run         func(*call) error // nil if a subcommand is required
	subcommands []command

	syntax  string // the arguments, in the notation of table_syntax.go
	summary string

	// The table fills in the rest.
	id     int // its index in the catalog
	group  string
	words  int // how many words name the command
	byName map[string]*command
}

// A group is a family of commands, as COMMAND DOCS names it.
type group struct {
	name     string
	acl      category
	commands []command
}

func groups() []group {
	return []group{
		{"string", aclString, stringCommands},
		{"bitmap", aclBitmap, bitmapCommands},
		{"hyperloglog", aclHyperLogLog, hllCommands},
		{"list", aclList, listCommands},
		{"set", aclSet, setCommands},
		{"sorted-set", aclSortedSet, zsetCommands},
		{"geo", aclGeo, geoCommands},
		{"hash", aclHash, hashCommands},
		{"stream", aclStream, streamCommands},
		{"generic", 0, keyCommands},
		{"generic", 0, sortCommands},
		{"generic", 0, dumpCommands},
		{"server", 0, databaseCommands},
		{"generic", 0, waitCommands},
		{"connection", 0, connectionCommands},
		{"connection", 0, clientCommands},
		{"transactions", aclTransaction, transactionCommands},
		{"scripting", aclScripting, scriptCommands},
		{"scripting", aclScripting, functionCommands},
		{"pubsub", 0, pubsubCommands},
		{"server", 0, commandCommands},
		{"server", 0, configCommands},
		{"server", 0, aclCommands},
		{"server", 0, infoCommands},
		{"server", 0, monitorCommands},
		{"server", 0, slowlogCommands},
		{"server", 0, adminCommands},
		{"server", 0, replicationCommands},
		{"cluster", 0, clusterCommands},
	}
}

// A table is every command. It never changes, so all servers share one.
type table struct {
	commands []command
	byName   map[string]*command // in upper case
	catalog  *acl.Catalog
}

var sharedTable = sync.OnceValue(func() *table {
	t := new(table)
	for _, g := range groups() {
		for _, row := range g.commands {
			t.commands = append(t.commands, row.completed(g, ""))
		}
	}
	t.byName = indexByName(t.commands)
	t.makeCatalog()
	return t
})

// completed returns the row with all that follows from it filled in.
func (cmd command) completed(g group, parent string) command {
	cmd.group, cmd.words = g.name, 1
	if parent != "" {
		cmd.name, cmd.words = parent+"|"+cmd.name, 2
	}
	if _, fixed := cmd.keys.fixedRange(); !fixed {
		cmd.flags |= flagMovableKeys
	}
	if slices.ContainsFunc(cmd.keys, func(s keySpec) bool { return s.use&keyRW != 0 }) {
		cmd.flags |= flagMayReplicate
	}

	rows := cmd.subcommands
	cmd.subcommands = nil
	for _, row := range rows {
		cmd.subcommands = append(cmd.subcommands, row.completed(g, cmd.name))
	}
	if rows != nil {
		cmd.byName = indexByName(cmd.subcommands)
	} else {
		cmd.acl |= g.acl
	}

	for f, implied := range map[flag]category{
		flagWrite: aclWrite, flagReadOnly: aclRead, flagAdmin: aclAdmin | aclDangerous,
		flagPubSub: aclPubSub, flagFast: aclFast, flagBlocking: aclBlocking,
	} {
		if cmd.flags&f != 0 {
			cmd.acl |= implied
		}
	}
	if cmd.acl&aclScripting != 0 {
		cmd.acl &^= aclRead // what a script reads is checked as it runs
	}
	if cmd.acl&aclFast == 0 {
		cmd.acl |= aclSlow
	}
	return cmd
}

func indexByName(commands []command) map[string]*command {
	index := make(map[string]*command, len(commands))
	for i := range commands {
		index[commands[i].word()] = &commands[i]
	}
	return index
}

// word returns the last word of the command's name, in upper case.
func (cmd *command) word() string {
	return strings.ToUpper(cmd.name[strings.IndexByte(cmd.name, '|')+1:])
}

// accepts reports whether a request of n words has the right arity.
func (cmd *command) accepts(n int) bool { return n == cmd.arity || cmd.arity < 0 && n >= -cmd.arity }

// find returns the command that a request names, or nil, and the error with which to refuse the request, if any.
func (t *table) find(args []string, scratch *resp.Keyword) (*command, error) {
	cmd := t.byName[scratch.Upper(args[0])]
	if cmd == nil {
		return nil, unknownCommand(args)
	}
	if cmd.byName != nil && len(args) > 1 {
		sub := cmd.byName[scratch.Upper(args[1])]
		if sub == nil {
			return nil, refusal("ERR unknown subcommand '" + echo(args[1], maxEcho) + "'. Try " + cmd.word() + " HELP.")
		}
		cmd = sub
	}
	if !cmd.accepts(len(args)) {
		return cmd, cmd.wrongArity()
	}
	return cmd, nil
}

// named returns the command with a name such as "get" or "client|id", or nil.
func (t *table) named(name string) *command {
	var scratch resp.Keyword
	name, sub, isSub := strings.Cut(name, "|")
	cmd := t.byName[scratch.Upper(name)]
	if cmd != nil && isSub {
		return cmd.byName[scratch.Upper(sub)]
	}
	return cmd
}

// all yields every command and subcommand.
func (t *table) all() iter.Seq[*command] {
	return func(yield func(*command) bool) {
		for i := range t.commands {
			cmd := &t.commands[i]
			if !yield(cmd) {
				return
			}
			for j := range cmd.subcommands {
				if !yield(&cmd.subcommands[j]) {
					return
				}
			}
		}
	}
}

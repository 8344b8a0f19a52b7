package server

import (
	"container/list"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ember/ember/internal/script"
)

const (
	runsScript  = flagScript | flagNoScript | flagStale | flagSkipMonitor | flagNoMandatoryKeys
	keysAndArgs = " numkeys [key...] [arg...]"
)

var (
	scriptKeys         = keysCounted(2, 1, keyRW|keyAccess|keyUpdate)
	readOnlyScriptKeys = keysCounted(2, 1, keyRO|keyAccess)
)

var scriptCommands = []command{
	{name: "eval", arity: -3, flags: runsScript, keys: scriptKeys,
		run: cmdEval, syntax: "script" + keysAndArgs, summary: "Runs a Lua script as one transaction."},
	{name: "eval_ro", arity: -3, flags: runsScript | flagReadOnly, keys: readOnlyScriptKeys,
		run: cmdEval, syntax: "script" + keysAndArgs, summary: "Is EVAL for a script that may not write."},
	{name: "evalsha", arity: -3, flags: runsScript, keys: scriptKeys,
		run: cmdEvalSHA, syntax: "sha1" + keysAndArgs, summary: "Runs a cached script, named by its SHA-1."},
	{name: "evalsha_ro", arity: -3, flags: runsScript | flagReadOnly, keys: readOnlyScriptKeys,
		run: cmdEvalSHA, syntax: "sha1" + keysAndArgs, summary: "Is EVALSHA for a script that may not write."},
	{name: "script", arity: -2, summary: "Manages the cache of scripts.", subcommands: []command{
		{name: "exists", arity: -3, flags: flagNoScript, tips: "request_policy:all_shards response_policy:agg_logical_and",
			run: cmdScriptExists, syntax: "sha1...", summary: "Tells which of some scripts are cached."},
		{name: "flush", arity: -2, flags: flagNoScript, tips: onAllNodes,
			run: cmdScriptFlush, syntax: "[ASYNC|SYNC]", summary: "Empties the cache."},
		{name: "kill", arity: 2, flags: flagNoScript | flagAllowBusy, tips: onAnyShard,
			run: func(c *call) error { return c.killScript(false) }, summary: "Stops the script that is running, and undoes its writes."},
		{name: "load", arity: 3, flags: flagNoScript | flagStale, tips: onAllNodes,
			run: cmdScriptLoad, syntax: "script", summary: "Caches a script, and returns its SHA-1."},
		helpCommand,
	}},
}

// scripting is a server's Lua.
type scripting struct {
	cache     scriptCache
	maxWrites int64 // maxScriptWrites, but in tests
	// slow is the script that is running, once it has run for more than a moment.
	slow atomic.Pointer[slowScript]

	// A script runs with the whole store locked, and that guards these too.
	vm        *script.VM
	functions functions
}

// lua returns the VM, which is made on first use. The store must be locked.
func (s *Server) lua() *script.VM {
	if s.scripts.vm == nil {
		s.scripts.vm = script.New(redisVersion, s.engine.Rand().Uint32())
	}
	return s.scripts.vm
}

const (
	shaLength = 40
	// maxEvaluated is how many scripts stay cached that only EVAL has brought. Those of SCRIPT LOAD all stay.
	maxEvaluated = 500

	errNoScript refusal = "NOSCRIPT No matching script. Please use EVAL."
)

// A scriptCache holds compiled scripts by their SHA-1.
type scriptCache struct {
	mu        sync.Mutex
	bySHA     map[string]*cachedScript
	evaluated list.List // of SHAs, the one used last in front
}

type cachedScript struct {
	*script.Script
	sha     string
	place   *list.Element  // nil if it is to stay
	program script.Program // zero until it first runs; guarded as the VM is
}

func (sc *scriptCache) find(sha string) *cachedScript {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	s := sc.bySHA[sha]
	if s == nil && len(sha) == shaLength {
		s = sc.bySHA[strings.ToLower(sha)]
	}
	if s != nil && s.place != nil {
		sc.evaluated.MoveToFront(s.place)
	}
	return s
}

// load returns the script with some source, which it compiles unless it has it.
func (sc *scriptCache) load(source string, stay bool) (*cachedScript, error) {
	sha := script.SHA(source)
	s := sc.find(sha)
	if s == nil {
		compiled, err := script.Compile(source)
		if err != nil {
			return nil, refusal(err.Error())
		}
		s = &cachedScript{Script: compiled, sha: sha}
	}

	sc.mu.Lock()
	defer sc.mu.Unlock()
	if sc.bySHA == nil {
		sc.bySHA = make(map[string]*cachedScript)
	}
	if sc.bySHA[sha] == nil {
		sc.bySHA[sha], s.place = s, sc.evaluated.PushFront(sha)
	}
	if s = sc.bySHA[sha]; stay && s.place != nil {
		sc.evaluated.Remove(s.place)
		s.place = nil
	}
	if sc.evaluated.Len() > maxEvaluated {
		oldest, _ := sc.evaluated.Remove(sc.evaluated.Back()).(string)
		delete(sc.bySHA, oldest)
	}
	return s, nil
}

func (sc *scriptCache) flush() {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.bySHA = nil
	sc.evaluated.Init()
}

func (sc *scriptCache) len() int {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	return len(sc.bySHA)
}

// keysAndArgs reads the rest of a request to run a script.
func (a *arguments) keysAndArgs() (keys, args []string) {
	switch n := a.int(); {
	case n > a.left():
		a.fail(refusal("ERR Number of keys can't be greater than number of args"))
	case n < 0:
		a.fail(refusal("ERR Number of keys can't be negative"))
	default:
		return a.take(n), a.rest()
	}
	return nil, nil
}

func cmdEval(c *call) error {
	c.announceScript()
	source := c.args.next()
	keys, args := c.args.keysAndArgs()
	if c.args.err != nil {
		return c.args.err
	}
	s, err := c.server.scripts.cache.load(source, false)
	if err != nil {
		return err
	}
	return c.eval(s, keys, args)
}

func cmdEvalSHA(c *call) error {
	c.announceScript()
	sha := c.args.next()
	if len(sha) != shaLength {
		return errNoScript
	}
	keys, args := c.args.keysAndArgs()
	if c.args.err != nil {
		return c.args.err
	}
	s := c.server.scripts.cache.find(sha)
	if s == nil {
		return errNoScript
	}
	return c.eval(s, keys, args)
}

func (c *call) eval(s *cachedScript, keys, args []string) error {
	return c.transact(false, func() error {
		vm := c.server.lua()
		if s.program == (script.Program{}) {
			s.program = vm.Prepare(s.Script)
		}
		return c.runScript(s.sha, s.Flags, func(host script.Host) error {
			return vm.Eval(s.program, script.Call{Name: s.sha, Keys: keys, Args: args, Host: host, Out: &c.reply.Writer})
		})
	})
}

func cmdScriptLoad(c *call) error {
	s, err := c.server.scripts.cache.load(c.args.next(), true)
	if err != nil {
		return err
	}
	return c.reply.bulk(s.sha, nil)
}

func cmdScriptExists(c *call) error {
	c.reply.Array(c.args.left())
	for _, sha := range c.args.rest() {
		_ = c.reply.bool(c.server.scripts.cache.find(sha) != nil, nil)
	}
	return nil
}

// flushMode reads ASYNC or SYNC, which come to the same, and reports whether there is nothing else.
func (a *arguments) flushMode() bool {
	_ = a.accept("ASYNC") || a.accept("SYNC")
	return !a.more()
}

func cmdScriptFlush(c *call) error {
	if !c.args.flushMode() {
		return refusal("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	c.server.scripts.cache.flush()
	return c.reply.ok(nil)
}

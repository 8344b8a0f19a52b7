package script

import (
	"crypto/sha1"
	"encoding/hex"
	"io"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/resp"
)

// countedField marks the table of an error that the host's statistics have already counted.
const countedField = "ignore_error_stats_update"

const (
	replicateAll = 3
	highestLevel = 3
	// commandSteps is how many instructions a command counts as.
	commandSteps = 64
)

// SHA returns the name of a script: its SHA-1 in hexadecimal.
func SHA(source string) string {
	h := sha1.New()
	_, _ = io.WriteString(h, source) // a hash takes everything
	return hex.EncodeToString(h.Sum(nil))
}

// redisConstants returns those that a library has while it loads, too.
func (vm *VM) redisConstants() map[string]value {
	var version int
	for part := range strings.SplitSeq(vm.version, ".") {
		n, _ := strconv.Atoi(part)
		version = version<<8 | n
	}
	return map[string]value{
		"LOG_DEBUG": num(0), "LOG_VERBOSE": num(1), "LOG_NOTICE": num(2), "LOG_WARNING": num(highestLevel),
		"REDIS_VERSION": str(vm.version), "REDIS_VERSION_NUM": num(version),
	}
}

func (vm *VM) redisModule() *table {
	fields := vm.redisConstants()
	for name, n := range map[string]num{"NONE": 0, "AOF": 1, "REPLICA": 2, "SLAVE": 2, "ALL": replicateAll} {
		fields["REPL_"+name] = n
	}
	return vm.module(map[string]builtin{
		"call":  func(vm *VM) int { return vm.command(true) },
		"pcall": func(vm *VM) int { return vm.command(false) },
		"log":   logMessage, "sha1hex": sha1Hex, "setresp": setProtocol, "set_repl": setReplication,
		"error_reply": errorReply, "status_reply": statusReply, "acl_check_cmd": checkCommand,
		"replicate_commands": func(vm *VM) int { return vm.give(lua.LTrue) }, // effects are all that is ever replicated
		// These two are what they are in Redis when no debugger is attached.
		"breakpoint": func(vm *VM) int { return vm.give(lua.LFalse) },
		"debug":      func(*VM) int { return 0 },
	}, fields)
}

// refuse throws an error reply.
func (vm *VM) refuse(text string) int { return vm.throw(vm.record("err", str(text))) }

// commandWords returns the arguments as a request, or else the text of an error.
func (vm *VM) commandWords() (words []string, problem string) {
	if vm.count() == 0 {
		return nil, "ERR Please specify at least one argument for this redis lib call"
	}
	if cap(vm.words) > keepWords {
		vm.words = nil
	}
	vm.words = vm.words[:0]
	var size int64
	for i := range vm.count() {
		switch v := vm.arg(i + 1).(type) {
		case str:
			size += int64(len(v))
			vm.words = append(vm.words, string(v))
		case num:
			vm.words = append(vm.words, numberWord(float64(v)))
		default:
			return nil, "ERR Lua redis lib command arguments must be strings or integers"
		}
	}
	vm.allocate(size) // the command may copy them all
	return vm.words, ""
}

// numberWord spells a number for a command, with all of its digits.
func numberWord(f float64) string {
	switch {
	case math.Abs(f) <= 1<<62 && f == math.Trunc(f):
		return strconv.FormatInt(int64(f), 10)
	case math.IsNaN(f):
		return plainText(num(f))
	}
	return string(number.AppendFloat(nil, f))
}

// command is redis.call, which throws an error reply, or redis.pcall, which returns it.
func (vm *VM) command(throws bool) int {
	vm.step(commandSteps)
	words, problem := vm.commandWords()
	if problem != "" {
		if throws {
			return vm.refuse(problem)
		}
		return vm.give(vm.record("err", str(problem)))
	}
	reply := replyReader{vm, vm.host.Call(words, vm.resp3)}
	clear(words)
	failed := resp.Kind(reply.rest[0]) == resp.Error
	result := reply.value()
	if failed && throws {
		return vm.throw(result)
	}
	return vm.give(result)
}

func checkCommand(vm *VM) int {
	words, problem := vm.commandWords()
	if problem != "" {
		return vm.refuse(problem)
	}
	permitted, err := vm.host.Permits(words)
	if err != nil {
		return vm.refuse(err.Error())
	}
	return vm.give(lua.LBool(permitted))
}

const badReplyArguments = "ERR wrong number or type of arguments"

func errorReply(vm *VM) int {
	s, ok := vm.arg(1).(str)
	if !ok || vm.count() != 1 {
		return vm.give(vm.record("err", str(badReplyArguments)))
	}
	vm.allocate(int64(len(s)))
	code, message, coded := strings.Cut(strings.TrimPrefix(cString(string(s)), "-"), " ")
	if !coded {
		code, message = "ERR", code
	}
	return vm.give(vm.record("err", str(code+" "+strings.Trim(message, "\r\n"))))
}

func statusReply(vm *VM) int {
	if vm.arg(1).Type() != lua.LTString || vm.count() != 1 {
		return vm.give(vm.record("err", str(badReplyArguments)))
	}
	return vm.give(vm.record("ok", vm.arg(1)))
}

func sha1Hex(vm *VM) int {
	if vm.count() != 1 {
		return vm.refuse("ERR wrong number of arguments")
	}
	s, _ := toString(vm.arg(1))
	vm.spend(len(s))
	return vm.give(str(SHA(s)))
}

func setProtocol(vm *VM) int {
	if vm.count() != 1 {
		return vm.refuse("ERR redis.setresp() requires one argument.")
	}
	version, _ := toNumber(vm.arg(1))
	if version = math.Trunc(version); version != 2 && version != 3 {
		return vm.refuse("ERR RESP version must be 2 or 3.")
	}
	vm.resp3 = version == 3
	return 0
}

func setReplication(vm *VM) int {
	if vm.count() != 1 {
		return vm.refuse("ERR redis.set_repl() requires one argument.")
	}
	switch to, _ := toNumber(vm.arg(1)); {
	case truncate(to)&^replicateAll != 0:
		return vm.refuse("ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	case truncate(to) != replicateAll:
		return vm.refuse("ERR Only REPL_ALL is supported: every write is logged and replicated.")
	}
	return 0
}

func logMessage(vm *VM) int {
	level, ok := toNumber(vm.arg(1))
	switch {
	case vm.count() < 2:
		return vm.refuse("ERR redis.log() requires two arguments or more.")
	case !ok:
		return vm.refuse("ERR First argument must be a number (log level).")
	case truncate(level) < 0 || truncate(level) > highestLevel:
		return vm.refuse("ERR Invalid log level.")
	}
	message := buffer{vm: vm}
	for i := 2; i <= vm.count(); i++ {
		if s, ok := toString(vm.arg(i)); ok {
			if i > 2 {
				message.add(" ")
			}
			message.add(s)
		}
	}
	vm.host.Log(int(level), string(message.b))
	return 0
}

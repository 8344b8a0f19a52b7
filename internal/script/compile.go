package script

import (
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// maxSource is the longest script or library, in bytes.
const maxSource = 4 << 20

// The names under which errors show a script and a library.
const (
	scriptName  = "user_script"
	libraryName = "user_function"
)

// A Script is a compiled body of EVAL. Any VM may run it.
type Script struct {
	Flags Flags
	proto *lua.FunctionProto
}

// Compile returns the script in source, which it does not keep. An error is an [Error].
func Compile(source string) (*Script, error) {
	flags, body, err := scriptHeader(source)
	if err != nil {
		return nil, err
	}
	proto, err := compile(body, scriptName)
	if err != nil {
		return nil, failure("ERR Error compiling script (new function): " + err.Error())
	}
	return &Script{flags, proto}, nil
}

// compile returns a function that takes the intrinsics, and returns the chunk's function.
func compile(source, name string) (proto *lua.FunctionProto, err error) {
	if len(source) > maxSource {
		return nil, errors.New(name + ": the source is longer than 4 MB")
	}
	chunk, err := parse.Parse(strings.NewReader(source), name)
	if bad, ok := errors.AsType[*parse.Error](err); ok {
		line, near := bad.Pos.Line, bad.Token
		if line == parse.EOF {
			line, near = 1+strings.Count(source, "\n"), "<eof>"
		}
		inLuaWords := strings.NewReplacer("parse error", "'=' expected", "unterminated", "unfinished")
		return nil, fmt.Errorf("%s:%d: %s near '%.80s'", name, line, inLuaWords.Replace(bad.Message), near)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}

	defer func() {
		switch problem := recover().(type) {
		case nil:
		case *lua.CompileError:
			err = fmt.Errorf("%s:%d: %s", name, problem.Line, problem.Message)
		default: // the compiler has met a chunk that it cannot handle
			err = fmt.Errorf("%s: %v", name, problem)
		}
	}()
	var r rewriter
	if proto, err = lua.Compile(r.chunk(chunk), name); err != nil {
		panic(err)
	}
	if !r.usesArg {
		dropArgTables(proto)
	}
	return proto, nil
}

// dropArgTables spares each call of a function with "..." the table named arg that Lua 5.0 had.
func dropArgTables(proto *lua.FunctionProto) {
	proto.IsVarArg &^= lua.VarArgNeedsArg
	for _, inner := range proto.FunctionPrototypes {
		dropArgTables(inner)
	}
}

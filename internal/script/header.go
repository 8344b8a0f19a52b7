package script

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/resp"
)

// Flags are what a script or a function declares about itself.
type Flags uint8

// The flags, in the order of flagNames.
const (
	NoWrites Flags = 1 << iota
	AllowOOM
	AllowStale
	NoCluster
	AllowCrossSlot
	// Undeclared marks a script with no "#!" line, whose commands are judged only as they come.
	Undeclared
)

const flagNames = "no-writes allow-oom allow-stale no-cluster allow-cross-slot-keys"

// Names returns the flags as a script spells them.
func (f Flags) Names() (names []string) {
	for i, name := range strings.Fields(flagNames) {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func flagNamed(name string) (flag Flags, ok bool) {
	i := slices.Index(strings.Fields(flagNames), name)
	return 1 << max(i, 0), i >= 0
}

// cutHeader splits off the first line. The body keeps the line break, so that its lines keep their numbers.
func cutHeader(source string) (line, body string, ok bool) {
	end := strings.IndexByte(source, '\n')
	if end < 0 || end > maxSource {
		return "", "", false
	}
	return source[:end], source[end:], true
}

// scriptHeader reads a line such as "#!lua flags=no-writes,allow-stale", if there is one.
func scriptHeader(source string) (flags Flags, body string, err error) {
	if !strings.HasPrefix(source, "#!") {
		return Undeclared, source, nil
	}
	line, body, ok := cutHeader(source)
	if !ok {
		return 0, "", failure("ERR Invalid script shebang")
	}
	words, err := resp.Split(line)
	if err != nil {
		return 0, "", failure("ERR Invalid engine in script shebang")
	}
	if words[0] != "#!lua" {
		return 0, "", failure("ERR Unexpected engine in script shebang: " + words[0])
	}
	for _, word := range words[1:] {
		list, ok := strings.CutPrefix(word, "flags=")
		if !ok {
			return 0, "", failure("ERR Unknown lua shebang option: " + word)
		}
		for name := range strings.SplitSeq(list, ",") {
			if flag, ok := flagNamed(name); ok {
				flags |= flag
			} else if list != "" {
				return 0, "", failure("ERR Unexpected flag in script shebang: " + name)
			}
		}
	}
	return flags, body, nil
}

const badName = "ERR Library names can only contain letters, numbers, or underscores(_) and must be at least one character long"

// LibraryName returns the name that a library gives itself in its first line, "#!lua name=...". An error is an [Error].
func LibraryName(source string) (string, error) {
	if !strings.HasPrefix(source, "#!") {
		return "", failure("ERR Missing library metadata")
	}
	line, _, ok := cutHeader(source)
	words, err := resp.Split(line)
	if !ok || err != nil {
		return "", failure("ERR Invalid library metadata")
	}
	const option = "name="
	name, named := "", false
	for _, word := range words[1:] {
		if len(word) < len(option) || !strings.EqualFold(word[:len(option)], option) {
			return "", failure("ERR Invalid metadata value given: " + word)
		}
		if named {
			return "", failure("ERR Invalid metadata value, name argument was given multiple times")
		}
		name, named = word[len(option):], true
	}
	switch engine := words[0][len("#!"):]; {
	case !named:
		return "", failure("ERR Library name was not given")
	case !validName(name):
		return "", failure(badName)
	case !strings.EqualFold(engine, "lua"):
		return "", failure("ERR Engine '" + engine + "' not found")
	}
	return strings.Clone(name), nil
}

func validName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
}

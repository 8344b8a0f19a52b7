package acl

import (
	"maps"
	"slices"
	"strings"
)

// An Access is what is done with a key. The zero value only looks at its metadata, which any pattern allows.
type Access uint8

// The kinds of access.
const (
	Read Access = 1 << iota
	Write
)

type keyPattern struct {
	glob   string
	access Access
}

// A Selector is a set of commands, keys and channels.
type Selector struct {
	commands  []bool           // by index in the catalog
	firstArgs map[int][]string // for a command that is not allowed, the first arguments with which it is
	fromAll   bool             // the rules start from +@all, not -@all
	rules     []string         // those since

	keys                 []keyPattern
	channels             []string
	allKeys, allChannels bool
}

func newSelector(c *Catalog) Selector { return Selector{commands: make([]bool, c.size)} }

func (s Selector) clone() Selector {
	s.commands, s.firstArgs, s.rules = slices.Clone(s.commands), maps.Clone(s.firstArgs), slices.Clone(s.rules)
	s.keys, s.channels = slices.Clone(s.keys), slices.Clone(s.channels)
	return s
}

func (s *Selector) apply(c *Catalog, rule string) error {
	switch word := lower(rule); {
	case word == "allkeys" || word == "~*" || word == "resetkeys":
		s.keys, s.allKeys = nil, word != "resetkeys"
	case word == "allchannels" || word == "&*" || word == "resetchannels":
		s.channels, s.allChannels = nil, word != "resetchannels"
	case word == "allcommands" || word == "+@all":
		s.resetCommands(true)
	case word == "nocommands" || word == "-@all":
		s.resetCommands(false)
	case word[0] == '~' || word[0] == '%':
		return s.addKeys(rule)
	case word[0] == '&':
		return s.addChannels(rule[1:])
	case word[0] == '+' || word[0] == '-':
		return s.changeCommands(c, word)
	default:
		return errSyntax
	}
	return nil
}

func (s *Selector) addKeys(rule string) error {
	if s.allKeys {
		return errAfterAllKeys
	}
	letters, glob, _ := strings.Cut(rule, "~")
	access, known := map[string]Access{"": Read | Write, "%r": Read, "%w": Write, "%rw": Read | Write, "%wr": Read | Write}[lower(letters)]
	if !known || hasSpace(glob) {
		return errSyntax
	}
	if i := slices.IndexFunc(s.keys, func(p keyPattern) bool { return p.glob == glob }); i >= 0 {
		s.keys[i].access |= access
	} else {
		s.keys = append(s.keys, keyPattern{strings.Clone(glob), access})
	}
	return nil
}

func (s *Selector) addChannels(glob string) error {
	switch {
	case s.allChannels:
		return errAfterAllChannels
	case hasSpace(glob):
		return errSyntax
	case !slices.Contains(s.channels, glob):
		s.channels = append(s.channels, strings.Clone(glob))
	}
	return nil
}

func (s *Selector) resetCommands(allow bool) {
	for id := range s.commands {
		s.commands[id] = allow
	}
	s.fromAll, s.firstArgs, s.rules = allow, nil, nil
}

// changeCommands applies a rule, in lower case, such as +get, -@admin, +config|get or +select|0.
func (s *Selector) changeCommands(c *Catalog, rule string) error {
	allow, name := rule[0] == '+', rule[1:]
	ids, known := c.families[name]
	if category, ok := strings.CutPrefix(name, "@"); ok {
		ids, known = c.categories[category]
	} else if !known && allow && strings.Contains(name, "|") {
		if err := s.allowFirstArg(c, name); err != nil {
			return err
		}
		known = true
	}
	if !known {
		return errUnknown
	}
	for _, id := range ids {
		s.commands[id] = allow
		delete(s.firstArgs, id)
	}
	s.rules = slices.DeleteFunc(s.rules, func(old string) bool {
		rest, ok := strings.CutPrefix(old[1:], name)
		return ok && (rest == "" || rest[0] == '|')
	})
	s.rules = append(s.rules, rule)
	return nil
}

func (s *Selector) allowFirstArg(c *Catalog, rule string) error {
	bar := strings.LastIndexByte(rule, '|')
	name, arg := rule[:bar], rule[bar+1:]
	switch family := c.families[name]; {
	case family == nil:
		return errUnknown
	case strings.Contains(name, "|"):
		return errArgOfSubcommand
	case arg == "" || hasSpace(arg):
		return errSyntax
	case len(family) > 1:
		return errUnknown
	case !slices.Contains(s.firstArgs[family[0]], arg):
		if s.firstArgs == nil {
			s.firstArgs = make(map[int][]string)
		}
		s.firstArgs[family[0]] = append(slices.Clip(s.firstArgs[family[0]]), arg) // a clone shares the array
	}
	return nil
}

// Commands returns the rules for commands.
func (s *Selector) Commands() string {
	base := "-@all"
	if s.fromAll {
		base = "+@all"
	}
	return strings.Join(append([]string{base}, s.rules...), " ")
}

// Keys returns the rules for keys.
func (s *Selector) Keys() string {
	if s.allKeys {
		return "~*"
	}
	var rules []string
	for _, p := range s.keys {
		rules = append(rules, [...]string{Read: "%R~", Write: "%W~", Read | Write: "~"}[p.access]+p.glob)
	}
	return strings.Join(rules, " ")
}

// Channels returns the rules for channels.
func (s *Selector) Channels() string {
	switch {
	case s.allChannels:
		return "&*"
	case s.channels == nil:
		return ""
	}
	return "&" + strings.Join(s.channels, " &")
}

// String returns the rules that make the selector.
func (s *Selector) String() string {
	rules := []string{s.Keys(), "resetchannels", s.Channels(), s.Commands()}
	if s.allChannels {
		rules[1] = ""
	}
	return strings.Join(without(rules, ""), " ")
}

package acl

import (
	"slices"

	"github.com/ember/ember/internal/glob"
)

// A Request is what a command needs.
type Request struct {
	Command  int // its index in the catalog
	Args     []string
	Keys     []Key
	Channels []string // a run of Args that starts at the second
	Patterns bool     // the channels are patterns
}

// A Key is one key of a request.
type Key struct {
	Index  int // in Args
	Access Access
}

// A Reason is what a request was denied for.
type Reason uint8

// The reasons. When several selectors deny a request, the last in this order is reported.
const (
	Allowed Reason = iota
	DeniedCommand
	DeniedKey
	DeniedChannel
)

// A Verdict is the result of a check.
type Verdict struct {
	Reason Reason
	Index  int // of the key or channel in Args
}

// Check returns whether the user may make a request.
func (u *User) Check(r Request) (worst Verdict) {
	for i := range u.Selectors {
		v := u.Selectors[i].check(r)
		if v.Reason == Allowed {
			return v
		}
		if v.Reason > worst.Reason || v.Reason == worst.Reason && v.Index > worst.Index {
			worst = v
		}
	}
	return worst
}

// ReadsAnyKey reports whether the user may make a request that can go on to read any key, as SORT can.
func (u *User) ReadsAnyKey(r Request) bool {
	return slices.ContainsFunc(u.Selectors, func(s Selector) bool {
		anyKey := func(p keyPattern) bool { return p.glob == "*" && p.access&Read != 0 }
		return s.check(r).Reason == Allowed && (s.allKeys || slices.ContainsFunc(s.keys, anyKey))
	})
}

// Hears reports whether the user may stay subscribed to a channel or pattern.
func (u *User) Hears(name string, isPattern bool) bool {
	return slices.ContainsFunc(u.Selectors, func(s Selector) bool { return s.allowsChannel(name, isPattern) })
}

func (s *Selector) check(r Request) Verdict {
	if !s.commands[r.Command] {
		if args := s.firstArgs[r.Command]; args == nil || len(r.Args) < 2 || !slices.Contains(args, lower(r.Args[1])) {
			return Verdict{Reason: DeniedCommand}
		}
	}
	for _, key := range r.Keys {
		if !s.allowsKey(r.Args[key.Index], key.Access) {
			return Verdict{DeniedKey, key.Index}
		}
	}
	for i, name := range r.Channels {
		if !s.allowsChannel(name, r.Patterns) {
			return Verdict{DeniedChannel, 1 + i}
		}
	}
	return Verdict{}
}

func (s *Selector) allowsKey(key string, access Access) bool {
	return s.allKeys || slices.ContainsFunc(s.keys, func(p keyPattern) bool {
		return p.access&access == access && glob.Match(p.glob, key)
	})
}

// allowsChannel allows a pattern only if a rule spells it, since one pattern may match another and not all that it does.
func (s *Selector) allowsChannel(name string, isPattern bool) bool {
	return s.allChannels || slices.ContainsFunc(s.channels, func(rule string) bool {
		return isPattern && rule == name || !isPattern && glob.Match(rule, name)
	})
}

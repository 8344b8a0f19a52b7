package server

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ember/ember/internal/number"
)

// A setting is one parameter of CONFIG, bound to a field of some settings.
type setting struct {
	names string // the name, then its aliases
	get   func() string
	set   func(string) error // nil if the setting is fixed
}

func yesOrNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

func fixed(name, value string) setting {
	return setting{names: name, get: func() string { return value }}
}

func text(name string, field *string) setting {
	return setting{name, func() string { return *field }, func(v string) error { *field = strings.Clone(v); return nil }}
}

func boolean(name string, field *bool) setting {
	return setting{name, func() string { return yesOrNo(*field) }, func(v string) error {
		if !isWord(v, "yes") && !isWord(v, "no") {
			return errors.New("argument must be 'yes' or 'no'")
		}
		*field = isWord(v, "yes")
		return nil
	}}
}

func integer[T int | int64](names string, field *T, lo, hi T) setting {
	return numeric(names, field, lo, hi, number.ParseInt, "argument couldn't be parsed into an integer")
}

// size is a number of bytes, which may have a unit.
func size[T int | int64](names string, field *T, lo, hi T) setting {
	return numeric(names, field, lo, hi, number.ParseSize, "argument must be a memory value")
}

func numeric[T int | int64](names string, field *T, lo, hi T, parse func(string) (int64, bool), malformed string) setting {
	return setting{names, func() string { return fmt.Sprint(*field) }, func(v string) error {
		n, ok := parse(v)
		if !ok {
			return errors.New(malformed)
		}
		if n < int64(lo) || n > int64(hi) {
			return fmt.Errorf("argument must be between %d and %d inclusive", lo, hi)
		}
		*field = T(n)
		return nil
	}}
}

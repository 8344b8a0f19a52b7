package ember

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/keyspace"
	"github.com/zeebo/xxh3"
)

// A Condition is what must be true of a key for a command to act. The zero value always holds.
type Condition struct {
	test    conditionTest
	negated bool
	operand string
}

type conditionTest uint8

const (
	testNothing conditionTest = iota
	testExists
	testValue
	testDigest
)

// IfAbsent holds if the key does not exist. It is Redis's NX.
func IfAbsent() Condition { return Condition{test: testExists, negated: true} }

// IfExists holds if the key exists. It is Redis's XX.
func IfExists() Condition { return Condition{test: testExists} }

// IfEqual holds if the key is a string equal to value.
func IfEqual(value string) Condition { return Condition{test: testValue, operand: value} }

// IfNotEqual holds if the key is absent, or a string other than value.
func IfNotEqual(value string) Condition {
	return Condition{test: testValue, negated: true, operand: value}
}

// IfDigest holds if the key is a string with that [Commands.Digest].
func IfDigest(digest string) Condition { return Condition{test: testDigest, operand: digest} }

// IfNotDigest holds if the key is absent, or a string with another [Commands.Digest].
func IfNotDigest(digest string) Condition {
	return Condition{test: testDigest, negated: true, operand: digest}
}

const digestLen = 16

var errBadDigest = invalid("a digest has 16 hexadecimal digits", "ERR must be exactly 16 hexadecimal characters")

func digestOf(value string) string {
	sum := binary.BigEndian.AppendUint64(make([]byte, 0, 8), xxh3.HashString(value))
	return hex.EncodeToString(sum)
}

// holds tests the entry at a key, which is nil if the key is absent.
func (c Condition) holds(entry *keyspace.Entry) (bool, error) {
	switch {
	case c.test == testNothing:
		return true, nil
	case entry == nil || c.test == testExists:
		return (entry != nil) != c.negated, nil
	}
	value, err := engine.SourceOf(entry)
	switch {
	case err != nil:
		return false, err
	case c.test == testValue:
		return (value.Len() == len(c.operand) && value.View() == c.operand) != c.negated, nil
	case len(c.operand) != digestLen:
		return false, errBadDigest
	}
	return strings.EqualFold(digestOf(value.View()), c.operand) != c.negated, nil
}

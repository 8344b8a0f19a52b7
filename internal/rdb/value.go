package rdb

import (
	"errors"
	"math"
	"strconv"

	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/stream"
)

// A Kind is a type of value, whatever its encoding.
type Kind uint8

// The kinds.
const (
	String Kind = iota
	List
	Set
	ZSet
	Hash
	Stream
	// Foreign is a value that was only passed over: an array, or a module's.
	Foreign
)

// A Value is a decoded value. A collection may be empty, and may repeat a member: its builder finds that out for free.
type Value struct {
	Kind Kind
	// Text is a string, or says what a foreign value is.
	Text string
	// Items are the elements or members, or the fields and values of a hash in turn.
	Items []string
	// Listpack says that a set was stored as one, so that its order is that of insertion.
	Listpack bool
	// Scores has one for each member of a sorted set. None is NaN.
	Scores []float64
	// Deadlines is empty, or has one for each field of a hash: Unix milliseconds, or 0 for none.
	Deadlines []int64
	// Stream shares no memory with the reader. It has the default retention unless HasRetention.
	Stream       *stream.Stream
	HasRetention bool
}

// value reads one into v, reusing its slices.
func (in *input) value(v *Value, code byte, version Version) {
	*v = Value{Items: v.Items[:0], Scores: v.Scores[:0], Deadlines: v.Deadlines[:0]}
	switch code {
	case typeString:
		v.Text = in.text()
	case typeList, typeListZiplist, typeListZiplists, typeListListpacks:
		v.Kind, v.Items = List, in.items(v.Items, code)
	case typeSet, typeSetIntset, typeSetListpack:
		v.Kind, v.Items, v.Listpack = Set, in.items(v.Items, code), code == typeSetListpack
	case typeZSet, typeZSetText, typeZSetZiplist, typeZSetListpack:
		v.Kind = ZSet
		in.zset(v, code)
	case typeHash, typeHashZiplist, typeHashListpack:
		v.Kind, v.Items = Hash, in.items(v.Items, code)
		in.inGroupsOf(2, v.Items)
	case typeHashTimedValue, typeHashTimed, typeHashTimedPack:
		if (code == typeHashTimedValue) != (version == Valkey9) {
			in.unknownType(code)
		}
		v.Kind = Hash
		in.timedHash(v, code)
	case typeStream1, typeStream2, typeStream3, typeStream4, typeStream5:
		v.Kind, v.HasRetention = Stream, code >= typeStream4
		in.stream(v, code)
	case typeModule:
		v.Kind, v.Text = Foreign, "a value of the module type "+in.moduleData()
	case typeArray:
		v.Kind, v.Text = Foreign, "an array"
		in.array()
	default:
		in.unknownType(code)
	}
}

func (in *input) unknownType(code byte) {
	in.fail(errors.ErrUnsupported, "a record of unknown type %d, whose end cannot be found,", code)
}

// items appends the strings of a value that has nothing else.
func (in *input) items(items []string, code byte) []string {
	switch code {
	case typeSetIntset:
		return in.intset(items)
	case typeListZiplist, typeZSetZiplist, typeHashZiplist:
		return in.ziplist(items)
	case typeSetListpack, typeZSetListpack, typeHashListpack, typeHashTimedPack:
		return in.listpack(items)
	}
	for range in.times {
		switch code {
		case typeHash:
			items = append(items, in.text(), in.text())
		case typeListZiplists:
			items = in.ziplist(items)
		case typeListListpacks:
			items = in.listNode(items)
		default:
			items = append(items, in.text())
		}
	}
	return items
}

func (in *input) listNode(items []string) []string {
	const plain, packed = 1, 2
	switch in.length() {
	case plain:
		return append(items, in.text())
	case packed:
		return in.listpack(items)
	}
	in.corrupt("a list has a node of no known kind")
	return items
}

func (in *input) inGroupsOf(n int, items []string) bool {
	if len(items)%n != 0 {
		in.corrupt("a collection ends in the middle of an element")
	}
	return in.err == nil
}

func (in *input) zset(v *Value, code byte) {
	if code == typeZSet || code == typeZSetText {
		for range in.times {
			v.Items, v.Scores = append(v.Items, in.text()), append(v.Scores, in.score(code))
		}
	} else if pairs := in.items(v.Items, code); in.inGroupsOf(2, pairs) {
		for v.Items = pairs[:0]; len(pairs) > 0; pairs = pairs[2:] {
			v.Items, v.Scores = append(v.Items, pairs[0]), append(v.Scores, parseScore(pairs[1]))
		}
	}
	for _, score := range v.Scores {
		if math.IsNaN(score) {
			in.corrupt("a score is not a number")
		}
	}
}

func (in *input) score(code byte) float64 {
	if code == typeZSet {
		return math.Float64frombits(uint64(in.int64()))
	}
	const nan, plusInf, minusInf = 253, 254, 255
	switch n := in.byte(); n {
	case nan:
		return math.NaN()
	case plusInf:
		return math.Inf(1)
	case minusInf:
		return math.Inf(-1)
	default:
		return parseScore(view(in.bytes(uint64(n), maxString)))
	}
}

func parseScore(text string) float64 {
	score, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return score
}

func (in *input) timedHash(v *Value, code byte) {
	add := func(field, value string, deadline int64) {
		if deadline < 0 {
			in.corrupt("a field's deadline is no time")
		}
		v.Items, v.Deadlines = append(v.Items, field, value), append(v.Deadlines, deadline)
	}
	switch code {
	case typeHashTimedValue:
		for range in.times {
			field, value, deadline := in.text(), in.text(), in.int64()
			if deadline == -1 || deadline == 0 { // none, and long past
				deadline++
			}
			add(field, value, deadline)
		}
	case typeHashTimed:
		earliest := in.int64()
		for range in.times {
			deadline := int64(in.length())
			if deadline != 0 {
				deadline += earliest - 1
			}
			add(in.text(), in.text(), deadline)
		}
	default:
		in.int64() // a hint at the earliest deadline
		triples := in.items(v.Items, code)
		for v.Items = triples[:0]; len(triples) > 0 && in.inGroupsOf(3, triples); triples = triples[3:] {
			add(triples[0], triples[1], in.integer(triples[2]))
		}
	}
}

// integer reads an entry of a listpack that must be one.
func (in *input) integer(entry string) int64 {
	n, ok := number.ParseInt(entry)
	if !ok {
		in.corrupt("a listpack has text where a number belongs")
	}
	return n
}

// moduleData passes over what a module wrote, in which every item says what it is, and returns the name of its type.
func (in *input) moduleData() string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	var name [9]byte
	id := in.length()
	for i := range name {
		name[i] = letters[id>>(58-6*i)&63]
	}
	const end, signedInt, unsignedInt, float, double, text = 0, 1, 2, 3, 4, 5
	for {
		switch in.length() {
		case end: // which is also what a failed read gives
			return string(name[:])
		case signedInt, unsignedInt:
			in.length()
		case float:
			in.take(4)
		case double:
			in.take(8)
		case text:
			in.blob()
		default:
			in.corrupt("a module's data is malformed")
		}
	}
}

// array passes over one: a count, a cursor if a flag says so, then an index, a tag and a value for each element.
func (in *input) array() {
	const text, integer, double, shortText = 0, 1, 2, 3
	n := in.length()
	if in.length() != 0 {
		in.length()
	}
	for ; n > 0 && in.err == nil; n-- {
		in.length()
		switch in.length() {
		case text, shortText:
			in.text()
		case integer, double:
			in.take(8)
		default:
			in.corrupt("an array is malformed")
		}
	}
}

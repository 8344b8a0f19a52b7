package resp

import (
	"bufio"
	"errors"
	"io"
	"strconv"
	"strings"
)

// A Kind is the type of a reply, as its first byte gives it.
type Kind byte

// The kinds of RESP2, then those that RESP3 adds.
const (
	Status Kind = '+'
	Error  Kind = '-'
	Int    Kind = ':'
	Bulk   Kind = '$'
	Array  Kind = '*'

	Null      Kind = '_'
	Bool      Kind = '#'
	Double    Kind = ','
	BigNumber Kind = '('
	Verbatim  Kind = '='
	Map       Kind = '%'
	Set       Kind = '~'
	Push      Kind = '>'
)

// A Value is one reply, with every distinction that its bytes make.
type Value struct {
	Kind  Kind
	Nil   bool    // Null, and the absent Bulk and Array of RESP2
	Int   int64   // Int; 1 or 0 for Bool
	Str   string  // Status, Error, Bulk; the text of a Double or BigNumber; Verbatim with its "txt:"
	Elems []Value // Array, Set, Push; a Map's keys and values in turn
}

// String writes v on one line, differently for any two values that differ:
//
//	+OK  -ERR no  :1  "bulk"  $nil  *nil  _  #t  ,1.5  (12  ="txt:text"  [:1 :2]  %["key" :1]  ~["a"]  >["message"]
func (v Value) String() string { return string(v.appendText(nil)) }

func (v Value) appendText(b []byte) []byte {
	if v.Nil || v.Kind != Bulk && v.Kind != Array {
		b = append(b, byte(v.Kind))
	}
	switch {
	case v.Kind == Null:
		return b
	case v.Nil:
		return append(b, "nil"...)
	}
	switch v.Kind {
	case Int:
		return strconv.AppendInt(b, v.Int, 10)
	case Bool:
		return append(b, "ft"[v.Int&1])
	case Bulk, Verbatim:
		return AppendQuoted(b, v.Str)
	case Array, Map, Set, Push:
		b = append(b, '[')
		for i, e := range v.Elems {
			if i > 0 {
				b = append(b, ' ')
			}
			b = e.appendText(b)
		}
		return append(b, ']')
	}
	return append(b, v.Str...)
}

// maxDepth bounds the nesting of a reply, and with it the stack of whoever walks one.
const maxDepth = 512

// A Reader reads replies. A claimed length allocates nothing until its bytes arrive.
type Reader struct{ in *bufio.Reader }

// NewReader returns a Reader of r. Pass a *bufio.Reader to go on reading from it directly between replies.
func NewReader(r io.Reader) *Reader { return &Reader{bufio.NewReader(r)} }

// Read returns the next reply. An error reply is a Value, not an error. The error is io.EOF only between replies.
func (r *Reader) Read() (Value, error) {
	if _, err := r.in.Peek(1); err != nil {
		return Value{}, err
	}
	v, err := r.value(0)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return v, err
}

func (r *Reader) value(depth int) (Value, error) {
	line, err := r.in.ReadString('\n')
	if err != nil {
		return Value{}, err
	}
	line, ok := strings.CutSuffix(line, "\r\n")
	if !ok || line == "" {
		return Value{}, ProtocolError("malformed line in reply")
	}
	kind, text := Kind(line[0]), line[1:]
	switch kind {
	case Status, Error, Double, BigNumber:
		return Value{Kind: kind, Str: text}, nil
	case Null:
		return Value{Kind: kind, Nil: true}, nil
	case Bool:
		if text != "f" && text != "t" {
			return Value{}, ProtocolError("invalid boolean in reply")
		}
		return Value{Kind: kind, Int: int64(strings.Index("ft", text))}, nil
	case Int, Bulk, Verbatim, Array, Map, Set, Push:
	default:
		return Value{}, ProtocolError("unknown reply type " + strconv.Quote(line[:1]))
	}

	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		return Value{}, ProtocolError("invalid number in reply")
	case kind == Int:
		return Value{Kind: kind, Int: n}, nil
	case n == -1 && (kind == Bulk || kind == Array):
		return Value{Kind: kind, Nil: true}, nil
	case n < 0 || n > maxRequest:
		return Value{}, ProtocolError("invalid length in reply")
	case kind == Bulk || kind == Verbatim:
		s, err := r.blob(int(n))
		return Value{Kind: kind, Str: s}, err
	case depth == maxDepth:
		return Value{}, ProtocolError("reply is nested too deeply")
	case kind == Map:
		n *= 2
	}
	v := Value{Kind: kind}
	for range n {
		elem, err := r.value(depth + 1)
		if err != nil {
			return Value{}, err
		}
		v.Elems = append(v.Elems, elem)
	}
	return v, nil
}

// blob reads n bytes and the CRLF after them.
func (r *Reader) blob(n int) (string, error) {
	var b strings.Builder
	for b.Len() < n+2 {
		chunk, err := r.in.Peek(min(n+2-b.Len(), r.in.Size()))
		if err != nil {
			return "", err
		}
		b.Write(chunk)
		_, _ = r.in.Discard(len(chunk)) // the bytes are buffered, so this cannot fail
	}
	s, ok := strings.CutSuffix(b.String(), "\r\n")
	if !ok {
		return "", ProtocolError("bulk reply is longer than it claims")
	}
	return s, nil
}

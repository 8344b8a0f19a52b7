// Package resp reads and writes the Redis serialization protocol, versions 2 and 3.
//
// A server takes requests apart with a [Parser] and builds replies with a [Writer]; neither allocates once its buffer
// has grown. A client, a script or a test reads replies as [Value]s with a [Reader].
//
// A request is an array of bulk strings, or one line as typed into a terminal:
//
//	*2\r\n$3\r\nGET\r\n$5\r\nhello\r\n
//	GET "hello"\r\n
package resp

import (
	"bytes"
	"io"
	"math"
	"unsafe"
)

// A ProtocolError is input that cannot be parsed. Nothing after it can be trusted, so the connection must be closed.
type ProtocolError string

// Error returns the text that Redis replies with.
func (e ProtocolError) Error() string { return "ERR Protocol error: " + string(e) }

const (
	maxLine    = 64 << 10 // an inline request or a length line
	maxRequest = 1 << 30  // all of one request, so that an offset fits 32 bits

	// The buffer starts small, doubles up to readAhead while reads fill it, and grows past that only for a request
	// whose bytes have arrived.
	firstBuffer = 2 << 10
	readAhead   = 128 << 10
	keptArgs    = 4 << 10

	// What a client may send before it has authenticated. The figures are Redis's.
	guestArgs = 10
	guestBulk = 16 << 10
)

// MaxBulk is the default limit on the size of one argument.
const MaxBulk = 512 << 20

// A Parser splits a byte stream into requests. The zero value is ready to use.
type Parser struct {
	MaxBulk int64 // the size of the largest argument; 0 means the constant of that name
	Guest   bool  // apply the much lower limits for a client that has yet to authenticate

	buf      []byte
	start    int      // where the current request begins in buf
	parsed   int      // how many of its bytes are understood
	missing  int      // how many of its arguments are still to come
	spans    []span   // the arguments so far
	args     []string // of all the requests last returned
	requests [][]string
	crowded  bool // the last read filled the buffer
}

// A span is the place of an argument, counted from the start of its request, which Fill may move.
type span struct{ from, to int32 }

// Buffered returns the number of bytes that were read and are not part of a request already returned.
func (p *Parser) Buffered() int { return len(p.buf) - p.start }

// Full reports whether the last read filled the buffer, so that more may be waiting.
func (p *Parser) Full() bool { return p.crowded }

// Cap returns the size of the buffer.
func (p *Parser) Cap() int { return cap(p.buf) }

// Fill calls r.Read once and returns the number of bytes read. It overwrites the arguments that Next has returned.
func (p *Parser) Fill(r io.Reader) (int, error) {
	rest := p.buf[p.start:]
	if len(rest) >= maxRequest {
		return 0, ProtocolError("too big request")
	}
	size := max(cap(p.buf), firstBuffer)
	switch {
	case len(rest) == size, p.crowded && size < readAhead:
		size = min(2*size, maxRequest)
	case len(rest) < readAhead && size > 8*readAhead:
		size = readAhead
	}
	if size != cap(p.buf) {
		p.buf = append(make([]byte, 0, size), rest...)
	} else if p.start > 0 {
		p.buf = append(p.buf[:0], rest...)
	}
	p.start = 0

	n, err := r.Read(p.buf[len(p.buf):size])
	p.buf = p.buf[:len(p.buf)+n]
	p.crowded = len(p.buf) == size
	if n > 0 {
		return n, nil // a reader reports its error again
	}
	return 0, err
}

// Next returns the next requests, at most limit of them, or none if Fill must be called first. Each has at least one
// argument. The slices are valid until the next call to Next. The strings are views of the buffer, valid until the next
// call to Fill.
func (p *Parser) Next(limit int) ([][]string, error) {
	if cap(p.args) > keptArgs {
		p.args, p.requests = nil, nil
	}
	if cap(p.spans) > keptArgs && p.missing == 0 {
		p.spans = nil
	}
	clear(p.args) // or they could keep an old buffer alive
	p.args, p.requests = p.args[:0], p.requests[:0]
	for len(p.requests) < limit {
		args, err := p.request()
		if args == nil {
			if len(p.requests) == 0 {
				return nil, err
			}
			break // the next call meets the same error
		}
		p.requests = append(p.requests, args)
	}
	return p.requests, nil
}

// request returns one request, or nil.
func (p *Parser) request() ([]string, error) {
	for p.missing == 0 {
		b := p.buf[p.start:]
		if len(b) == 0 {
			return nil, nil
		}
		if b[0] != '*' {
			args, n, err := inline(b)
			p.start += n
			if len(args) > 0 || n == 0 || err != nil {
				return args, err
			}
			continue
		}
		count, n := length(b)
		switch {
		case n == 0 && len(b) > maxLine:
			return nil, ProtocolError("too big mbulk count string")
		case n == 0:
			return nil, nil
		case count == malformed || count > math.MaxInt32:
			return nil, ProtocolError("invalid multibulk length")
		case count > guestArgs && p.Guest:
			return nil, ProtocolError("unauthenticated multibulk length")
		case count <= 0:
			p.start += n
		default:
			p.parsed, p.missing, p.spans = n, int(count), p.spans[:0]
		}
	}
	return p.arguments()
}

// arguments carries on with the bulk strings of the current request.
func (p *Parser) arguments() ([]string, error) {
	request := p.buf[p.start:]
	limit := p.MaxBulk
	if limit == 0 {
		limit = MaxBulk
	}
	for ; p.missing > 0; p.missing-- {
		b := request[p.parsed:]
		size, n := length(b)
		switch {
		case n == 0 && len(b) > maxLine:
			return nil, ProtocolError("too big bulk count string")
		case n == 0:
			return nil, nil
		case b[0] != '$':
			return nil, ProtocolError("expected '$', got '" + string(b[:1]) + "'")
		case size < 0 || size > limit:
			return nil, ProtocolError("invalid bulk length")
		case size > guestBulk && p.Guest:
			return nil, ProtocolError("unauthenticated bulk length")
		case size > int64(len(b)-n-2):
			return nil, nil
		}
		from := p.parsed + n
		to := from + int(size)
		p.spans = append(p.spans, span{int32(from), int32(to)})
		p.parsed = to + 2 // like Redis, skip the CRLF without looking at it
	}

	// The views are sound because only Fill writes to the buffer, and Next documents that it ends them.
	text := unsafe.String(unsafe.SliceData(request), p.parsed)
	first := len(p.args)
	for _, s := range p.spans {
		p.args = append(p.args, text[s.from:s.to])
	}
	p.start += p.parsed
	return p.args[first:len(p.args):len(p.args)], nil
}

// malformed is the value of a length line that holds no number.
const malformed = math.MinInt64

// length reads a line such as "$12\r\n". It returns the number and the size of the line, or 0 if it is not all there.
func length(b []byte) (value int64, n int) {
	if len(b) >= 5 && b[1]-'1' < 9 {
		if b[2] == '\r' && b[0] != '\r' {
			return int64(b[1] - '0'), 4
		}
		if b[3] == '\r' && b[2]-'0' < 10 && b[0] != '\r' {
			return int64(b[1]-'0')*10 + int64(b[2]-'0'), 5
		}
	}
	end := bytes.IndexByte(b[:min(len(b), maxLine)], '\r')
	if end < 0 || end+2 > len(b) {
		return 0, 0
	}
	digits, negative := bytes.CutPrefix(b[min(1, end):end], []byte("-"))
	if len(digits) == 0 || len(digits) > 18 || digits[0] == '0' && (negative || len(digits) > 1) {
		return malformed, end + 2
	}
	for _, c := range digits {
		if c-'0' > 9 {
			return malformed, end + 2
		}
		value = value*10 + int64(c-'0')
	}
	if negative {
		value = -value
	}
	return value, end + 2
}

// inline reads a request that is a line of text. It returns the size of the line, or 0 if it is not all there.
func inline(b []byte) (args []string, n int, err error) {
	end := bytes.IndexByte(b[:min(len(b), maxLine)], '\n')
	if end < 0 {
		if len(b) > maxLine {
			return nil, 0, ProtocolError("too big inline request")
		}
		return nil, 0, nil
	}
	if args, err = Split(string(b[:end])); err != nil {
		return nil, 0, ProtocolError("unbalanced quotes in request")
	}
	return args, end + 1, nil
}

// A Keyword is room to put one word in upper case, for a switch or a map lookup that allocates nothing.
type Keyword [32]byte

// Upper returns word with its ASCII letters in upper case, valid until the next call. A word too long to be a keyword
// is returned as it is.
func (k *Keyword) Upper(word string) string {
	if len(word) > len(k) {
		return word
	}
	for i, c := range []byte(word) {
		if c-'a' < 26 {
			c -= 'a' - 'A'
		}
		k[i] = c
	}
	return unsafe.String(&k[0], len(word)) // only Upper writes to k
}

package packed

import "encoding/binary"

// Find looks for s among the entries 0, stride, 2*stride and so on, and returns
// the place and index of the first match, or the end and -1.
func (l *List) Find(s string, stride int) (Pos, int) { return l.FindFrom(0, s, stride) }

// FindFrom is Find among the entries after p, which it numbers from 0.
func (l *List) FindFrom(p Pos, s string, stride int) (Pos, int) {
	b, at, code := l.buf[l.head:], p.offset(), p.left()
	cost := Cost(len(s))
	for i, due := 0, 0; at < len(b)-1; i++ {
		code ^= b[at]
		size, start := int(code), at+1
		if code == longCode {
			size, start = longLen(b[start:]), start+lenSize
		}
		if i == due {
			if due += stride; size == len(s) {
				if entry := b[start:][:len(s)]; endsAgree(entry, s) && string(entry) == s {
					return makePos(at, code^b[at]), i
				}
				at += cost // which is known, so the next step does not wait for this one's loads
				continue
			}
		}
		at += Cost(size)
	}
	return l.End(), -1
}

// endsAgree tells most strings of one length apart without a call. They often share a prefix or a suffix, but seldom both.
func endsAgree(b []byte, s string) bool {
	const word = 8
	n := len(s)
	if n < word {
		return n == 0 || b[n-1] == s[n-1]
	}
	return binary.LittleEndian.Uint64(b[n-word:]) == binary.LittleEndian.Uint64([]byte(s[n-word:])) &&
		binary.LittleEndian.Uint64(b) == binary.LittleEndian.Uint64([]byte(s))
}

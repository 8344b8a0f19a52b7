package rdb

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unsafe"

	"github.com/ember/ember/internal/errs"
)

// A Role says what a record is.
type Role uint8

// The roles.
const (
	// Key is a key with its value.
	Key Role = iota
	// Aux is a fact about the file, with a Name and a Text.
	Aux
	// Library is a library of functions, with a Name and its source as Text.
	Library
	// ModuleData belongs to a module and to no key, as the definition of a search index does. Text describes it.
	ModuleData
)

// A Record is a part of a file. It and its strings are valid until the next is read.
type Record struct {
	Role Role
	// Name is the key, or that of the fact or the library.
	Name string
	DB   int
	// Deadline is when the key expires, in Unix milliseconds, or 0 for never.
	Deadline int64
	Value
}

// A Reader reads a file. It passes over sizes, slots, and how recently and often keys were used.
type Reader struct {
	in      input
	version Version
	record  Record
}

// NewReader reads the start of a file. It takes no more from r than the file, and waits for no more.
func NewReader(r *bufio.Reader) (*Reader, error) {
	rd := &Reader{in: input{from: r}}
	magic := string(rd.in.take(9))
	if rd.in.err != nil {
		return nil, rd.in.err
	}
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimPrefix(magic, "REDIS"), "VALKEY"), 10, 14)
	switch rd.version = Version(n); {
	case err != nil || n == 0:
		return nil, fmt.Errorf("%w: not an RDB file: it has %q at offset 0", errs.Corrupt, magic)
	case !rd.version.known() || magic != rd.version.magic():
		return nil, fmt.Errorf("%w: the file is %s, and the newest known are %s and %s", errs.NewerFormat, magic, Redis88.magic(), Valkey9.magic())
	}
	return rd, nil
}

// Offset returns how many bytes have been read.
func (r *Reader) Offset() int64 { return r.in.offset() }

// Next returns the next record, or io.EOF once the file has ended and its checksum is right.
// Other errors name the offset, and match errs.Corrupt, errors.ErrUnsupported or the source's own.
func (r *Reader) Next() (*Record, error) {
	in, rec := &r.in, &r.record
	in.forget()
	rec.Deadline = 0
	for in.err == nil {
		switch code := in.byte(); code {
		case opEnd:
			return nil, r.finish()
		case opAux:
			rec.Role, rec.Name, rec.Text = Aux, in.text(), in.text()
			return rec, in.err
		case opLibrary:
			rec.Role = Library
			rec.Name, rec.Text = in.library()
			return rec, in.err
		case opModuleData:
			rec.Role, rec.Name, rec.Text = ModuleData, "", "data of the module type "+in.moduleData()
			return rec, in.err
		case opKeyExtra, opEarlyFunction:
			in.unknownType(code)
		case opSlotInfo, opIdle, opFrequency, opSizes, opDeadline, opDeadlineSecs, opSelect:
			r.preface(code)
		default:
			if rec.Role, rec.Name = Key, in.text(); in.err != nil {
				break
			}
			if in.value(&rec.Value, code, r.version); in.err != nil {
				return nil, fmt.Errorf("%w, in key %.200q", in.err, rec.Name)
			}
			return rec, nil
		}
	}
	return nil, in.err
}

// preface reads what is said about the keys that follow.
func (r *Reader) preface(code byte) {
	switch in := &r.in; code {
	case opSlotInfo:
		_, _, _ = in.length(), in.length(), in.length()
	case opSizes:
		_, _ = in.length(), in.length()
	case opIdle:
		in.length()
	case opFrequency:
		in.byte()
	case opDeadline:
		r.record.Deadline = max(in.int64(), 1)
	case opDeadlineSecs:
		r.record.Deadline = max(signed(in.take(4))*1000, 1)
	case opSelect:
		db := in.length()
		if db >= 1<<31 {
			in.corrupt("there is no database %d", db)
		}
		r.record.DB = int(db)
	}
}

func (r *Reader) finish() error {
	in := &r.in
	in.release()
	if sum := in.sum; r.version >= firstSummed {
		if stored := uint64(in.int64()); stored != 0 && stored != sum {
			in.corrupt("the checksum is wrong for the RDB data that ends")
		}
		in.release()
	}
	if in.err != nil {
		return in.err
	}
	return io.EOF
}

// library reads the source of one, whose first line is like "#!lua name=mine".
func (in *input) library() (name, source string) {
	source = in.text()
	first, _, _ := strings.Cut(source, "\n")
	for word := range strings.FieldsSeq(first) {
		if key, value, _ := strings.Cut(word, "="); strings.EqualFold(strings.Trim(key, `"'`), "name") {
			name = strings.Trim(value, `"'`)
		}
	}
	if name == "" || !strings.HasPrefix(first, "#!") {
		in.corrupt("a library of functions has no name")
	}
	return name, source
}

// ErrFooter means that a payload has a wrong checksum or an unknown version.
var ErrFooter = errs.Case(errs.Corrupt, "the payload's version or checksum is wrong", "ERR DUMP payload version or checksum are wrong")

const footerBytes = 10

// open checks a payload's footer, and makes a zero input one for the rest.
func (in *input) open(payload string) (Version, error) {
	if len(payload) < footerBytes {
		return 0, ErrFooter
	}
	data := unsafe.Slice(unsafe.StringData(payload), len(payload)) // which is only read
	body, footer := data[:len(data)-footerBytes], data[len(data)-footerBytes:]
	version, stored := Version(binary.LittleEndian.Uint16(footer)), binary.LittleEndian.Uint64(footer[2:])
	if !version.known() || stored != 0 && stored != checksum(0, data[:len(data)-8]) {
		return 0, ErrFooter
	}
	in.window = body
	return version, nil
}

// ReadValue decodes a payload of DUMP into v, whose strings may be parts of it.
// As Redis does, it ignores what lies between the value and the footer.
func ReadValue(v *Value, payload string) error {
	var in input
	version, err := in.open(payload)
	if err != nil {
		return err
	}
	in.value(v, in.byte(), version)
	return in.err
}

// ReadLibraries decodes a payload of FUNCTION DUMP into the sources of its libraries.
func ReadLibraries(payload string) (sources []string, err error) {
	var in input
	if _, err := in.open(payload); err != nil {
		return nil, err
	}
	for in.err == nil && in.offset() < int64(len(payload)-footerBytes) {
		if in.byte() != opLibrary {
			return nil, fmt.Errorf("%w: the payload holds more than libraries", errors.ErrUnsupported)
		}
		sources = append(sources, strings.Clone(in.text()))
	}
	return sources, in.err
}

// Package rdb reads and writes the snapshot files of Redis and Valkey, and the
// payloads of DUMP and FUNCTION DUMP, which are made of the same parts.
//
//	file      magic | record ... | FF | checksum
//	magic     "REDIS" and four digits, or "VALKEY" and three
//	record    an opcode and its arguments, or: type | key | value
//	payload   type | value | version (2 bytes) | checksum
//
// A deadline is an opcode that precedes its key. The checksum is CRC-64/Jones
// of all that comes before it, or 0 if the writer did not compute one. Numbers
// of a fixed width are little-endian, except in a length or a stream ID.
//
//	length    00xxxxxx | 01xxxxxx xxxxxxxx | 80 and 4 bytes | 81 and 8 bytes
//	string    length and bytes | C0, C1, C2 and an integer of 1, 2, 4 bytes |
//	          C3, two lengths and LZF
//
// Both directions go key by key, so the memory needed is that of the largest
// value. No allocation is sized by a number that the input merely claims.
package rdb

import (
	"bytes"
	"fmt"
)

// A Version is a revision of the format. Redis and Valkey share those up to 11, and refuse each other's since.
type Version uint16

// The versions that are written.
const (
	// Portable is that of Redis 7.0, and the newest that every later Redis and Valkey loads.
	Portable Version = 10
	// Redis72 adds the time at which a stream's consumer last got an entry.
	Redis72 Version = 11
	// Redis74 adds deadlines on the fields of a hash.
	Redis74 Version = 12
	// Redis88 adds a stream's idempotency tokens and released entries.
	Redis88 Version = 14
	// Valkey9 holds what Redis74 does, in Valkey's way.
	Valkey9 Version = 80
)

// HoldsActiveTimes reports whether v can say when a consumer last got an entry.
func (v Version) HoldsActiveTimes() bool { return v >= Redis72 }

// HoldsFieldDeadlines reports whether v can give the fields of a hash deadlines.
func (v Version) HoldsFieldDeadlines() bool { return v >= Redis74 }

// HoldsWholeStreams reports whether v can hold idempotency tokens and released entries.
func (v Version) HoldsWholeStreams() bool { return v == Redis88 }

func (v Version) known() bool { return v <= Redis88 || v == Valkey9 }

func (v Version) magic() string {
	if v == Valkey9 {
		return fmt.Sprintf("VALKEY%03d", v)
	}
	return fmt.Sprintf("REDIS%04d", v)
}

// IsFile reports whether data starts as a file does.
func IsFile(data []byte) bool {
	return bytes.HasPrefix(data, []byte("REDIS0")) || bytes.HasPrefix(data, []byte("VALKEY0"))
}

// firstSummed is the version from which a file ends with a checksum.
const firstSummed Version = 5

// Opcodes.
const (
	opKeyExtra      = 0xf3 // a module's note on a key in Redis, a slot being imported in Valkey
	opSlotInfo      = 0xf4
	opLibrary       = 0xf5
	opEarlyFunction = 0xf6
	opModuleData    = 0xf7
	opIdle          = 0xf8
	opFrequency     = 0xf9
	opAux           = 0xfa
	opSizes         = 0xfb
	opDeadline      = 0xfc
	opDeadlineSecs  = 0xfd
	opSelect        = 0xfe
	opEnd           = 0xff
)

// Types of value.
const (
	typeString         = 0
	typeList           = 1
	typeSet            = 2
	typeZSetText       = 3
	typeHash           = 4
	typeZSet           = 5
	typeModule         = 7
	typeListZiplist    = 10
	typeSetIntset      = 11
	typeZSetZiplist    = 12
	typeHashZiplist    = 13
	typeListZiplists   = 14
	typeStream1        = 15
	typeHashListpack   = 16
	typeZSetListpack   = 17
	typeListListpacks  = 18
	typeStream2        = 19 // adds the history, and how much each group has read
	typeSetListpack    = 20
	typeStream3        = 21 // adds active times
	typeHashTimedValue = 22 // Valkey's; no release of Redis writes this number
	typeHashTimed      = 24
	typeHashTimedPack  = 25
	typeStream4        = 26 // adds tokens
	typeStream5        = 27 // adds released entries
	typeArray          = 28
)

// The first bytes of lengths and strings.
const (
	length14   = 0x40
	length32   = 0x80
	length64   = 0x81
	stringInt8 = 0xc0
	stringLZF  = 0xc3
)

// maxString is Redis's limit on a key, a value or an element.
const maxString = 512 << 20

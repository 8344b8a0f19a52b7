// Package effect is the one encoding of changes to the data. A log record, a
// commit in a feed and a piece of a snapshot are each a payload of effects.
//
// An effect says what happened, not what was asked: the member that SPOP chose,
// a deadline and never a TTL. So replaying one needs no clock and no dice.
//
// An effect is a one-byte [Code] and the arguments that its signature lists:
//
//	i   an integer, as a zig-zag varint
//	f   a float64, as 8 little-endian bytes
//	s   a string, as a varint length and its bytes
//
// Two codes set the place that later effects apply to. A payload starts in
// database 0 with no key, so that it stands on its own:
//
//	01 02        Select database 1
//	02 01 6b     Key "k"
//	10 01 76 ... SetString "v" ...
//
// Codes and signatures are stored on disk. They may be added, and never changed.
package effect

// A Code is a kind of effect. Its high four bits are its Family.
type Code uint8

// A Family is the set of codes that apply to one type of value.
type Family uint8

// The families.
const (
	Keyspace Family = iota
	Strings
	Lists
	Sets
	Hashes
	SortedSets
	Streams
	Libraries
)

// Family returns the family of c.
func (c Code) Family() Family { return Family(c >> 4) }

// Effects on keys of any type, and on databases.
const (
	selectDB  Code = 0x01
	selectKey Code = 0x02
	// Event is the key event that the effects before it amount to: an event.Op.
	Event Code = 0x03
	// Delete removes the key.
	Delete Code = 0x04
	// Deadline sets when the key expires, in Unix milliseconds, or 0 for never.
	Deadline Code = 0x05
	// MoveTo gives the key's value and deadline to a key in a database, and removes the key.
	MoveTo Code = 0x06
	// CopyTo is MoveTo that keeps the key.
	CopyTo Code = 0x07
	// Flush empties the database.
	Flush Code = 0x08
	// Swap exchanges the database with another.
	Swap Code = 0x09
	// Reserve says how many keys the shard of the key is about to get in this database.
	Reserve Code = 0x0a
)

// Effects on strings.
const (
	// SetString replaces the key with a value, its form and a deadline.
	SetString Code = 0x10
	// StringWrite copies bytes to an offset, padding the string with zeros or creating it.
	StringWrite Code = 0x11
	// StringGrow pads the string with zeros to a greater length, or creates it.
	StringGrow Code = 0x12
	// StringBit makes the bit at an offset 0 or 1, padding the string with zeros or creating it.
	StringBit Code = 0x13
	// SketchNew creates an empty HyperLogLog.
	SketchNew Code = 0x14
	// SketchAdd takes an element into a HyperLogLog that may stay sparse up to so many bytes.
	SketchAdd Code = 0x15
	// SketchCount caches the count of a HyperLogLog.
	SketchCount Code = 0x16
)

// Effects on lists.
const (
	// ListPushFront adds an element at the start.
	ListPushFront Code = 0x20
	// ListPushBack adds an element at the end.
	ListPushBack Code = 0x21
	// ListDrop removes, at an end (0 for the start, 1 for the other), a number of elements.
	ListDrop Code = 0x22
	// ListRotate moves the element at one end to another.
	ListRotate Code = 0x23
	// ListSet overwrites the element at an index.
	ListSet Code = 0x24
	// ListInsert finds the first element that equals a pivot, and on its side towards an end adds another.
	ListInsert Code = 0x25
	// ListRemove removes the elements that equal a string, starting at an end, up to a number.
	ListRemove Code = 0x26
)

// Effects on sets.
const (
	// SetAdd adds a member.
	SetAdd Code = 0x30
	// SetRemove removes a member.
	SetRemove Code = 0x31
	// SetReserve says what form a new set has (0 intset, 1 listpack, 2 hashtable),
	// how many members it is about to get, and their average bytes.
	SetReserve Code = 0x32
)

// Effects on hashes.
const (
	// HashSet gives a field a value, and no deadline.
	HashSet Code = 0x40
	// HashUpdate gives a field a value, and keeps its deadline.
	HashUpdate Code = 0x41
	// HashDelete removes a field.
	HashDelete Code = 0x42
	// HashDeadline sets when a field expires, in Unix milliseconds, or 0 for never.
	HashDeadline Code = 0x43
	// HashReserve says how many fields a new hash is about to get, and about how many bytes they total with their values.
	HashReserve Code = 0x44
)

// Effects on sorted sets.
const (
	// ZSetPut gives a member a score. It never changes the set's form.
	ZSetPut Code = 0x50
	// ZSetRemove removes a member.
	ZSetRemove Code = 0x51
	// ZSetRemoveRange removes the ranks from one up to, but not including, another.
	ZSetRemoveRange Code = 0x52
	// ZSetExpand makes a small set large, with room for so many members of about a length.
	ZSetExpand Code = 0x53
)

// Effects on streams. An ID is two integers, a flag is 0 or 1, and an absent key is an empty stream.
const (
	// StreamCreate changes nothing, so it only creates the stream.
	StreamCreate Code = 0x60
	// StreamField is a name and a value of the entry that the next StreamAppend adds.
	StreamField Code = 0x61
	// StreamAppend adds an entry under an ID, with a flag for whether it opens a block.
	StreamAppend Code = 0x62
	// StreamDelete removes the entry with an ID, with a flag for whether the history notes that.
	StreamDelete Code = 0x63
	// StreamTrim removes the oldest entries, down to a length.
	StreamTrim Code = 0x64
	// StreamHistory sets the last ID, the greatest deleted ID, and the number of entries ever added.
	StreamHistory Code = 0x65
	// GroupCreate adds a group, with its last ID and its count of entries read, or -1.
	GroupCreate Code = 0x66
	// GroupDestroy removes a group.
	GroupDestroy Code = 0x67
	// GroupPosition sets what GroupCreate does for a group that exists.
	GroupPosition Code = 0x68
	// ConsumerSet gives a group's consumer its seen and active times, with a flag for whether it is new.
	ConsumerSet Code = 0x69
	// ConsumerDelete removes a group's consumer and its pending entries.
	ConsumerDelete Code = 0x6a
	// PendingSet is a group, a consumer, an ID, a time, a count of deliveries, and a flag for an entry with no consumer.
	PendingSet Code = 0x6b
	// PendingDelete takes an ID off a group's pending list.
	PendingDelete Code = 0x6c
	// TokenAdd records a producer, its message and an ID, with a flag for whether that entry exists.
	TokenAdd Code = 0x6d
	// TokenExpiry forgets the tokens that are due at a time.
	TokenExpiry Code = 0x6e
	// TokenState sets how many seconds tokens are kept and how many to a producer, then the totals
	// added and repeated, with a flag for whether the first two are new, which forgets every token.
	TokenState Code = 0x6f
)

// Effects on the libraries of functions, which belong to no key or database.
const (
	// LibrarySet gives a library's name a source text.
	LibrarySet Code = 0x70
	// LibraryDelete removes the library with a name.
	LibraryDelete Code = 0x71
	// LibraryFlush removes every library.
	LibraryFlush Code = 0x72
)

// signatures lists each code's arguments after a colon. A code with no entry does not exist.
var signatures = [256]string{
	selectDB:  ":i",
	selectKey: ":s",
	Event:     ":i",
	Delete:    ":",
	Deadline:  ":i",
	MoveTo:    ":si",
	CopyTo:    ":si",
	Flush:     ":",
	Swap:      ":i",
	Reserve:   ":i",

	// Strings.
	SetString:   ":sii",
	StringWrite: ":is",
	StringGrow:  ":i",
	StringBit:   ":ii",
	SketchNew:   ":",
	SketchAdd:   ":si",
	SketchCount: ":i",

	// Lists.
	ListPushFront: ":s",
	ListPushBack:  ":s",
	ListDrop:      ":ii",
	ListRotate:    ":ii",
	ListSet:       ":is",
	ListInsert:    ":sis",
	ListRemove:    ":sii",

	// Sets.
	SetAdd:     ":s",
	SetRemove:  ":s",
	SetReserve: ":iii",

	// Hashes.
	HashSet:      ":ss",
	HashUpdate:   ":ss",
	HashDelete:   ":s",
	HashDeadline: ":si",
	HashReserve:  ":ii",

	// Sorted sets.
	ZSetPut:         ":sf",
	ZSetRemove:      ":s",
	ZSetRemoveRange: ":ii",
	ZSetExpand:      ":ii",

	// Streams.
	StreamCreate:   ":",
	StreamField:    ":ss",
	StreamAppend:   ":iii",
	StreamDelete:   ":iii",
	StreamTrim:     ":i",
	StreamHistory:  ":iiiii",
	GroupCreate:    ":siii",
	GroupDestroy:   ":s",
	GroupPosition:  ":siii",
	ConsumerSet:    ":ssiii",
	ConsumerDelete: ":ss",
	PendingSet:     ":ssiiiii",
	PendingDelete:  ":sii",
	TokenAdd:       ":ssiii",
	TokenExpiry:    ":i",
	TokenState:     ":iiiii",

	// Libraries.
	LibrarySet:    ":ss",
	LibraryDelete: ":s",
	LibraryFlush:  ":",
}

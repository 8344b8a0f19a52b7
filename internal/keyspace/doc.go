// Package keyspace maps keys to entries. It knows nothing of commands or locks.
//
// One seeded hash places a key, and each level reads its own bits:
//
//	63      58 57                        32 31          7 6     0
//	+---------+----------------------------+-------------+-------+
//	|  shard  | position: segment, group   |   unused    |  tag  |
//	+---------+----------------------------+-------------+-------+
//
// A [Shard] has a [Table] for each database. A table is a directory of
// segments, each covering a power-of-two range of positions. A segment grows
// to 8 KB and then splits in two, so no write rehashes more than 800 keys.
// Inside a segment, a key's home is the group at the same fraction of the
// range. A group is one cache line: seven pointers, their tags, and a count of
// the keys that overflowed past it, which ends a probe without tombstones.
//
// Unlike most tables this one keeps keys in hash order throughout, so a scan's
// cursor is just the next position, and stays true across every resize.
//
// # Readers without a lock
//
// [Shard.Get] may run beside a writer. It follows only atomic pointers, to
// entries whose keys never change, so it is memory-safe; but it can miss a key
// that is being moved, and its caller must detect a concurrent write.
// Everything else needs many readers or one writer.
//
// # Copy-on-write
//
// Tables, segments and entries carry the generation that made them.
// [Shard.Fork] moves both sides to the next generation, so that neither owns
// anything, and a writer copies whatever it does not own. The two sides may use
// the same number, since neither can reach what the other makes.
//
// # Deadlines
//
// Each group, segment and table keeps a lower bound on the deadlines beneath
// it. A write lowers three numbers, and [Shard.Due] descends only where a bound
// has passed. Unlike an ordered index of keys, that costs two bytes a key and
// forks with the segments.
package keyspace

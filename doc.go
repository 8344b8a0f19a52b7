// Package ember is Redis's data model as an embeddable library: strings,
// bitmaps, lists, sets, sorted sets, hashes, HyperLogLog, streams and geo
// indexes, in memory, with a log and snapshots on disk and replicas in process.
//
//	store, err := ember.Open("data") // or ember.New(), in memory only
//	if err != nil { ... }
//	defer store.Close()
//
//	store.ZAdd("scores", ember.Z{Member: "ada", Score: 120})
//	top, err := store.ZRange("scores", ember.ByRank(0, 9).Rev())
//
// # Commands
//
// Methods carry the names of Redis's commands, and do what Redis 8.8 does. They
// are declared on [Commands], which [Store], [Database], [Tx] and [Replica]
// embed. Keys and values are strings of any bytes, and results stay valid for ever.
//
// An absent scalar is [ErrNotFound], an absent collection is empty, and an unmet
// condition is false. A command that returns an error has changed nothing,
// unless the error is [ErrLogFailed]. Test errors with errors.Is.
//
// Every command is atomic and safe for concurrent use. [Database.Update] makes
// several into one, and undoes them on an error.
//
// # Caveats
//
// Inside Update, UpdateKeys or View, use only the [Tx]. A call on the store
// waits for the transaction to end, and so deadlocks.
//
// All data lives in memory: the disk is for restarts, not for what does not fit.
// A directory is open in one store at a time.
//
// Time is counted in whole milliseconds, and a key is gone from its deadline on.
package ember

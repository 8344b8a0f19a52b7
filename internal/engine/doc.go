// Package engine runs commands against the keyspace. Locking, expiry,
// copy-on-write, undo, the log, feeds and key events are all here, beneath the
// commands, which are in the root package.
//
// A command starts from a [Scope], a database as one caller sees it, and claims
// the keys that it needs. To read it gets a [View], and to write an [Edit]:
//
//	scope.Read(key, func(v View) error { ... })
//	scope.Keys(sources...).And(dest).Write(func(e *Edit) error { ... })
//
// When the function returns, the edit commits, even if it returned an error:
// so a command checks everything, calling [Edit.Admit] if it adds data, before
// it changes anything. After its changes it names them with an event.
//
// An edit has one cursor (cursor.go), through which every change to the keyspace goes.
//
// # Adding a type
//
// A type has one file here, and string.go is the smallest. It holds:
//
//   - a wrapper that makes the container a [Value];
//   - a method of View that reads it, through lookup;
//   - a method of Edit that opens it, through open, as a struct that embeds handle.
//     Each method of that struct that changes the container calls changed, adds
//     its effect to the writer that returns, and if undoing gives onUndo the inverse;
//   - a function for Edit.replay, which applies a run of the type's effects through the same methods;
//   - a function for Spell, which writes one of them as a Redis command.
package engine

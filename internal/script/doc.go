// Package script runs Lua as Redis does. It knows nothing of commands: a [Host] runs those.
//
// gopher-lua parses, compiles and interprets. Left to itself it is not quite Lua 5.1, and cannot be held to a memory
// limit, so three things are put around it:
//
//   - Between parsing and compiling, concatenation and every store into a table become calls of functions here
//     (rewrite.go). They format numbers as Lua does, refuse to change a read-only table, keep a large index from
//     filling an array (table.go), and count what they allocate.
//   - The standard library is this package's own, so that each function has Lua's results and errors, counts its
//     memory, and can be interrupted.
//   - The interpreter asks its context whether to stop before each instruction. That is where a script's steps are
//     counted, the host is polled, and now and then the memory that the script can still reach is measured (limits.go).
//
// Globals and libraries are read-only, so one [VM] runs script after script and none can see that another ran.
package script

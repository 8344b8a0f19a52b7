// Package fuzz sends the same random commands to Ember and to a real server, and compares
// their replies, contents, deadlines, encodings and key events. Both clocks stand still
// between the fuzzer's own jumps, so all that depends on the time is compared exactly.
//
// # Grammars
//
// Each file in grammar/ is named after one of Redis's command groups (what follows a _ in
// the name is free), and has a line for each form of a command:
//
//	ZADD zset <NX | XX | GT | LT | CH | INCR> (score member)...
//	ZUNION n zset*n [WEIGHTS score*n] [AGGREGATE (SUM | MIN | MAX)]
//	3: ZCOUNT zset bound bound
//	bound = score | "(" + score
//
// The notation:
//
//	NX  -1  1.5  "any\ttext"   a literal
//	'a b c'                    one of these literals
//	-5..5                      an integer in this range
//	score                      a word, defined above or in common.txt by: score = ...
//	a | b    3: a | b          a choice; a weight, which a whole line may have too
//	(a b)    [a b]             a group; an optional group
//	<a | b | c>                a few of these options, in any order, now and then repeated
//	a...     a*200             a, a few times; a, 200 times
//	n        a*n               a count from 1 to 3, drawn once for the line; a, that many times
//	a + b    a^70              a and b joined into one argument; a, 70 times in one argument
//	A ; B    $1                commands sent in a row; the first argument of the first of them
//
// The fuzzer itself adds wrong arity, misplaced and junk arguments and odd letter case, and
// runs some lines inside MULTI or EVAL. A line that could block always runs inside MULTI, and
// one that subscribes ends with RESET. SPOP must be last on its line. A line such as
// "skip OBJECT FREQ" excuses a command or option from the report of what was never reached.
//
// Replies that may rightly differ are dealt with in rules.go.
package fuzz

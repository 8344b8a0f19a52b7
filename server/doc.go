// Package server serves an [ember.Store] to Redis clients, in RESP2 and RESP3.
//
//	srv := server.New(store)
//	defer srv.Close()
//	go srv.Serve(listener)
//
// [Server.Dial] connects in memory, and fits the Dialer option of a client such as go-redis. The program may go on
// using the store's typed API meanwhile: blocked clients, WATCH and keyspace notifications see its writes.
//
// Without a password the server refuses every peer that is not on the same machine.
package server

// The files
//
// Those that start with the same word belong together.
//
//	server, options                      the Server: listening, dialing in memory, closing
//	client, inbox, outbox                one connection on one goroutine; CLIENT, which shows and controls others
//	dispatch, pipeline, block            a request's way: the checks, the handler, a wait for data
//	args, reply, errors                  what a handler parses and answers with
//	table                                the rows that describe commands; COMMAND
//	strings, bitmap, hll, list, set,     the handlers for data, named as in package ember
//	  zset, geo, hash, stream, keys,
//	  sort, dump, migrate
//	multi, script, function              several commands as one
//	pubsub, tracking, monitor            what is pushed to clients
//	connection, acl, cluster             who a client is, and what it may send
//	config, info, stats, slowlog, admin  looking after the server
//	replication, link, follower          its role; following a primary; being followed

// Adding a command
//
// A command is a row in its group's table, which [groups] lists, and a handler that parses, calls and replies:
//
//	{name: "incrby", arity: 3, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
//		run: cmdIncrBy, syntax: "key increment", summary: "Adds an integer to the number at a key."},
//
//	func cmdIncrBy(c *call) error {
//		key, delta := c.args.next(), c.args.int64()
//		if err := c.args.end(); err != nil {
//			return err
//		}
//		return c.reply.int64(c.db.IncrBy(key, delta))
//	}
//
// The row has Redis's arity, flags and key positions (table*.go). The arity is checked before the handler runs.
// c.db is the selected database, in the transaction if there is one; c.wire() and c.scope() reach the variants of
// commands that only the wire has.
//
// c.args (args.go) keeps the first error that it meets, so a handler reads in the order in which Redis checks and tests
// once. Arguments are views of the connection's buffer: clone any that outlives the call.
//
// c.reply (reply.go) has a lower-case method for each usual result of the typed API, and those of resp.Writer for other
// shapes. An error that a handler returns replaces whatever it has written. The store's errors carry Redis's text; one
// that only the wire has is a [refusal].
//
// A blocking handler passes c.wait(timeout) as the context, and writes nothing first. A wait that is cut short is
// answered for it: just return the error.

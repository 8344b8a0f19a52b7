package server

const (
	ownClient    = anyTime | flagNoScript
	otherClients = ownClient | flagAdmin
)

var clientCommands = []command{
	{name: "client", arity: -2, summary: "Inspects and controls connections.", subcommands: []command{
		{name: "caching", arity: 3, flags: ownClient, acl: aclConnection,
			run: cmdClientCaching, syntax: "<YES|NO>", summary: "Says whether the keys of the next command are tracked."},
		{name: "getredir", arity: 2, flags: ownClient, acl: aclConnection,
			run: cmdClientGetRedir, summary: "Gives the connection that gets this one's invalidations."},
		{name: "getname", arity: 2, flags: ownClient, acl: aclConnection,
			run: cmdClientGetName, summary: "Gives this connection's name."},
		{name: "id", arity: 2, flags: ownClient, acl: aclConnection,
			run: cmdClientID, summary: "Gives this connection's number."},
		{name: "info", arity: 2, flags: ownClient, acl: aclConnection, tips: changeable,
			run: cmdClientInfo, summary: "Describes this connection."},
		{name: "kill", arity: -3, flags: otherClients, acl: aclConnection, run: cmdClientKill,
			syntax: "<ip:port|<ID client-id|TYPE <NORMAL|MASTER|SLAVE|REPLICA|PUBSUB>|USER username|ADDR ip:port|" +
				"LADDR ip:port|SKIPME <YES|NO>|MAXAGE maxage>...>",
			summary: "Closes the connections that match."},
		{name: "list", arity: -2, flags: otherClients, acl: aclConnection, tips: changeable,
			run: cmdClientList, syntax: "[TYPE <NORMAL|MASTER|REPLICA|PUBSUB>] [ID client-id...]",
			summary: "Describes connections, one to a line."},
		{name: "no-evict", arity: 3, flags: otherClients, acl: aclConnection,
			run: cmdClientNoEvict, syntax: "<ON|OFF>", summary: "Marks this connection as one never to evict."},
		{name: "no-touch", arity: 3, flags: ownClient, acl: aclConnection,
			run: cmdClientNoTouch, syntax: "<ON|OFF>", summary: "Keeps this connection's commands from counting as uses of keys."},
		{name: "pause", arity: -3, flags: otherClients, acl: aclConnection,
			run: cmdClientPause, syntax: "timeout [WRITE|ALL]", summary: "Holds commands, or only writes, for some milliseconds."},
		{name: "reply", arity: 3, flags: ownClient, acl: aclConnection,
			run: cmdClientReply, syntax: "<ON|OFF|SKIP>", summary: "Turns replies on or off, or skips the next."},
		{name: "setinfo", arity: 4, flags: ownClient, acl: aclConnection, tips: onAllNodes,
			run: cmdClientSetInfo, syntax: "<LIB-NAME libname|LIB-VER libver>", summary: "Records the client's library or its version."},
		{name: "setname", arity: 3, flags: ownClient, acl: aclConnection, tips: onAllNodes,
			run: cmdClientSetName, syntax: "connection-name", summary: "Names this connection."},
		{name: "tracking", arity: -3, flags: ownClient, acl: aclConnection, run: cmdClientTracking,
			syntax:  "<ON|OFF> [REDIRECT client-id] [<PREFIX prefix>...] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
			summary: "Has the server say when keys that this connection may have cached change."},
		{name: "trackinginfo", arity: 2, flags: ownClient, acl: aclConnection,
			run: cmdClientTrackingInfo, summary: "Gives this connection's tracking options."},
		{name: "unblock", arity: -3, flags: otherClients, acl: aclConnection,
			run: cmdClientUnblock, syntax: "client-id [TIMEOUT|ERROR]", summary: "Ends another connection's wait in a blocking command."},
		{name: "unpause", arity: 2, flags: otherClients, acl: aclConnection,
			run: cmdClientUnpause, summary: "Ends a pause early."},
		helpCommand.in(aclConnection),
	}},
}

func cmdClientID(c *call) error { return c.reply.int64(c.client.id, nil) }

func cmdClientGetName(c *call) error {
	if name := c.client.state.name; name != "" {
		c.reply.Bulk(name)
	} else {
		c.reply.Null()
	}
	return nil
}

func cmdClientSetName(c *call) error { return c.setLabel(&c.client.state.name, "Client names") }

func cmdClientSetInfo(c *call) error {
	attribute := c.args.next()
	switch {
	case isWord(attribute, "LIB-NAME"):
		return c.setLabel(&c.client.state.libName, attribute)
	case isWord(attribute, "LIB-VER"):
		return c.setLabel(&c.client.state.libVersion, attribute)
	}
	return refusal("ERR Unrecognized option '" + echo(attribute, maxEcho) + "'")
}

func (c *call) setLabel(field *string, what string) error {
	label := c.args.label(what)
	if err := c.args.end(); err != nil {
		return err
	}
	*field = label
	return c.reply.ok(nil)
}

func cmdClientNoEvict(c *call) error {
	on := c.args.either("ON", "OFF")
	if err := c.args.end(); err != nil {
		return err
	}
	c.client.state.noEvict = on // no connection is ever evicted, so this only shows in CLIENT LIST
	return c.reply.ok(nil)
}

func cmdClientNoTouch(c *call) error {
	on := c.args.either("ON", "OFF")
	if err := c.args.end(); err != nil {
		return err
	}
	c.setNoTouch(on)
	return c.reply.ok(nil)
}

func (c *call) setNoTouch(on bool) { c.client.state.noTouch, c.client.session.NoTouch = on, on }

func cmdClientReply(c *call) error {
	switch client := c.client; c.args.option() {
	case "ON":
		client.state.muted, client.skipping = false, 0
	case "OFF":
		client.state.muted = true
	case "SKIP":
		client.skipping = 2 // this command and the next
		return nil
	default:
		return errSyntax
	}
	return c.reply.ok(nil)
}

func cmdClientUnblock(c *call) error {
	cause := errTimedOut
	switch {
	case c.args.left() > 2:
		return c.subcommandSyntax()
	case c.args.left() == 1 || isWord(c.args.all[3], "TIMEOUT"):
	case isWord(c.args.all[3], "ERROR"):
		cause = errUnblocked
	default:
		return refusal("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id := c.args.int64()
	if c.args.err != nil {
		return c.args.err
	}

	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	target := c.server.clients[id]
	if target == nil || target.view().block.ctx == nil {
		return c.reply.int(0, nil)
	}
	target.shown.block.cancel(cause)
	return c.reply.int(1, nil)
}

package server

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/engine"
)

// maxPrefixes is how many prefixes one client may follow.
const maxPrefixes = 4096

// trackingOptions are what CLIENT TRACKING sets.
type trackingOptions struct {
	on, broadcast, optIn, optOut, noLoop bool

	redirect int64 // the client that gets the invalidations, or 0
}

func cmdClientTracking(c *call) error {
	c.args.at++ // Redis reads ON or OFF last
	var (
		o        trackingOptions
		target   *client
		prefixes []string
	)
	for c.args.more() {
		switch c.args.option() {
		case "BCAST":
			o.broadcast = true
		case "OPTIN":
			o.optIn = true
		case "OPTOUT":
			o.optOut = true
		case "NOLOOP":
			o.noLoop = true
		case "PREFIX":
			prefixes = append(prefixes, strings.Clone(c.args.next()))
		case "REDIRECT":
			if target != nil && c.args.more() {
				return refusal("ERR A client can only redirect to a single other client")
			}
			o.redirect = c.args.int64()
			if target = c.server.clientByID(o.redirect); target == nil {
				c.args.fail(refusal("ERR The client ID you want redirect to does not exist"))
			}
		default:
			return errSyntax
		}
	}
	c.args.at = c.cmd.words
	if o.on = c.args.either("ON", "OFF"); c.args.err != nil {
		return c.args.err
	}
	if !o.on {
		c.client.stopTracking()
		return c.reply.ok(nil)
	}
	if err := c.client.checkTracking(o, prefixes); err != nil {
		return err
	}
	if o.broadcast && prefixes == nil {
		prefixes = []string{""}
	}
	c.client.startTracking(o, target, prefixes)
	// A write that began before the store was observed tells nobody, so no read may come before its end.
	return c.reply.ok(c.scope().All().Read(func(engine.View) error { return nil }))
}

func (s *Server) clientByID(id int64) *client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clients[id]
}

// checkTracking returns why the client cannot go from its present options to o.
func (c *client) checkTracking(o trackingOptions, prefixes []string) error {
	const turnOffFirst = " before disabling tracking for this client, and then re-enabling it with a different mode."
	switch old := c.state.tracking; {
	case !o.broadcast && prefixes != nil:
		return refusal("ERR PREFIX option requires BCAST mode to be enabled")
	case old.on && old.broadcast != o.broadcast:
		return refusal("ERR You can't switch BCAST mode on/off" + turnOffFirst)
	case o.broadcast && (o.optIn || o.optOut):
		return refusal("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case o.optIn && o.optOut:
		return refusal("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case o.optIn && old.optOut || o.optOut && old.optIn:
		return refusal("ERR You can't switch OPTIN/OPTOUT mode" + turnOffFirst)
	case len(prefixes)+len(c.prefixes()) > maxPrefixes:
		return refusal("ERR a client may follow at most 4096 prefixes")
	}
	for i, prefix := range prefixes {
		for kind, others := range [][]string{c.prefixes(), prefixes[i+1:]} {
			for _, other := range others {
				if strings.HasPrefix(prefix, other) || strings.HasPrefix(other, prefix) {
					return refusal("ERR Prefix '" + echo(prefix, maxEcho) + "' overlaps with " +
						[]string{"an existing", "another provided"}[kind] + " prefix '" + echo(other, maxEcho) +
						"'. Prefixes for a single client must not overlap.")
				}
			}
		}
	}
	return nil
}

func (c *client) prefixes() []string {
	if c.tracker == nil {
		return nil
	}
	return c.tracker.prefixes
}

func cmdClientCaching(c *call) error {
	s := &c.client.state
	if !s.tracking.on {
		return refusal("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	}
	switch yes := c.args.either("YES", "NO"); {
	case c.args.err != nil:
		return c.args.err
	case yes && !s.tracking.optIn:
		return refusal("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case !yes && !s.tracking.optOut:
		return refusal("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	}
	s.opted = true
	return c.reply.ok(nil)
}

// spendOption ends the effect of CLIENT CACHING after a request, unless that was CLIENT too or a transaction is open.
func (c *client) spendOption(cmd *command) {
	c.state.opted = c.state.inMulti || cmd != nil && strings.HasPrefix(cmd.name, "client|")
}

// redirection is the number that CLIENT GETREDIR gives.
func (o trackingOptions) redirection() int64 {
	if !o.on {
		return -1
	}
	return o.redirect
}

func cmdClientGetRedir(c *call) error {
	return c.reply.int64(c.client.state.tracking.redirection(), nil)
}

func cmdClientTrackingInfo(c *call) error {
	o, opted := c.client.state.tracking, c.client.state.opted
	var flags []string
	for _, f := range []struct {
		name string
		set  bool
	}{
		{"off", !o.on}, {"on", o.on}, {"bcast", o.broadcast},
		{"optin", o.optIn}, {"caching-yes", o.optIn && opted}, {"optout", o.optOut}, {"caching-no", o.optOut && opted},
		{"noloop", o.noLoop}, {"broken_redirect", c.client.lostTarget.Load()},
	} {
		if f.set {
			flags = append(flags, f.name)
		}
	}
	c.reply.Map(3)
	c.reply.Bulk("flags")
	_ = c.reply.members(flags, nil)
	c.reply.intField("redirect", o.redirection())
	c.reply.Bulk("prefixes")
	return c.reply.strings(slices.Sorted(slices.Values(c.client.prefixes())), nil)
}

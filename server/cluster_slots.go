package server

import "github.com/ember/ember/internal/slot"

const errCrossSlot refusal = "CROSSSLOT Keys in request don't hash to the same slot"

// A slotSet is the slots of some keys, as far as it matters: none, one or several. The zero value is none.
type slotSet int

const (
	noSlot       slotSet = 0 // one slot is its number plus 1
	severalSlots slotSet = -1
)

func (s slotSet) union(other slotSet) slotSet {
	switch {
	case s == noSlot:
		return other
	case other == noSlot || other == s:
		return s
	}
	return severalSlots
}

// slots returns the slots of a request's keys and shard channels.
func (cmd *command) slots(args []string) (slots slotSet) {
	if cmd.name == "sunsubscribe" {
		return noSlot // Redis lets a client leave any channels at once
	}
	for _, ref := range cmd.keyRefs(args) {
		slots = slots.union(slotSet(slot.Of(args[ref.index]) + 1))
	}
	return slots
}

// route refuses a request whose keys no node of a larger cluster could serve, and notes the slot of any other.
func (c *call) route(cmd *command, args []string) error {
	if c.slots = cmd.slots(args); c.slots == severalSlots {
		return errCrossSlot
	}
	return nil
}

// routeQueue is route for the commands of a transaction together.
func (c *call) routeQueue() error {
	for _, q := range c.client.multi.queue {
		if c.slots = c.slots.union(q.cmd.slots(q.args)); c.slots == severalSlots {
			return errCrossSlot
		}
	}
	return nil
}

// routeInScript is route for a command of a script, which unless it may cross slots must keep to that of its caller.
func (c *call) routeInScript(cmd *command, args []string, mayCross bool) error {
	slots := cmd.slots(args)
	switch all := c.slots.union(slots); {
	case slots == severalSlots:
		return refusal("ERR Command '" + cmd.name + "' in script attempted to access keys that don't hash to the same slot")
	case mayCross:
	case all == severalSlots:
		return refusal("ERR Script attempted to access keys that do not hash to the same slot")
	default:
		c.slots = all
	}
	return nil
}

// refuseInCluster returns the error of a command that reaches other databases, if the server is in cluster mode.
func (c *call) refuseInCluster() error {
	if c.server.node == nil {
		return nil
	}
	return refusal("ERR " + c.cmd.word() + " is not allowed in cluster mode")
}

// sharesSlot reports whether all that a pattern of SORT names is in the slot of the sorted key.
func sharesSlot(pattern, key string) bool {
	n, fixed := slot.OfPattern(pattern)
	return fixed && n == slot.Of(key)
}

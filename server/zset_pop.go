package server

import "github.com/ember/ember"

func cmdZPop(pop func(c ember.Commands, key string, count int) ([]ember.Z, error)) func(*call) error {
	return func(c *call) error {
		key, count, counted := c.args.next(), 1, c.args.more()
		if c.args.left() == 1 {
			count = c.args.atLeast(0, errNegative)
		}
		if err := c.args.end(); err != nil {
			return err
		}
		popped, err := pop(c.db, key, count)
		if counted {
			c.reply.scored(popped, true)
		} else {
			c.reply.flatScored(popped)
		}
		return err
	}
}

func cmdBZPop(end ember.ZEnd) func(*call) error {
	return func(c *call) error {
		keys, timeout := c.args.take(c.args.left()-1), c.args.timeout()
		if err := c.args.end(); err != nil {
			return err
		}
		key, popped, err := c.db.BZMPop(c.wait(timeout), end, 1, keys...)
		if err != nil {
			return c.reply.nullArrayOr(err)
		}
		c.reply.Array(3)
		c.reply.Bulk(key)
		c.reply.scoredMember(popped[0])
		return nil
	}
}

func (a *arguments) minOrMax() ember.ZEnd { return ember.ZEnd(a.either("MAX", "MIN")) }

func cmdZMPop(c *call) error {
	keys, end, count := mpop(&c.args, (*arguments).minOrMax)
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.poppedScored(c.db.ZMPop(end, count, keys...))
}

func cmdBZMPop(c *call) error {
	keys, end, count, timeout := blockingMPop(&c.args, (*arguments).minOrMax)
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.poppedScored(c.db.BZMPop(c.wait(timeout), end, count, keys...))
}

func (r *reply) poppedScored(key string, popped []ember.Z, err error) error {
	if err != nil {
		return r.nullArrayOr(err)
	}
	r.Array(2)
	r.Bulk(key)
	r.pairedScored(popped)
	return nil
}

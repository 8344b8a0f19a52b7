package sweep

import (
	"time"

	"github.com/ember/ember"
)

// Each stream has a group g, with a consumer c.
func streamWorkloads() []*workload {
	const claim, ack, add = "XCLAIM $k g c 0 $id FORCE JUSTID", "XACK $k g $id", "XADD $k $newID f $w"
	end, reader := ember.StreamID{Ms: 1 << 62}, ember.XReadGroupOptions{Group: "g", Consumer: "c", Count: 1}
	return []*workload{
		do("XLEN $k", func(c db, a *call) error { return some(c.XLen(a.k)) }),
		do("XRANGE $k $id + COUNT 10", func(c db, a *call) error { return many(c.XRange(a.k, ember.ByID(a.id, end).Limit(10))) }).as("of 10"),
		do("XREVRANGE $k $id - COUNT 10", func(c db, a *call) error {
			return many(c.XRange(a.k, ember.ByID(ember.StreamID{}, a.id).Rev().Limit(10)))
		}).as("of 10"),
		do("XREAD COUNT 10 STREAMS $k $id", func(c db, a *call) error {
			return done(c.XRead(10, ember.StreamCursor{Key: a.k, From: ember.AfterID(a.id)}))
		}).orZero().as("of 10"),
		do("XINFO STREAM $k", func(c db, a *call) error { return done(c.XInfoStream(a.k)) }),
		do("XINFO GROUPS $k", func(c db, a *call) error { return many(c.XInfoGroups(a.k)) }),
		do("XINFO CONSUMERS $k g", func(c db, a *call) error { return many(c.XInfoConsumers(a.k, "g")) }),
		do("XREADGROUP GROUP g c COUNT 1 STREAMS $k >", func(c db, a *call) error { return many(c.XReadGroup(reader, ember.StreamCursor{Key: a.k})) }).first("XGROUP SETID $k g 0").then("XACK $k g $nth"),
		do(ack, func(c db, a *call) error { return some(c.XAck(a.k, "g", a.id)) }).first(claim),
		do("XPENDING $k g", func(c db, a *call) error { return done(c.XPending(a.k, "g")) }).first(claim).then(ack),
		do("XCLAIM $k g d 0 $id", func(c db, a *call) error { return many(c.XClaim(a.k, "g", "d", ember.XClaimOptions{}, a.id)) }).first(claim).then(ack),
		do("XAUTOCLAIM $k g d 0 $id COUNT 1", func(c db, a *call) error {
			return done(c.XAutoClaim(a.k, "g", "d", ember.XAutoClaimOptions{Start: a.id, Count: 1}))
		}).first(claim).then(ack),
		do("XNACK $k g FAIL IDS 1 $id", func(c db, a *call) error { return some(c.XNack(a.k, "g", ember.XNackOptions{}, a.id)) }).first(claim).then(ack),
		do("XGROUP SETID $k g $id", func(c db, a *call) error {
			return c.XGroupSetID(a.k, "g", ember.XGroupOptions{From: ember.AfterID(a.id)})
		}),
		do("XGROUP CREATE $k $new $id", func(c db, a *call) error {
			return c.XGroupCreate(a.k, a.new, ember.XGroupOptions{From: ember.AfterID(a.id)})
		}).then("XGROUP DESTROY $k $new"),
		do("XGROUP DESTROY $k $new", func(c db, a *call) error { return some(c.XGroupDestroy(a.k, a.new)) }).first("XGROUP CREATE $k $new $id"),
		do("XGROUP CREATECONSUMER $k g $new", func(c db, a *call) error { return some(c.XGroupCreateConsumer(a.k, "g", a.new)) }).then("XGROUP DELCONSUMER $k g $new"),
		do("XGROUP DELCONSUMER $k g $new", func(c db, a *call) error { return some(c.XGroupDelConsumer(a.k, "g", a.new)) }).first("XCLAIM $k g $new 0 $id FORCE JUSTID"),
		do("XCFGSET $k IDMP-DURATION 60", func(c db, a *call) error { return c.XCfgSet(a.k, ember.StreamConfig{IdmpDuration: time.Minute}) }),
		do("XIDMPRECORD $k p $new $id", func(c db, a *call) error { return c.XIdmpRecord(a.k, "p", a.new, a.id) }),
		do("XSETID $k $newID", func(c db, a *call) error { return c.XSetID(a.k, a.newID, ember.XSetIDOptions{}) }),
		do("XDEL $k $newID", func(c db, a *call) error { return some(c.XDel(a.k, a.newID)) }).first(add),
		do("XDELEX $k DELREF IDS 1 $newID", func(c db, a *call) error { return many(c.XDelEx(a.k, ember.DelRef, a.newID)) }).first(add),
		do("XACKDEL $k g IDS 1 $newID", func(c db, a *call) error { return many(c.XAckDel(a.k, "g", ember.KeepRef, a.newID)) }).first(add, "XCLAIM $k g c 0 $newID FORCE JUSTID"),
		do("XTRIM $k MAXLEN $left", func(c db, a *call) error { return some(c.XTrim(a.k, ember.MaxLen(a.left))) }).first(add).drifts(),
		do("XADD $k * f $w", func(c db, a *call) error { return some(c.XAdd(a.k, "f", a.w)) }).then("XTRIM $k MAXLEN $left").drifts(),
	}
}

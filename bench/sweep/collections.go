package sweep

import (
	"context"
	"time"

	"github.com/ember/ember"
)

func listWorkloads() []*workload {
	ctx, left, right := context.Background(), ember.Left, ember.Right
	return []*workload{
		do("LLEN $k", func(c db, a *call) error { return some(c.LLen(a.k)) }),
		do("LINDEX $k $i", func(c db, a *call) error { return some(c.LIndex(a.k, a.i)) }),
		do("LRANGE $k $i $j", func(c db, a *call) error { return many(c.LRange(a.k, a.i, a.j)) }).as("of 10"),
		do("LRANGE $k 0 -1", func(c db, a *call) error { return many(c.LRange(a.k, 0, -1)) }).as("of all"),
		do("LPOS $k $mid", func(c db, a *call) error { return some(c.LPos(a.k, a.mid)) }),
		do("LSET $k $i $w", func(c db, a *call) error { return c.LSet(a.k, a.i, a.w) }).then("LSET $k $i $v"),
		do("LINSERT $k BEFORE $mid $w", func(c db, a *call) error { return some(c.LInsert(a.k, left, a.mid, a.w)) }).then("LREM $k 1 $w"),
		do("LREM $k 1 $w", func(c db, a *call) error { return some(c.LRem(a.k, 1, a.w)) }).first("LINSERT $k BEFORE $mid $w"),
		do("LPUSH $k $w", func(c db, a *call) error { return some(c.LPush(a.k, a.w)) }).then("LPOP $k"),
		do("RPUSH $k $w", func(c db, a *call) error { return some(c.RPush(a.k, a.w)) }).then("RPOP $k"),
		do("LPUSHX $k $w", func(c db, a *call) error { return some(c.LPushX(a.k, a.w)) }).then("LPOP $k"),
		do("RPUSHX $k $w", func(c db, a *call) error { return some(c.RPushX(a.k, a.w)) }).then("RPOP $k"),
		do("LPOP $k", func(c db, a *call) error { return some(c.LPop(a.k)) }).first("LPUSH $k $w"),
		do("RPOP $k", func(c db, a *call) error { return some(c.RPop(a.k)) }).first("RPUSH $k $w"),
		do("BLPOP $k 1", func(c db, a *call) error { return done2(c.BLPop(ctx, a.k)) }).first("LPUSH $k $w"),
		do("BRPOP $k 1", func(c db, a *call) error { return done2(c.BRPop(ctx, a.k)) }).first("RPUSH $k $w"),
		do("LMPOP 1 $k LEFT", func(c db, a *call) error { return done2(c.LMPop(left, 1, a.k)) }).first("LPUSH $k $w"),
		do("BLMPOP 1 1 $k LEFT", func(c db, a *call) error { return done2(c.BLMPop(ctx, left, 1, a.k)) }).first("LPUSH $k $w"),
		do("LTRIM $k 1 -1", func(c db, a *call) error { return c.LTrim(a.k, 1, -1) }).first("LPUSH $k $w"),
		do("LMOVE $k $k LEFT RIGHT", func(c db, a *call) error { return some(c.LMove(a.k, a.k, left, right)) }),
		do("BLMOVE $k $k LEFT RIGHT 1", func(c db, a *call) error { return some(c.BLMove(ctx, a.k, a.k, left, right)) }),
		do("RPOPLPUSH $k $d", func(c db, a *call) error { return some(c.LMove(a.k, a.d, right, left)) }).first("RPUSH $k $w").stores(),
		do("BRPOPLPUSH $k $d 1", func(c db, a *call) error { return some(c.BLMove(ctx, a.k, a.d, right, left)) }).first("RPUSH $k $w").stores(),
		do("SORT_RO $k ALPHA LIMIT 0 10", func(c db, a *call) error { return many(c.Sort(a.k, ember.SortOptions{Alpha: true, Count: 10})) }).as("first 10"),
		do("SORT $k ALPHA STORE $d", func(c db, a *call) error { return some(c.SortStore(a.d, a.k, ember.SortOptions{Alpha: true})) }).stores(),
	}
}

func setWorkloads() []*workload {
	return []*workload{
		do("SCARD $k", func(c db, a *call) error { return some(c.SCard(a.k)) }),
		do("SISMEMBER $k $m", func(c db, a *call) error { return some(c.SIsMember(a.k, a.m)) }),
		do("SMISMEMBER $k $ms", func(c db, a *call) error { return many(c.SMIsMember(a.k, a.ms...)) }).as("of 10"),
		do("SRANDMEMBER $k", func(c db, a *call) error { return some(c.SRandMember(a.k)) }),
		do("SRANDMEMBER $k 5", func(c db, a *call) error { return many(c.SRandMemberN(a.k, 5)) }).as("of 5"),
		do("SSCAN $k 0 COUNT 100", func(c db, a *call) error { return page(c.SScanPage(a.k, 0, ember.ScanOptions{Count: 100})) }),
		do("SMEMBERS $k", func(c db, a *call) error { return many(c.SMembers(a.k)) }),
		do("SINTER $k $k2", func(c db, a *call) error { return many(c.SInter(a.k, a.k2)) }),
		do("SUNION $k $k2", func(c db, a *call) error { return many(c.SUnion(a.k, a.k2)) }),
		do("SDIFF $k $k2", func(c db, a *call) error { return many(c.SDiff(a.k, a.k2)) }),
		do("SINTERCARD 2 $k $k2", func(c db, a *call) error { return some(c.SInterCard(0, a.k, a.k2)) }),
		do("SINTERSTORE $d $k $k2", func(c db, a *call) error { return some(c.SInterStore(a.d, a.k, a.k2)) }).stores(),
		do("SUNIONSTORE $d $k $k2", func(c db, a *call) error { return some(c.SUnionStore(a.d, a.k, a.k2)) }).stores(),
		do("SDIFFSTORE $d $k $k2", func(c db, a *call) error { return some(c.SDiffStore(a.d, a.k, a.k2)) }).stores(),
		do("COPY $k $d", func(c db, a *call) error { return some(c.Copy(a.k, a.d, 0, false)) }).stores().as("of a set"),
		do("SADD $k $new", func(c db, a *call) error { return some(c.SAdd(a.k, a.new)) }).then("SREM $k $new"),
		do("SREM $k $m", func(c db, a *call) error { return some(c.SRem(a.k, a.m)) }).then("SADD $k $m"),
		do("SMOVE $k $k2 $new", func(c db, a *call) error { return some(c.SMove(a.k, a.k2, a.new)) }).first("SADD $k $new").then("SREM $k2 $new"),
		do("SPOP $k", func(c db, a *call) error { return some(c.SPop(a.k)) }).then("SADD $k $new").drifts(),
	}
}

func hashWorkloads() []*workload {
	hour, later := ember.In(time.Hour), time.Unix(4_000_000_000, 0)
	const expire, persist = "HEXPIRE $k 3600 FIELDS 1 $m", "HPERSIST $k FIELDS 1 $m"
	return []*workload{
		do("HLEN $k", func(c db, a *call) error { return some(c.HLen(a.k)) }),
		do("HGET $k $m", func(c db, a *call) error { return some(c.HGet(a.k, a.m)) }),
		do("HMGET $k $ms", func(c db, a *call) error { return present(c.HMGet(a.k, a.ms...)) }).as("of 10"),
		do("HEXISTS $k $m", func(c db, a *call) error { return some(c.HExists(a.k, a.m)) }),
		do("HSTRLEN $k $m", func(c db, a *call) error { return some(c.HStrLen(a.k, a.m)) }),
		do("HRANDFIELD $k", func(c db, a *call) error { return some(c.HRandField(a.k)) }),
		do("HSCAN $k 0 COUNT 100", func(c db, a *call) error { return page(c.HScanPage(a.k, 0, ember.ScanOptions{Count: 100})) }),
		do("HGETALL $k", func(c db, a *call) error { m, err := c.HGetAll(a.k); return some(len(m), err) }),
		do("HKEYS $k", func(c db, a *call) error { return many(c.HKeys(a.k)) }),
		do("HVALS $k", func(c db, a *call) error { return many(c.HVals(a.k)) }),
		do("HSET $k $new $w", func(c db, a *call) error { return some(c.HSet(a.k, a.new, a.w)) }).then("HDEL $k $new"),
		do("HSET $k $m $w", func(c db, a *call) error { return done(c.HSet(a.k, a.m, a.w)) }).orZero().as("of an old field"),
		do("HSETNX $k $new $w", func(c db, a *call) error { return some(c.HSetNX(a.k, a.new, a.w)) }).then("HDEL $k $new"),
		do("HMSET $k $m $w $new $v", func(c db, a *call) error { return some(c.HMSet(a.k, map[string]string{a.m: a.w, a.new: a.v})) }).then("HDEL $k $new"),
		do("HDEL $k $m", func(c db, a *call) error { return some(c.HDel(a.k, a.m)) }).then("HSET $k $m $v"),
		do("HGETDEL $k FIELDS 1 $m", func(c db, a *call) error { return present(c.HGetDel(a.k, a.m)) }).then("HSET $k $m $v"),
		do("HINCRBY $k $m 7", func(c db, a *call) error { return some(c.HIncrBy(a.k, a.m, 7)) }).first("HSET $k $m 100").then("HSET $k $m $v"),
		do("HINCRBYFLOAT $k $m 0.1", func(c db, a *call) error { return some(c.HIncrByFloat(a.k, a.m, 0.1)) }).first("HSET $k $m 10.7").then("HSET $k $m $v"),
		do(expire, func(c db, a *call) error { return many(c.HExpire(a.k, time.Hour, a.m)) }).then(persist),
		do("HPEXPIRE $k 3600000 FIELDS 1 $m", func(c db, a *call) error { return many(c.HExpire(a.k, time.Hour, a.m)) }).then(persist),
		do("HEXPIREAT $k 4000000000 FIELDS 1 $m", func(c db, a *call) error { return many(c.HExpireAt(a.k, later, a.m)) }).then(persist),
		do("HPEXPIREAT $k 4000000000000 FIELDS 1 $m", func(c db, a *call) error { return many(c.HExpireAt(a.k, later, a.m)) }).then(persist),
		do(persist, func(c db, a *call) error { return many(c.HPersist(a.k, a.m)) }).first(expire),
		do("HTTL $k FIELDS 1 $m", func(c db, a *call) error { return present(c.HTTL(a.k, a.m)) }).first(expire).then(persist),
		do("HPTTL $k FIELDS 1 $m", func(c db, a *call) error { return present(c.HTTL(a.k, a.m)) }).first(expire).then(persist),
		do("HEXPIRETIME $k FIELDS 1 $m", func(c db, a *call) error { return present(c.HExpireTime(a.k, a.m)) }).first(expire).then(persist),
		do("HPEXPIRETIME $k FIELDS 1 $m", func(c db, a *call) error { return present(c.HExpireTime(a.k, a.m)) }).first(expire).then(persist),
		do("HGETEX $k EX 3600 FIELDS 1 $m", func(c db, a *call) error { return present(c.HGetEx(a.k, hour, a.m)) }).then(persist),
		do("HSETEX $k EX 3600 FIELDS 1 $m $w", func(c db, a *call) error {
			return some(c.HSetEx(a.k, []ember.Field{{Name: a.m, Value: a.w}}, hour, ember.Condition{}))
		}).then(persist),
	}
}

package sweep

import (
	"time"

	"github.com/ember/ember"
)

// onNew makes $new a key with this value for the time of a batch.
func (w *workload) onNew(value string) *workload {
	return w.first("SET $new " + value).then("DEL $new")
}

func stringWorkloads() []*workload {
	hour, ifAbsent := ember.In(time.Hour), ember.IfAbsent()
	const textA, textB = "the-quick-brown-fox-jumps-over-it", "a-quick-red-fox-leaps-over-the-dog"
	return []*workload{
		do("GET $m", func(c db, a *call) error { return some(c.Get(a.m)) }),
		do("MGET $ms", func(c db, a *call) error { return present(c.MGet(a.ms...)) }).as("of 10"),
		do("STRLEN $m", func(c db, a *call) error { return some(c.StrLen(a.m)) }),
		do("GETRANGE $m 2 5", func(c db, a *call) error { return some(c.GetRange(a.m, 2, 5)) }),
		do("SUBSTR $m 2 5", func(c db, a *call) error { return some(c.GetRange(a.m, 2, 5)) }),
		do("DIGEST $m", func(c db, a *call) error { return some(c.Digest(a.m)) }),
		do("SET $m $w", func(c db, a *call) error { return c.Set(a.m, a.w) }),
		do("SET $new $w", func(c db, a *call) error { return c.Set(a.new, a.w) }).then("DEL $new").as("of a new key"),
		do("GETSET $m $w", func(c db, a *call) error { return done(c.SetWith(a.m, a.w, ember.SetOptions{Get: true})) }),
		do("SETNX $new $w", func(c db, a *call) error { return some(c.SetNX(a.new, a.w, ember.NoExpiry)) }).then("DEL $new"),
		do("SETEX $m 3600 $w", func(c db, a *call) error { return c.SetEx(a.m, a.w, time.Hour) }).then("PERSIST $m"),
		do("PSETEX $m 3600000 $w", func(c db, a *call) error { return c.SetEx(a.m, a.w, time.Hour) }).then("PERSIST $m"),
		do("MSET $m $w $new $v", func(c db, a *call) error { return c.MSet(map[string]string{a.m: a.w, a.new: a.v}) }).then("DEL $new"),
		do("MSETNX $d $w $new $v", func(c db, a *call) error { return some(c.MSetNX(map[string]string{a.d: a.w, a.new: a.v})) }).then("DEL $d $new"),
		do("MSETEX 2 $d $w $new $v NX EX 3600", func(c db, a *call) error {
			return some(c.MSetEx([]ember.Pair{{Key: a.d, Value: a.w}, {Key: a.new, Value: a.v}}, hour, ifAbsent))
		}).then("DEL $d $new"),
		do("GETEX $m EX 3600", func(c db, a *call) error { return some(c.GetEx(a.m, hour)) }).then("PERSIST $m"),
		do("GETDEL $new", func(c db, a *call) error { return some(c.GetDel(a.new)) }).onNew("$v"),
		do("DELEX $new IFEQ $v", func(c db, a *call) error { return some(c.DelIfEqual(a.new, a.v)) }).onNew("$v"),
		do("APPEND $new $w", func(c db, a *call) error { return some(c.Append(a.new, a.w)) }).onNew("$v"),
		do("SETRANGE $new 2 abcd", func(c db, a *call) error { return some(c.SetRange(a.new, 2, "abcd")) }).onNew("$v"),
		do("INCR $new", func(c db, a *call) error { return some(c.Incr(a.new)) }).onNew("100"),
		do("DECR $new", func(c db, a *call) error { return some(c.Decr(a.new)) }).onNew("100"),
		do("INCRBY $new 7", func(c db, a *call) error { return some(c.IncrBy(a.new, 7)) }).onNew("100"),
		do("DECRBY $new 7", func(c db, a *call) error { return some(c.DecrBy(a.new, 7)) }).onNew("100"),
		do("INCRBYFLOAT $new 0.1", func(c db, a *call) error { return some(c.IncrByFloat(a.new, 0.1)) }).onNew("10.7"),
		do("INCREX $new BYINT 7 EX 3600", func(c db, a *call) error { return done2(c.IncrEx(a.new, 7, ember.IncrOptions[int64]{Expiry: hour})) }).onNew("100"),
		do("LCS $new $d", func(c db, a *call) error { return some(c.LCS(a.new, a.d)) }).onNew(textA).first("SET $d " + textB).stores(),

		do("EXISTS $m", func(c db, a *call) error { return some(c.Exists(a.m)) }),
		do("TOUCH $m", func(c db, a *call) error { return some(c.Touch(a.m)) }),
		do("TYPE $m", func(c db, a *call) error { return some(c.Type(a.m)) }),
		do("OBJECT ENCODING $m", func(c db, a *call) error { return some(c.ObjectEncoding(a.m)) }),
		do("OBJECT REFCOUNT $m", func(c db, a *call) error { return some(c.ObjectRefCount(a.m)) }),
		do("MEMORY USAGE $m", func(c db, a *call) error { return some(c.MemoryUsage(a.m)) }),
		do("DBSIZE", func(c db, _ *call) error { return some(c.DBSize()) }),
		do("RANDOMKEY", func(c db, _ *call) error { return some(c.RandomKey()) }),
		do("SCAN 0 COUNT 100", func(c db, _ *call) error { return page(c.ScanPage(0, ember.ScanOptions{Count: 100})) }),
		do("KEYS *7", func(c db, _ *call) error { return many(c.Keys("*7")) }),
		do("DEL $new", func(c db, a *call) error { return some(c.Del(a.new)) }).onNew("$v"),
		do("UNLINK $new", func(c db, a *call) error { return some(c.Unlink(a.new)) }).onNew("$v"),
		do("COPY $m $d", func(c db, a *call) error { return some(c.Copy(a.m, a.d, 0, false)) }).stores(),
		do("RENAME $new $d", func(c db, a *call) error { return c.Rename(a.new, a.d) }).onNew("$v").stores(),
		do("RENAMENX $new $d", func(c db, a *call) error { return some(c.RenameNX(a.new, a.d)) }).onNew("$v").stores(),
		do("MOVE $new 1", func(c db, a *call) error { return some(c.Move(a.new, 1)) }).onNew("$v").then("SELECT 1", "DEL $new", "SELECT 0"),
		do("DUMP $m", func(c db, a *call) error { return some(c.Dump(a.m)) }),
		do("RESTORE $d 0 $dump", func(c db, a *call) error { return c.Restore(a.d, ember.NoExpiry, a.dump) }).stores(),
		do("SWAPDB 1 2", func(c db, _ *call) error { return c.SwapDB(1, 2) }),
	}
}

func expiringWorkloads() []*workload {
	later := time.Unix(4_000_000_000, 0)
	return []*workload{
		do("GET $m", func(c db, a *call) error { return some(c.Get(a.m)) }).as("with a TTL"),
		do("TTL $m", func(c db, a *call) error { return some(c.TTL(a.m)) }),
		do("PTTL $m", func(c db, a *call) error { return some(c.TTL(a.m)) }),
		do("EXPIRETIME $m", func(c db, a *call) error { return some(c.ExpireTime(a.m)) }),
		do("PEXPIRETIME $m", func(c db, a *call) error { return some(c.ExpireTime(a.m)) }),
		do("EXPIRE $m 3600", func(c db, a *call) error { return some(c.Expire(a.m, time.Hour)) }),
		do("PEXPIRE $m 3600000", func(c db, a *call) error { return some(c.Expire(a.m, time.Hour)) }),
		do("EXPIREAT $m 4000000000", func(c db, a *call) error { return some(c.ExpireAt(a.m, later)) }).then("EXPIRE $m 3600"),
		do("PEXPIREAT $m 4000000000000", func(c db, a *call) error { return some(c.ExpireAt(a.m, later)) }).then("EXPIRE $m 3600"),
		do("PERSIST $new", func(c db, a *call) error { return some(c.Persist(a.new)) }).onNew("$v EX 3600"),
	}
}

func bitmapWorkloads() []*workload {
	field := func(a *call) ember.BitField { return ember.BitField{Offset: int64(a.i), Width: 8} }
	return []*workload{
		do("GETBIT $k $i", func(c db, a *call) error { return done(c.GetBit(a.k, int64(a.i))) }).orZero(),
		do("BITCOUNT $k", func(c db, a *call) error { return some(c.BitCount(a.k)) }),
		do("BITCOUNT $k $i $j", func(c db, a *call) error { return done(c.BitCountRange(a.k, ember.Bytes(int64(a.i), int64(a.j)))) }).orZero().as("of 10 bytes"),
		do("BITPOS $k 1 $i", func(c db, a *call) error { return done(c.BitPosRange(a.k, true, ember.BytesFrom(int64(a.i)))) }).orZero(),
		do("BITFIELD_RO $k GET u8 $i", func(c db, a *call) error { return present(c.BitField(a.k, field(a).Get())) }).orZero(),
		do("BITOP AND $d $all", func(c db, a *call) error { return andThenCount(c, a) }).and("BITCOUNT $d").stores().orZero().as("AND, then BITCOUNT"),
		do("BITOP OR $d $all", func(c db, a *call) error { return some(c.BitOp(ember.BitOr, a.d, a.all...)) }).stores().as("OR"),
		do("BITOP XOR $d $all", func(c db, a *call) error { return some(c.BitOp(ember.BitXor, a.d, a.all...)) }).stores().as("XOR"),
		do("BITOP NOT $d $k", func(c db, a *call) error { return some(c.BitOp(ember.BitNot, a.d, a.k)) }).stores().as("NOT"),
		do("SETBIT $k $i 1", func(c db, a *call) error { return done(c.SetBit(a.k, int64(a.i), true)) }).first("SETBIT $k $i 0").orZero(),
		do("BITFIELD $k INCRBY u8 $i 1", func(c db, a *call) error { return present(c.BitField(a.k, field(a).IncrBy(1))) }).orZero(),
		do("GET $k", func(c db, a *call) error { return some(c.Get(a.k)) }).first("SETBIT $k $i 0", "SETBIT $k $i 1").as("of an edited bitmap"),
	}
}

func andThenCount(c db, a *call) error {
	if err := some(c.BitOp(ember.BitAnd, a.d, a.all...)); err != nil {
		return err
	}
	return done(c.BitCount(a.d))
}

func hllWorkloads() []*workload {
	return []*workload{
		do("PFCOUNT $k", func(c db, a *call) error { return some(c.PFCount(a.k)) }),
		do("PFCOUNT $all", func(c db, a *call) error { return some(c.PFCount(a.all...)) }).as("of several"),
		do("PFMERGE $d $all", func(c db, a *call) error { return c.PFMerge(a.d, a.all...) }).stores(),
		do("PFADD $k $new", func(c db, a *call) error { return done(c.PFAdd(a.k, a.new)) }).orZero().drifts(),
	}
}

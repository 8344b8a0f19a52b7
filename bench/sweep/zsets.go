package sweep

import (
	"context"

	"github.com/ember/ember"
)

func (a *call) ranks() ember.Range  { return ember.ByRank(a.i, a.j) }
func (a *call) scores() ember.Range { return ember.ByScore(float64(a.i), float64(a.j)) }
func (a *call) names() ember.Range  { return ember.ByLex(a.m, a.mj) }

func zsetWorkloads() []*workload {
	ctx := context.Background()
	const restore, addLowest, addHighest = "ZADD $k $i $m", "ZADD $k -1 $new", "ZADD $k 1e9 $new"
	return []*workload{
		do("ZCARD $k", func(c db, a *call) error { return some(c.ZCard(a.k)) }),
		do("ZSCORE $k $m", func(c db, a *call) error { return done(c.ZScore(a.k, a.m)) }),
		do("ZMSCORE $k $ms", func(c db, a *call) error { return present(c.ZMScore(a.k, a.ms...)) }).as("of 10"),
		do("ZRANK $k $m", func(c db, a *call) error { return done(c.ZRank(a.k, a.m)) }).orZero(),
		do("ZREVRANK $k $m", func(c db, a *call) error { return done(c.ZRevRank(a.k, a.m)) }).orZero(),
		do("ZRANDMEMBER $k", func(c db, a *call) error { return some(c.ZRandMember(a.k)) }),
		do("ZSCAN $k 0 COUNT 100", func(c db, a *call) error { return page(c.ZScanPage(a.k, 0, ember.ScanOptions{Count: 100})) }),
		do("ZCOUNT $k $i $j", func(c db, a *call) error { return some(c.ZCount(a.k, a.scores())) }),
		do("ZRANGE $k $i $j WITHSCORES", func(c db, a *call) error { return many(c.ZRange(a.k, a.ranks())) }).as("of 10"),
		do("ZRANGE $k 0 -1", func(c db, a *call) error { return many(c.ZRange(a.k, ember.ByRank(0, -1))) }).as("of all"),
		do("ZREVRANGE $k $i $j", func(c db, a *call) error { return many(c.ZRange(a.k, a.ranks().Rev())) }),
		do("ZRANGEBYSCORE $k $i $j", func(c db, a *call) error { return many(c.ZRange(a.k, a.scores())) }),
		do("ZREVRANGEBYSCORE $k $j $i", func(c db, a *call) error { return many(c.ZRange(a.k, a.scores().Rev())) }),
		do("ZRANGESTORE $d $k $i $j", func(c db, a *call) error { return some(c.ZRangeStore(a.d, a.k, a.ranks())) }).stores(),
		do("ZINTER 2 $k $k2", func(c db, a *call) error { return many(c.ZInter(a.k, a.k2)) }),
		do("ZUNION 2 $k $k2", func(c db, a *call) error { return many(c.ZUnion(a.k, a.k2)) }),
		do("ZDIFF 2 $k $k2", func(c db, a *call) error { return many(c.ZDiff(a.k, a.k2)) }),
		do("ZINTERCARD 2 $k $k2", func(c db, a *call) error { return some(c.ZInterCard(0, a.k, a.k2)) }),
		do("ZINTERSTORE $d 2 $k $k2", func(c db, a *call) error { return some(c.ZInterStore(a.d, a.k, a.k2)) }).stores(),
		do("ZUNIONSTORE $d 2 $k $k2", func(c db, a *call) error { return some(c.ZUnionStore(a.d, a.k, a.k2)) }).stores(),
		do("ZDIFFSTORE $d 2 $k $k2", func(c db, a *call) error { return some(c.ZDiffStore(a.d, a.k, a.k2)) }).stores(),
		do("ZADD $k $i $new", func(c db, a *call) error { return some(c.ZAdd(a.k, ember.Z{Member: a.new, Score: float64(a.i)})) }).then("ZREM $k $new"),
		do("ZINCRBY $k 1000.5 $m", func(c db, a *call) error { return some(c.ZIncrBy(a.k, 1000.5, a.m)) }).then(restore),
		do("ZREM $k $m", func(c db, a *call) error { return some(c.ZRem(a.k, a.m)) }).then(restore),
		do("ZREMRANGEBYSCORE $k $i $i", func(c db, a *call) error { return some(c.ZRemRange(a.k, ember.ByScore(float64(a.i), float64(a.i)))) }).then(restore),
		do("ZREMRANGEBYRANK $k 0 0", func(c db, a *call) error { return some(c.ZRemRange(a.k, ember.ByRank(0, 0))) }).first(addLowest),
		do("ZPOPMIN $k", func(c db, a *call) error { return some(c.ZPopMin(a.k)) }).first(addLowest),
		do("ZPOPMAX $k", func(c db, a *call) error { return some(c.ZPopMax(a.k)) }).first(addHighest),
		do("BZPOPMIN $k 1", func(c db, a *call) error { return done2(c.BZPopMin(ctx, a.k)) }).first(addLowest),
		do("BZPOPMAX $k 1", func(c db, a *call) error { return done2(c.BZPopMax(ctx, a.k)) }).first(addHighest),
		do("ZMPOP 1 $k MIN", func(c db, a *call) error { return done2(c.ZMPop(ember.ZMin, 1, a.k)) }).first(addLowest),
		do("BZMPOP 1 1 $k MIN", func(c db, a *call) error { return done2(c.BZMPop(ctx, ember.ZMin, 1, a.k)) }).first(addLowest),
	}
}

// Ranges by name are for sets whose scores are all equal.
func lexWorkloads() []*workload {
	return []*workload{
		do("ZLEXCOUNT $k $[m $[mj", func(c db, a *call) error { return some(c.ZCount(a.k, a.names())) }),
		do("ZRANGEBYLEX $k $[m $[mj", func(c db, a *call) error { return many(c.ZRange(a.k, a.names())) }),
		do("ZREVRANGEBYLEX $k $[mj $[m", func(c db, a *call) error { return many(c.ZRange(a.k, a.names().Rev())) }),
		do("ZREMRANGEBYLEX $k $[m $[m", func(c db, a *call) error { return some(c.ZRemRange(a.k, ember.ByLex(a.m, a.m))) }).then("ZADD $k 0 $m"),
	}
}

// A search finds about 30 of the places, or most of a small set.
func geoWorkloads() []*workload {
	circle := ember.ByRadius(300, ember.Meters)
	around := func(a *call) ember.GeoQuery {
		return ember.GeoQuery{Center: ember.FromMember(a.m), Shape: circle, Order: ember.NearestFirst}
	}
	at := func(a *call) ember.GeoQuery {
		return ember.GeoQuery{Center: ember.FromLonLat(a.lon, a.lat), Shape: circle}
	}
	return []*workload{
		do("GEOPOS $k $m", func(c db, a *call) error { return present(c.GeoPos(a.k, a.m)) }),
		do("GEOHASH $k $m", func(c db, a *call) error { return present(c.GeoHash(a.k, a.m)) }),
		do("GEODIST $k $m $mj", func(c db, a *call) error { return done(c.GeoDist(a.k, a.m, a.mj, ember.Meters)) }),
		do("GEOSEARCH $k FROMMEMBER $m BYRADIUS 300 m ASC", func(c db, a *call) error { return many(c.GeoSearch(a.k, around(a))) }),
		do("GEOSEARCHSTORE $d $k FROMMEMBER $m BYRADIUS 300 m ASC", func(c db, a *call) error { return some(c.GeoSearchStore(a.d, a.k, around(a))) }).stores(),
		do("GEORADIUSBYMEMBER $k $m 300 m ASC", func(c db, a *call) error { return many(c.GeoSearch(a.k, around(a))) }),
		do("GEORADIUSBYMEMBER_RO $k $m 300 m ASC", func(c db, a *call) error { return many(c.GeoSearch(a.k, around(a))) }),
		do("GEORADIUS $k $lon $lat 300 m", func(c db, a *call) error { return done(c.GeoSearch(a.k, at(a))) }).orZero(),
		do("GEORADIUS_RO $k $lon $lat 300 m", func(c db, a *call) error { return done(c.GeoSearch(a.k, at(a))) }).orZero(),
		do("GEOADD $k $lon $lat $new", func(c db, a *call) error {
			return some(c.GeoAdd(a.k, ember.GeoLocation{Member: a.new, Longitude: a.lon, Latitude: a.lat}))
		}).then("ZREM $k $new"),
	}
}

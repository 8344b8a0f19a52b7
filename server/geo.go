package server

import (
	"math"
	"strconv"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/geo"
)

const (
	radiusSyntax = "[WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] [ASC|DESC]"
	searchSyntax = "<FROMMEMBER member|FROMLONLAT longitude latitude> " +
		"<BYRADIUS radius <M|KM|FT|MI>|BYBOX width height <M|KM|FT|MI>> [ASC|DESC] [COUNT count [ANY]]"
)

var geoCommands = []command{
	{name: "geoadd", arity: -5, flags: flagWrite | flagDenyOOM, keys: keyAt(1, keyRW|keyUpdate),
		run: cmdGeoAdd, syntax: "key [NX|XX] [CH] <longitude latitude member>...",
		summary: "Puts members at positions on the map."},
	{name: "geopos", arity: -2, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess),
		run: cmdGeoPos, syntax: "key [member...]", summary: "Gives the positions of members."},
	{name: "geohash", arity: -2, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess),
		run: cmdGeoHash, syntax: "key [member...]", summary: "Gives the positions of members as geohashes."},
	{name: "geodist", arity: -4, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess),
		run: cmdGeoDist, syntax: "key member1 member2 [M|KM|FT|MI]", summary: "Measures the distance between two members."},
	{name: "geosearch", arity: -7, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess),
		run: cmdGeoSearch, syntax: "key " + searchSyntax + " [WITHCOORD] [WITHDIST] [WITHHASH]",
		summary: "Finds the members in a circle or a box."},
	{name: "geosearchstore", arity: -8, flags: flagWrite | flagDenyOOM, keys: keyAt(1, keyOW|keyUpdate).and(keyAt(2, keyRO|keyAccess)),
		run: cmdGeoSearchStore, syntax: "destination source " + searchSyntax + " [STOREDIST]",
		summary: "Puts the members in a circle or a box at a key."},
	{name: "georadius", arity: -6, flags: flagWrite | flagDenyOOM,
		keys: radiusKeySpecs(6), findKeys: radiusKeys(6),
		run: cmdGeoRadius, syntax: "key longitude latitude radius <M|KM|FT|MI> " + radiusSyntax + " [STORE key|STOREDIST key]",
		summary: "Finds the members around a position, or puts them at a key."},
	{name: "georadius_ro", arity: -6, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess),
		run: cmdGeoRadius, syntax: "key longitude latitude radius <M|KM|FT|MI> " + radiusSyntax,
		summary: "Finds the members around a position."},
	{name: "georadiusbymember", arity: -5, flags: flagWrite | flagDenyOOM,
		keys: radiusKeySpecs(5), findKeys: radiusKeys(5),
		run: cmdGeoRadiusByMember, syntax: "key member radius <M|KM|FT|MI> " + radiusSyntax + " [STORE key|STOREDIST key]",
		summary: "Finds the members around a member, or puts them at a key."},
	{name: "georadiusbymember_ro", arity: -5, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess),
		run: cmdGeoRadiusByMember, syntax: "key member radius <M|KM|FT|MI> " + radiusSyntax,
		summary: "Finds the members around a member."},
}

// radiusKeySpecs describes the keys of a GEORADIUS whose options begin at an index.
func radiusKeySpecs(options int) keySpecs {
	return keyAt(1, keyRO|keyAccess).and(keySpecs{
		{use: keyOW | keyUpdate, index: options, keyword: "STORE", step: 1},
		{use: keyOW | keyUpdate, index: options, keyword: "STOREDIST", step: 1},
	})
}

// radiusKeys finds those keys. A specification would find only the first of two STOREs, and it is the last that counts.
func radiusKeys(options int) func(args []string) []keyRef {
	return func(args []string) []keyRef {
		refs := []keyRef{{1, keyRO | keyAccess}}
		for i := options; i+1 < len(args); i++ {
			if isWord(args[i], "STORE") || isWord(args[i], "STOREDIST") {
				i++
				refs = append(refs, keyRef{i, keyOW | keyUpdate})
			}
		}
		return refs
	}
}

// position reads a longitude and a latitude.
func (a *arguments) position() (longitude, latitude float64) {
	p := geo.Point{Lon: a.float(), Lat: a.float()}
	if !p.Valid() {
		a.fail(refusal(p.Refusal()))
	}
	return p.Lon, p.Lat
}

func (a *arguments) geoUnit() ember.GeoUnit {
	switch a.option() {
	case "KM":
		return ember.Kilometers
	case "FT":
		return ember.Feet
	case "MI":
		return ember.Miles
	case "M":
	default:
		a.fail(refusal("ERR unsupported unit provided. please use M, KM, FT, MI"))
	}
	return ember.Meters
}

func cmdGeoAdd(c *call) error {
	key, o := c.args.next(), zaddOptions{}
	for option := true; option; {
		switch {
		case c.args.accept("NX"):
			o.nx = true
		case c.args.accept("XX"):
			o.xx = true
		case c.args.accept("CH"):
			o.ch = true
		default:
			option = false
		}
	}
	if left := c.args.left(); left == 0 || left%3 != 0 || o.nx && o.xx {
		return errSyntax
	}
	locations := make([]ember.GeoLocation, c.args.left()/3)
	for i := range locations {
		l := &locations[i]
		l.Longitude, l.Latitude = c.args.position()
		l.Member = c.args.next()
	}
	if c.args.err != nil {
		return c.args.err
	}
	return c.reply.int(o.counted(c.db.GeoAddWith(key, o.condition(), locations...)))
}

func cmdGeoPos(c *call) error {
	points, err := c.db.GeoPos(c.args.next(), c.args.rest()...)
	c.reply.Array(len(points))
	for _, p := range points {
		if p.Found {
			c.reply.coordinates(p.Value.Longitude, p.Value.Latitude)
		} else {
			c.reply.NullArray()
		}
	}
	return err
}

func cmdGeoHash(c *call) error {
	return c.reply.optionals(c.db.GeoHash(c.args.next(), c.args.rest()...))
}

func cmdGeoDist(c *call) error {
	key, from, to, unit := c.args.next(), c.args.next(), c.args.next(), ember.Meters
	if c.args.left() == 1 {
		unit = c.args.geoUnit()
	}
	if err := c.args.end(); err != nil {
		return err
	}
	distance, err := c.db.GeoDist(key, from, to, unit)
	if err == nil {
		c.reply.distance(distance)
	}
	return c.reply.nullOr(err)
}

func (r *reply) coordinates(longitude, latitude float64) {
	r.Array(2)
	r.Double(longitude)
	r.Double(latitude)
}

// distance writes four decimals. Redis rounds the product with 10000, and not the exact value.
func (r *reply) distance(d float64) {
	var scratch [32]byte
	n := int64(math.RoundToEven(d * 1e4))
	text := strconv.AppendInt(scratch[:0], n/1e4, 10)
	point := len(text)
	text = strconv.AppendInt(text, 1e4+n%1e4, 10)
	text[point] = '.'
	r.BulkBytes(text)
}

package server

import (
	"cmp"
	"errors"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/seam"
)

// A geoSearch is the arguments of GEOSEARCH or one of its kin.
type geoSearch struct {
	ember.GeoQuery
	key, dest string

	radiusForm bool // the command is one of the GEORADIUS family
	stores     bool
	storesDist bool

	withCoord, withDist, withHash bool
	fromLonLat, byRadius, byBox   bool
	fromMembers                   []string // each that was named; the last is the centre
}

func cmdGeoSearch(c *call) error {
	s := geoSearch{key: c.args.next()}
	return s.run(c)
}

func cmdGeoSearchStore(c *call) error {
	s := geoSearch{dest: c.args.next(), key: c.args.next(), stores: true}
	return s.run(c)
}

func cmdGeoRadius(c *call) error {
	s := geoSearch{key: c.args.next(), radiusForm: true}
	s.readLonLat(&c.args)
	s.readRadius(&c.args)
	return s.run(c)
}

func cmdGeoRadiusByMember(c *call) error {
	s := geoSearch{key: c.args.next(), radiusForm: true}
	s.readMember(&c.args)
	if s.readRadius(&c.args); c.args.err != nil {
		// Redis reads the radius only if there is a key to search.
		if n, err := c.db.ZCard(s.key); n == 0 && err == nil {
			c.args.at, c.args.err, s.Shape = 5, nil, ember.ByRadius(0, ember.Meters)
		}
	}
	return s.run(c)
}

func (s *geoSearch) readLonLat(a *arguments) {
	s.Center, s.fromLonLat = ember.FromLonLat(a.position()), true
}

func (s *geoSearch) readMember(a *arguments) {
	member := a.next()
	s.Center, s.fromMembers = ember.FromMember(member), append(s.fromMembers, member)
}

func (s *geoSearch) readRadius(a *arguments) {
	radius := a.floatOr(refusal("ERR need numeric radius"))
	if radius < 0 {
		a.fail(refusal("ERR radius cannot be negative"))
	}
	s.Shape, s.byRadius = ember.ByRadius(radius, a.geoUnit()), true
}

func (s *geoSearch) readBox(a *arguments) {
	width, height := a.floatOr(refusal("ERR need numeric width")), a.floatOr(refusal("ERR need numeric height"))
	if width < 0 || height < 0 {
		a.fail(refusal("ERR height or width cannot be negative"))
	}
	s.Shape, s.byBox = ember.ByBox(width, height, a.geoUnit()), true
}

func (s *geoSearch) readOption(a *arguments, writes bool) {
	switch option := a.option(); {
	case option == "WITHCOORD":
		s.withCoord = true
	case option == "WITHDIST":
		s.withDist = true
	case option == "WITHHASH":
		s.withHash = true
	case option == "ANY":
		s.Any = true
	case option == "ASC":
		s.Order = ember.NearestFirst
	case option == "DESC":
		s.Order = ember.FarthestFirst
	case option == "COUNT":
		if s.Count = a.int(); s.Count <= 0 {
			a.fail(refusal("ERR COUNT must be > 0"))
		}
	case (option == "STORE" || option == "STOREDIST") && writes && s.radiusForm:
		s.stores, s.storesDist, s.dest = true, option == "STOREDIST", a.next()
		seam.Deprecate(&s.GeoQuery)
	case s.radiusForm:
		a.fail(errSyntax)
	case option == "STOREDIST" && writes:
		s.storesDist = true
	case option == "FROMMEMBER" && a.more() && !s.fromLonLat:
		s.readMember(a)
	case option == "FROMLONLAT" && a.left() >= 2 && s.fromMembers == nil:
		s.readLonLat(a)
	case option == "BYRADIUS" && a.left() >= 2 && !s.byBox:
		s.readRadius(a)
	case option == "BYBOX" && a.left() >= 3 && !s.byRadius:
		s.readBox(a)
	default:
		a.fail(errSyntax)
	}
}

// clash returns the error for options that do not go together.
func (s *geoSearch) clash(name string) error {
	const noWith = " is not compatible with WITHDIST, WITHHASH and WITHCOORD options"
	switch with := s.withCoord || s.withDist || s.withHash; {
	case s.stores && with && s.radiusForm:
		return refusal("ERR STORE option in GEORADIUS" + noWith)
	case s.stores && with:
		return refusal("ERR GEOSEARCHSTORE" + noWith)
	case !s.fromLonLat && s.fromMembers == nil:
		return refusal("ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for " + name)
	case !s.byRadius && !s.byBox:
		return refusal("ERR exactly one of BYRADIUS and BYBOX can be specified for " + name)
	case s.Any && s.Count == 0:
		return refusal("ERR the ANY argument requires COUNT argument")
	}
	return nil
}

// lookAhead returns an error that Redis meets before one in the arguments,
// because it looks up the key first and each member as it is named.
func (s *geoSearch) lookAhead(db ember.Commands) error {
	if n, err := db.ZCard(s.key); n == 0 {
		return err
	}
	for _, member := range s.fromMembers {
		if _, err := db.ZScore(s.key, member); errors.Is(err, ember.ErrNotFound) {
			return refusal("ERR could not decode requested zset member")
		}
	}
	return nil
}

func (s *geoSearch) run(c *call) error {
	for c.args.more() {
		s.readOption(&c.args, c.cmd.flags&flagWrite != 0)
	}
	if err := cmp.Or(c.args.err, s.clash(c.args.all[0])); err != nil || len(s.fromMembers) > 1 {
		if err = cmp.Or(s.lookAhead(c.db), err); err != nil {
			return err
		}
	}
	switch {
	case s.storesDist:
		return c.reply.int(c.db.GeoSearchStoreDist(s.dest, s.key, s.GeoQuery))
	case s.stores:
		return c.reply.int(c.db.GeoSearchStore(s.dest, s.key, s.GeoQuery))
	}
	results, err := c.db.GeoSearch(s.key, s.GeoQuery)
	s.write(&c.reply, results)
	return err
}

func (s *geoSearch) write(r *reply, results []ember.GeoResult) {
	parts := 1
	for _, with := range [...]bool{s.withDist, s.withHash, s.withCoord} {
		if with {
			parts++
		}
	}
	r.Array(len(results))
	for _, result := range results {
		if parts > 1 {
			r.Array(parts)
		}
		if r.Bulk(result.Member); s.withDist {
			r.distance(result.Distance)
		}
		if s.withHash {
			r.Int(result.Hash)
		}
		if s.withCoord {
			r.coordinates(result.Longitude, result.Latitude)
		}
	}
}

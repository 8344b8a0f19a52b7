package ember

import (
	"fmt"
	"slices"

	"github.com/ember/ember/internal/geo"
	"github.com/ember/ember/internal/zset"
)

// A GeoPoint is a position in degrees. Longitude is within ±180, and latitude
// within ±85.05112878. One that is stored is rounded by up to 0.3 metres.
type GeoPoint struct{ Longitude, Latitude float64 }

func (p GeoPoint) point() (geo.Point, error) {
	point := geo.Point{Lon: p.Longitude, Lat: p.Latitude}
	if !point.Valid() {
		return point, invalid(fmt.Sprintf("longitude %v, latitude %v is off the map", p.Longitude, p.Latitude), point.Refusal())
	}
	return point, nil
}

func geoPointOf(score float64) GeoPoint {
	p := geo.PointOf(score)
	return GeoPoint{p.Lon, p.Lat}
}

// A GeoLocation is a member at a position.
type GeoLocation struct {
	Member              string
	Longitude, Latitude float64
}

// A GeoUnit is a unit of distance, as a number of metres.
type GeoUnit float64

// Redis's units.
const (
	Meters     GeoUnit = 1
	Kilometers GeoUnit = 1000
	Feet       GeoUnit = 0.3048
	Miles      GeoUnit = 1609.34
)

var errGeoUnit = invalid("no such unit", "ERR unsupported unit provided. please use M, KM, FT, MI")

func (u GeoUnit) check() error {
	if u != Meters && u != Kilometers && u != Feet && u != Miles {
		return errGeoUnit
	}
	return nil
}

// GeoAdd puts members at their positions, and returns how many were new. The key
// is a sorted set whose scores are geohashes, so [Commands.ZRem] removes a member.
func (c Commands) GeoAdd(key string, locations ...GeoLocation) (added int, err error) {
	result, err := c.GeoAddWith(key, ZAddAlways, locations...)
	return result.Added, err
}

// GeoAddWith is [Commands.GeoAdd] under a condition, such as [ZAddNX] or [ZAddXX].
func (c Commands) GeoAddWith(key string, when ZAddCondition, locations ...GeoLocation) (ZAddResult, error) {
	members := slices.Grow(make([]Z, 0, 4), len(locations))
	for _, l := range locations {
		p, err := GeoPoint{l.Longitude, l.Latitude}.point()
		if err != nil {
			return ZAddResult{}, err
		}
		members = append(members, Z{l.Member, p.Score()})
	}
	return c.ZAddWith(key, when, members...)
}

// GeoPos returns the position of each member.
func (c Commands) GeoPos(key string, members ...string) ([]Optional[GeoPoint], error) {
	return decodeScores(c, key, members, geoPointOf)
}

// GeoHash returns the position of each member as a standard geohash of 11 characters.
func (c Commands) GeoHash(key string, members ...string) ([]Optional[string], error) {
	return decodeScores(c, key, members, func(score float64) string { return geo.PointOf(score).Geohash() })
}

func decodeScores[T any](c Commands, key string, members []string, decode func(float64) T) (results []Optional[T], err error) {
	err = c.readZSet(key, func(z *zset.Set) error {
		results = make([]Optional[T], len(members))
		z.Prefetch(members)
		for i, member := range members {
			if score, ok := z.Score(member); ok {
				results[i] = Optional[T]{decode(score), true}
			}
		}
		return nil
	})
	return results, err
}

// GeoDist returns the distance between two members, or ErrNotFound if either is
// absent. It takes the Earth for a sphere, which is off by up to 0.5%.
func (c Commands) GeoDist(key, member1, member2 string, unit GeoUnit) (distance float64, err error) {
	if err := unit.check(); err != nil {
		return 0, err
	}
	err = c.readZSet(key, func(z *zset.Set) error {
		z.Touch(member2)
		score1, ok1 := z.Score(member1)
		score2, ok2 := z.Score(member2)
		if !ok1 || !ok2 {
			return ErrNotFound
		}
		distance = geo.Distance(geo.PointOf(score1), geo.PointOf(score2)) / float64(unit)
		return nil
	})
	return distance, err
}

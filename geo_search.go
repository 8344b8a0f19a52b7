package ember

import (
	"cmp"
	"slices"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/geo"
	"github.com/ember/ember/internal/seam"
	"github.com/ember/ember/internal/zset"
)

// A GeoQuery says where to search, and which results to keep:
//
//	GeoQuery{Center: FromLonLat(15, 37), Shape: ByRadius(200, Kilometers), Count: 10}
type GeoQuery struct {
	Center GeoCenter
	Shape  GeoShape
	// Order is that of the results. With a Count and without Any, the default is NearestFirst.
	Order GeoOrder
	// Count, unless it is 0, keeps only so many results.
	Count int
	// Any stops the search once it has Count results, which then need not be the nearest.
	Any bool

	spelling
}

type spelling = seam.Spelling

// A GeoCenter is the centre of a search: [FromMember] or [FromLonLat].
type GeoCenter struct {
	set      bool
	isMember bool
	member   string
	point    GeoPoint
}

// FromMember centres a search on a member of the set.
func FromMember(member string) GeoCenter { return GeoCenter{set: true, isMember: true, member: member} }

// FromLonLat centres a search on a position.
func FromLonLat(longitude, latitude float64) GeoCenter {
	return GeoCenter{set: true, point: GeoPoint{longitude, latitude}}
}

// A GeoShape is the area of a search: [ByRadius] or [ByBox].
type GeoShape struct {
	box                   bool
	radius, width, height float64
	unit                  GeoUnit
}

// ByRadius searches a circle. The results' distances are in the same unit.
func ByRadius(radius float64, unit GeoUnit) GeoShape { return GeoShape{radius: radius, unit: unit} }

// ByBox searches a box, so wide from east to west and so high from north to south.
func ByBox(width, height float64, unit GeoUnit) GeoShape {
	return GeoShape{box: true, width: width, height: height, unit: unit}
}

// A GeoOrder is an order of results.
type GeoOrder uint8

// The orders.
const (
	Unsorted      GeoOrder = iota // as they are found, which is as in Redis
	NearestFirst                  // ASC
	FarthestFirst                 // DESC
)

// A GeoResult is a member that a search found.
type GeoResult struct {
	GeoLocation
	Distance float64 // from the centre, in the unit of the search's shape
	Hash     int64   // the member's score
}

var (
	errGeoIncomplete = invalid("a search needs a Center and a Shape", "ERR syntax error")
	errGeoSize       = invalid("the size of a shape is negative or NaN", "ERR radius cannot be negative")
	errGeoOrder      = invalid("no such order", "ERR syntax error")
	errGeoCount      = invalid("the count is negative", "ERR COUNT must be > 0")
	errGeoAny        = invalid("Any needs a Count", "ERR the ANY argument requires COUNT argument")
	errGeoCenter     = errs.Case(errs.NotFound, "the centre is not a member", "ERR could not decode requested zset member")
)

func (q *GeoQuery) check() error {
	switch s := q.Shape; {
	case !q.Center.set || s == GeoShape{}:
		return errGeoIncomplete
	case !(s.radius >= 0 && s.width >= 0 && s.height >= 0): // NaN fails too
		return errGeoSize
	case q.Order > FarthestFirst:
		return errGeoOrder
	case q.Count < 0:
		return errGeoCount
	case q.Any && q.Count == 0:
		return errGeoAny
	}
	return q.Shape.unit.check()
}

// search appends what it finds at key to hits, which is empty, as views and in the order of the results.
func (q *GeoQuery) search(hits []geo.Hit, v engine.View, key string) ([]geo.Hit, error) {
	centre, err := q.Center.point.point()
	if err = cmp.Or(err, q.check()); err != nil {
		return nil, err
	}
	z, err := v.ZSet(key)
	if err != nil || z.Len() == 0 {
		return nil, err
	}
	if q.Center.isMember {
		score, ok := z.Score(q.Center.member)
		if !ok {
			return nil, errGeoCenter
		}
		centre = geo.PointOf(score)
	}
	var area geo.Area
	if s := q.Shape; s.box {
		area = geo.Box(centre, s.width, s.height, float64(s.unit))
	} else {
		area = geo.Circle(centre, s.radius, float64(s.unit))
	}
	if hits = q.scan(hits, z, &area); q.Order != Unsorted || q.Count > 0 && !q.Any {
		hits = geo.Rank(hits, cmp.Or(q.Count, len(hits)), q.Order == FarthestFirst)
	}
	return hits, nil
}

// scan appends the members of z that are in an area.
func (q *GeoQuery) scan(hits []geo.Hit, z *zset.Set, area *geo.Area) []geo.Hit {
	const batch = 16
	kept := 0 // the hits after these are only near
	for member, score := range z.Within(area.AppendRuns(make([][2]float64, 0, geo.MaxRuns))) {
		if !area.Near(score) {
			continue
		}
		if hits = append(hits, geo.Hit{Member: member, Score: score}); len(hits) == kept+batch {
			kept += len(area.Keep(hits[kept:]))
			if hits = hits[:kept]; q.Any && kept >= q.Count {
				break
			}
		}
	}
	if kept += len(area.Keep(hits[kept:])); q.Any {
		kept = min(kept, q.Count)
	}
	return hits[:kept]
}

// GeoSearch returns the members within an area. It gives ErrNotFound if the key
// exists and the centre is not one of its members. It serves GEORADIUS too.
func (c Commands) GeoSearch(key string, q GeoQuery) (results []GeoResult, err error) {
	err = c.read(key, func(v engine.View) error {
		hits, err := q.search(make([]geo.Hit, 0, geo.UsualHits), v, key)
		results = slices.Grow(results, len(hits))[:len(hits)]
		for i := range hits {
			h, r := &hits[i], &results[i]
			r.Member, r.Longitude, r.Latitude = h.Member, h.Point.Lon, h.Point.Lat
			r.Distance, r.Hash = h.Metres/float64(q.Shape.unit), int64(h.Score)
		}
		detach(len(results), func(i int) *string { return &results[i].Member })
		return err
	})
	return results, err
}

// GeoSearchStore replaces dest with the members that [Commands.GeoSearch] finds
// in src, at their positions, and returns how many there are. If none, dest is deleted.
func (c Commands) GeoSearchStore(dest, src string, q GeoQuery) (int, error) {
	return c.geoStore(dest, src, &q, false)
}

// GeoSearchStoreDist is [Commands.GeoSearchStore] with the members' distances as their scores.
func (c Commands) GeoSearchStoreDist(dest, src string, q GeoQuery) (int, error) {
	return c.geoStore(dest, src, &q, true)
}

func (c Commands) geoStore(dest, src string, q *GeoQuery, byDistance bool) (n int, err error) {
	op := event.GeoSearchStore
	if seam.IsDeprecated(q.spelling) {
		op = event.GeoRadiusStore
	}
	err = c.keys(dest, src).Write(func(e *engine.Edit) error {
		hits, err := q.search(make([]geo.Hit, 0, geo.UsualHits), e.View, src)
		if err != nil {
			return err
		}
		entries := make([]zset.Entry, len(hits))
		for i := range hits {
			if entries[i] = (zset.Entry{Member: hits[i].Member, Score: hits[i].Score}); byDistance {
				entries[i].Score = hits[i].Metres / float64(q.Shape.unit)
			}
		}
		if err = e.StoreZSet(dest, zset.Sorted(entries), op); err == nil {
			n = len(entries)
		}
		return err
	})
	return n, err
}

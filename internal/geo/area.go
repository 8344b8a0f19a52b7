package geo

import "math"

// Area is a circle or a box around a centre, in metres.
type Area struct {
	centre Point
	cos    float64 // of the centre's latitude
	round  bool

	// How far the area reaches from its centre, and how far a corner lies.
	halfWidth, halfHeight, radius float64

	// A rectangle of finest cells that holds every point of the area. A cell
	// outside it is refused by comparing its bits, with no trigonometry.
	low, high         cell
	lowBits, highBits uint64
}

// Circle returns the points within radius of centre, measured in units of so many metres.
func Circle(centre Point, radius, unit float64) Area {
	r := radius * unit
	return Area{centre: centre, round: true, halfWidth: r, halfHeight: r, radius: r}.bounded()
}

// Box returns the points within half of height of centre's latitude and, each
// at its own latitude, within half of width of centre's longitude.
func Box(centre Point, width, height, unit float64) Area {
	w, h := width/2, height/2
	radius := math.Sqrt(float64(w*w)+float64(h*h)) * unit
	return Area{centre: centre, halfWidth: w * unit, halfHeight: h * unit, radius: radius}.bounded()
}

func (a Area) bounded() Area {
	a.cos = math.Cos(radians(a.centre.Lat))
	a.high = cell{math.MaxUint32, math.MaxUint32}

	// The margin is many times any rounding error, and more than a cell.
	const margin = 1e-5
	reach := degrees(a.halfHeight/earthRadius) + margin
	if south := a.centre.Lat - reach; south > -MaxLatitude {
		a.low.lat = latitudes.step(south, finest)
	}
	if north := a.centre.Lat + reach; north < MaxLatitude {
		a.high.lat = latitudes.step(north, finest)
	}
	// By the haversine formula, a degree of longitude is shortest at the
	// latitude that is nearest to a pole.
	shortest := math.Cos(radians(min(math.Abs(a.centre.Lat)+reach, MaxLatitude)))
	if sine := sin(min(a.halfWidth/earthRadius, math.Pi)/2) / shortest; sine < 0.9 {
		reach = degrees(2*asin(sine)) + margin
		if math.Abs(a.centre.Lon)+reach < MaxLongitude {
			a.low.lon, a.high.lon = longitudes.step(a.centre.Lon-reach, finest), longitudes.step(a.centre.Lon+reach, finest)
		}
	}
	a.lowBits, a.highBits = a.low.bits(), a.high.bits()
	return a
}

// Near reports whether the point of a score in a run may lie in the area. It
// is a quick test to make before Keep.
func (a *Area) Near(score float64) bool {
	lon, lat := uint64(int64(score))&lonBits, uint64(int64(score))&latBits
	return lon >= a.lowBits&lonBits && lon <= a.highBits&lonBits && lat >= a.lowBits&latBits && lat <= a.highBits&latBits
}

// A Hit is a member that a search has come upon.
type Hit struct {
	Member string
	Score  float64
	Point  Point
	Metres float64 // from the centre
}

// Keep finds the point and distance of each hit from its score, and keeps those
// in the area, in place. Each step is a long chain of operations, so it has a
// loop of its own, in which the processor works on several hits at once.
func (a *Area) Keep(hits []Hit) []Hit {
	for i := range hits {
		hits[i].Point = PointOf(hits[i].Score)
	}
	for i := range hits {
		hits[i].Metres = math.Cos(radians(hits[i].Point.Lat)) // until the next loop
	}
	for i := range hits {
		p, cos := hits[i].Point, hits[i].Metres
		if !a.round && (meridianDistance(p, a.centre) > a.halfHeight ||
			distance(p, Point{a.centre.Lon, p.Lat}, cos, cos) > a.halfWidth) {
			hits[i].Metres = math.NaN()
			continue
		}
		hits[i].Metres = distance(a.centre, p, a.cos, cos)
	}
	reach, n := a.radius, 0
	if !a.round {
		reach = math.Inf(1)
	}
	for i := range hits {
		if hits[n] = hits[i]; hits[i].Metres <= reach {
			n++
		}
	}
	return hits[:n]
}

// neighbours lists the cells that a search visits, in Redis's order, which is
// the order of its unsorted results.
func neighbours() [MaxRuns]struct{ east, north int } {
	return [...]struct{ east, north int }{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}
}

// MaxRuns is the most runs that an area has.
const MaxRuns = 9

// AppendRuns appends the runs of scores to scan, each from its first score up to but
// not including its second. They are the cell of the centre and those around
// it, at a level where the nine cover the area, less what cannot be Near.
func (a *Area) AppendRuns(runs [][2]float64) [][2]float64 {
	low, high := a.corners()
	level := a.level(low, high)
	middle := cellOf(a.centre, level)
	from, to := middle.corners(level)
	last := middle
	for i, n := range neighbours() {
		if level > 1 && (n.north < 0 && from.Lat < low.Lat || n.north > 0 && to.Lat > high.Lat ||
			n.east < 0 && from.Lon < low.Lon || n.east > 0 && to.Lon > high.Lon) {
			continue // the area ends within the middle cell
		}
		c := middle.move(n.east, n.north, level)
		if i > 0 && c == last {
			continue // at level 1, east is west
		}
		last = c

		shift := finest - level
		first := cell{max(c.lon<<shift, a.low.lon), max(c.lat<<shift, a.low.lat)}
		final := cell{min((c.lon+1)<<shift-1, a.high.lon), min((c.lat+1)<<shift-1, a.high.lat)}
		if first.lon > final.lon || first.lat > final.lat {
			continue
		}
		// Past 2^53 a float64 has no odd numbers, so one more might round back.
		end := min(float64(final.bits()+2), float64((c.bits()+1)<<(2*shift)))
		runs = append(runs, [2]float64{float64(first.bits()), end})
	}
	return runs
}

// corners returns Redis's estimate of the area's south-west and north-east
// corners. It is not always wide enough, but it decides which cells are searched.
func (a *Area) corners() (low, high Point) {
	lat := degrees(a.halfHeight / earthRadius)
	poleward := a.centre.Lat + lat
	if a.centre.Lat < 0 {
		poleward = a.centre.Lat - lat
	}
	lon := degrees(a.halfWidth / earthRadius / math.Cos(radians(poleward)))
	return Point{a.centre.Lon - lon, a.centre.Lat - lat}, Point{a.centre.Lon + lon, a.centre.Lat + lat}
}

// level returns the level of the cells to search.
func (a *Area) level(low, high Point) int {
	const halfEquator = 20037726.37
	level := finest
	if a.radius > 0 {
		level = -1
		for r := a.radius; r < halfEquator; r *= 2 {
			level++
		}
		// Cells narrow towards the poles.
		for _, latitude := range [...]float64{66, 80} {
			if math.Abs(a.centre.Lat) > latitude {
				level--
			}
		}
		level = min(max(level, 1), finest)
	}
	middle := cellOf(a.centre, level)
	from, _ := middle.move(-1, -1, level).corners(level)
	_, to := middle.move(1, 1, level).corners(level)
	if level > 1 && (from.Lon > low.Lon || from.Lat > low.Lat || to.Lon < high.Lon || to.Lat < high.Lat) {
		level--
	}
	return level
}

// move returns a neighbour. Both axes wrap around.
func (c cell) move(east, north, level int) cell {
	mask := uint32(1)<<level - 1
	if east != 0 {
		c.lon = (c.lon + uint32(east)) & mask
	}
	if north != 0 {
		c.lat = (c.lat + uint32(north)) & mask
	}
	return c
}

func (c cell) corners(level int) (low, high Point) {
	return Point{longitudes.edge(c.lon, level), latitudes.edge(c.lat, level)},
		Point{longitudes.edge(c.lon+1, level), latitudes.edge(c.lat+1, level)}
}

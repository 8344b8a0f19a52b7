package geo

import "math"

// earthRadius is Redis's, in metres.
const earthRadius = 6372797.560856

const radiansPerDegree = float64(math.Pi) / 180

func radians(degrees float64) float64 { return float64(degrees * radiansPerDegree) }
func degrees(radians float64) float64 { return radians / radiansPerDegree }

// Distance returns the metres between two points on a sphere, by the haversine formula.
func Distance(p, q Point) float64 {
	return distance(p, q, math.Cos(radians(p.Lat)), math.Cos(radians(q.Lat)))
}

// distance is Distance for a caller that has the cosines of the latitudes.
func distance(p, q Point, cosP, cosQ float64) float64 {
	v := sin((radians(q.Lon) - radians(p.Lon)) / 2)
	if v == 0 {
		return meridianDistance(p, q)
	}
	u := sin((radians(q.Lat) - radians(p.Lat)) / 2)
	return 2 * earthRadius * asin(math.Sqrt(float64(u*u)+float64(cosP*cosQ*v*v)))
}

// meridianDistance returns the metres between the latitudes of two points.
func meridianDistance(p, q Point) float64 {
	return earthRadius * math.Abs(radians(q.Lat)-radians(p.Lat))
}

// sin is math.Sin. Up to 1/16 it sums Taylor's series, as asin does, and as exactly.
func sin(x float64) float64 {
	if math.Abs(x) > 1.0/16 {
		return math.Sin(x)
	}
	s := x * x
	return x - x*s*(1.0/6-s*(1.0/120-s*(1.0/5040-s*(1.0/362880))))
}

// asin is math.Asin for x >= 0. Up to 1/16, which is 800 km, it sums Taylor's
// series instead: that is faster, and rounds as C's library does, where
// math.Asin is often a bit or two off. The first term left out is under 2^-62 x.
func asin(x float64) float64 {
	if x > 1.0/16 {
		x = min(x, 1)
		return math.Atan2(x, math.Sqrt((1-x)*(1+x))) // math.Asin's 1-x*x loses digits near the antipode
	}
	s := x * x
	return x + x*s*(1.0/6+s*(3.0/40+s*(5.0/112+s*(35.0/1152+s*(63.0/2816+s*(231.0/13312))))))
}

// Package geo maps places to the scores of a sorted set, as Redis does.
//
// Longitude and latitude are each cut into 2^26 steps, and the bits of the two
// step numbers are interleaved, longitude above latitude. The 52 bits fit a
// float64 exactly, and name a cell of about 0.6 by 0.3 metres. The cells that
// share a prefix of 2n bits make up one cell of level n, so every such larger
// cell is one run of scores, and a search scans a few runs.
//
// The order of floating-point operations here decides the last digit of a
// reply. A conversion such as float64(x*y) keeps the compiler from fusing the
// product with a sum, which it would do on some processors only.
package geo

import (
	"fmt"
	"math"
	"strings"
)

// The limits of a position, in degrees. Latitude ends where Web Mercator does.
const (
	MaxLongitude = 180
	MaxLatitude  = 85.05112878
)

const (
	finest = 26 // the level of a stored cell

	latBits = 0x5555555555555555
	lonBits = latBits << 1
)

// Point is a position in degrees.
type Point struct{ Lon, Lat float64 }

// Valid reports whether p lies within the limits.
func (p Point) Valid() bool {
	return math.Abs(p.Lon) <= MaxLongitude && math.Abs(p.Lat) <= MaxLatitude
}

// Refusal returns Redis's reply to a point that is not valid.
func (p Point) Refusal() string {
	pair := fmt.Sprintf("%f,%f", p.Lon, p.Lat)
	return "ERR invalid longitude,latitude pair " + strings.NewReplacer("+Inf", "inf", "Inf", "inf").Replace(pair)
}

// Score returns the score of the cell that holds p, which must be valid.
func (p Point) Score() float64 { return float64(cellOf(p, finest).bits()) }

// Bits returns the cell's number that a score stands for. ZADD can store any
// score, and one that is no cell's is converted as Redis does on amd64.
func Bits(score float64) uint64 {
	switch {
	case score >= 1<<64:
		return 0
	case score >= 0:
		return uint64(score)
	default:
		return uint64(int64(max(score, math.MinInt64)))
	}
}

// PointOf returns the centre of the cell that a score stands for.
func PointOf(score float64) Point {
	bits := Bits(score)
	return Point{longitudes.centre(squeeze(bits >> 1)), latitudes.centre(squeeze(bits))}
}

// Geohash returns p as a standard geohash, whose latitude runs to the poles.
// The last of its eleven characters is always "0", as 52 bits fill only ten.
func (p Point) Geohash() string {
	const alphabet = "0123456789bcdefghjkmnpqrstuvwxyz"
	bits := cell{longitudes.step(p.Lon, finest), axis(90).step(p.Lat, finest)}.bits()
	text := [11]byte{10: '0'}
	for i := range 10 {
		text[i] = alphabet[bits>>(2*finest-5*(i+1))&31]
	}
	return string(text[:])
}

// An axis runs from minus its value to plus its value.
type axis float64

const (
	longitudes axis = MaxLongitude
	latitudes  axis = MaxLatitude
)

// step returns which of the 2^level steps holds x. The axis's upper end is in
// a step of its own, one past the last.
func (a axis) step(x float64, level int) uint32 {
	return uint32((x + float64(a)) / float64(2*a) * float64(uint32(1)<<level))
}

// edge returns where a step begins.
func (a axis) edge(step uint32, level int) float64 {
	return float64(float64(step)/float64(uint32(1)<<level)*float64(2*a)) - float64(a)
}

func (a axis) centre(step uint32) float64 {
	return min((a.edge(step, finest)+a.edge(step+1, finest))/2, float64(a))
}

// cell is a pair of steps of one level.
type cell struct{ lon, lat uint32 }

func cellOf(p Point, level int) cell {
	return cell{longitudes.step(p.Lon, level), latitudes.step(p.Lat, level)}
}

func (c cell) bits() uint64 { return spread(c.lon)<<1 | spread(c.lat) }

// spread moves bit i to bit 2i.
func spread(step uint32) uint64 {
	x := uint64(step)
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x | x<<4) & 0x0f0f0f0f0f0f0f0f
	x = (x | x<<2) & 0x3333333333333333
	return (x | x<<1) & latBits
}

// squeeze moves bit 2i to bit i, and drops the odd bits.
func squeeze(x uint64) uint32 {
	x &= latBits
	x = (x | x>>1) & 0x3333333333333333
	x = (x | x>>2) & 0x0f0f0f0f0f0f0f0f
	x = (x | x>>4) & 0x00ff00ff00ff00ff
	x = (x | x>>8) & 0x0000ffff0000ffff
	return uint32(x | x>>16)
}

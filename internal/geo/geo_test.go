package geo

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The expected values in this file are Redis 8.8's replies.

func TestScoresAndHashes(t *testing.T) {
	for _, c := range []struct {
		added, stored Point
		score         float64
		hash          string
	}{
		{Point{13.361389, 38.115556}, Point{13.361389338970184, 38.1155563954963}, 3479099956230698, "sqc8b49rny0"},
		{Point{0, 0}, Point{2.682209014892578e-6, 1.2673605809254695e-6}, 3377699720527872, "s0000000000"},
		{Point{-180, -MaxLatitude}, Point{-179.99999731779099, -85.05112751263943}, 0, "00bh0hbj200"},
		{Point{180, MaxLatitude}, Point{180, MaxLatitude}, 13510798882111488, "bp05b5048p0"},
	} {
		assert.Equal(t, c.score, c.added.Score())
		assert.Equal(t, c.stored, PointOf(c.score))
		assert.Equal(t, c.hash, c.stored.Geohash())
	}
}

func TestScoresThatAreNoCell(t *testing.T) {
	for score, want := range map[float64]Point{
		-5:           {180, MaxLatitude},
		1.5:          {-179.99999731779099, -85.05112497791825},
		1e19:         {180, MaxLatitude},
		math.Inf(1):  {-179.99999731779099, -85.05112751263943},
		math.Inf(-1): {180, -85.05112751263943},
	} {
		assert.Equal(t, want, PointOf(score), score)
	}
}

func TestValid(t *testing.T) {
	for _, p := range []Point{{180.0001, 0}, {0, -85.06}, {math.NaN(), 0}, {0, math.Inf(1)}} {
		assert.False(t, p.Valid(), p)
	}
}

func TestDistance(t *testing.T) {
	assert.InDelta(t, 166274.1516, Distance(PointOf(3479099956230698), PointOf(3479447370796909)), 0.00005)
	assert.InDelta(t, math.Pi*earthRadius, Distance(Point{-90, 10}, Point{90, -10}), 1)
	for x := 1e-9; x < 1; x *= 1.1 {
		assert.InEpsilon(t, math.Asin(x), asin(x), 1e-14)
		assert.InEpsilon(t, math.Sin(-x), sin(-x), 3e-16)
	}
}

func TestRunsHoldEachPointOfTheAreaOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	around := func(x, reach, limit float64) float64 { return max(-limit, min(x+reach*(2*r.Float64()-1), limit)) }
	inside := 0
	for range 3000 {
		// Redis's choice of cells misses points of areas that are huge and near a pole.
		centre, size := Point{around(0, 181, 179.9999), around(0, 60, 60)}, math.Pow(10, 6*r.Float64())
		area := Circle(centre, size, 1)
		if r.IntN(2) == 0 {
			area = Box(centre, 2*size*r.Float64(), 2*size*r.Float64(), 1)
		}
		for range 50 {
			lon := math.Remainder(around(centre.Lon, size/50e3, 360), 360)
			score := Point{lon, around(centre.Lat, size/100e3, MaxLatitude)}.Score()
			if len(area.Keep([]Hit{{Score: score}})) == 0 {
				continue
			}
			inside++
			runs := 0
			for _, run := range area.AppendRuns(nil) {
				if run[0] <= score && score < run[1] {
					runs++
				}
			}
			if runs != 1 || !area.Near(score) {
				require.Failf(t, "point missed", "%v is in %d runs of %+v", PointOf(score), runs, area)
			}
		}
	}
	assert.Greater(t, inside, 20_000)
}

func TestRankAgreesWithSorting(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for size := range 200 {
		hits, metres := make([]Hit, size), make([]float64, size)
		for i := range hits {
			metres[i] = float64(r.IntN(1 + size%30))
			hits[i] = Hit{Score: float64(i), Metres: metres[i]}
		}
		n, sorted, seen := r.IntN(size+1), slices.Sorted(slices.Values(metres)), map[float64]bool{}
		farthest := r.IntN(2) == 0
		if farthest {
			slices.Reverse(sorted)
		}
		for i, hit := range Rank(hits, n, farthest) {
			require.Equal(t, [2]float64{sorted[i], sorted[i]}, [2]float64{hit.Metres, metres[int(hit.Score)]})
			seen[hit.Score] = true
		}
		require.Len(t, seen, n)
	}
}

package ember_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ember/ember"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scattered returns n members in a square of ten degrees.
func scattered(n int) []ember.GeoLocation {
	r, places := rand.New(rand.NewPCG(1, 2)), make([]ember.GeoLocation, n)
	for i := range places {
		places[i] = ember.GeoLocation{Member: fmt.Sprintf("member:%09d", i), Longitude: 10 * r.Float64(), Latitude: 40 + 10*r.Float64()}
	}
	return places
}

func TestGeoSearchFindsWhatMeasuringEveryMemberDoes(t *testing.T) {
	s, _ := newStore(t)
	places := scattered(2000)
	must(s.GeoAdd("g", places...))
	found := func(q ember.GeoQuery) (members []ember.Z) {
		for _, result := range must(s.GeoSearch("g", q)) {
			members = append(members, ember.Z{Member: result.Member, Score: result.Distance})
		}
		return members
	}
	for i, centre := range places[:20] {
		radius := float64(30 + 15*i)
		var want []ember.Z
		for _, p := range places {
			if d := must(s.GeoDist("g", centre.Member, p.Member, ember.Miles)); d <= radius {
				want = append(want, ember.Z{Member: p.Member, Score: d})
			}
		}
		slices.SortFunc(want, func(a, b ember.Z) int { return cmp.Compare(a.Score, b.Score) })

		q := ember.GeoQuery{Center: ember.FromMember(centre.Member), Shape: ember.ByRadius(radius, ember.Miles)}
		unsorted := found(q)
		require.Len(t, unsorted, len(want))
		must(s.GeoSearchStoreDist("near", "g", q))
		require.Equal(t, want, must(s.ZRange("near", ember.Range{})))
		q.Count, q.Any = 3, true
		require.Equal(t, unsorted[:3], found(q))
		q.Any = false
		require.Equal(t, want[:3], found(q))
		q.Order = ember.FarthestFirst
		slices.Reverse(want)
		require.Equal(t, want[:3], found(q))
	}
}

func TestGeoBadInputChangesNothing(t *testing.T) {
	s, _ := newStore(t)
	must(s.GeoAdd("g", ember.GeoLocation{Member: "a"}))
	here, near := ember.FromLonLat(0, 0), ember.ByRadius(1, ember.Meters)
	for _, q := range []ember.GeoQuery{
		{Center: here},
		{Shape: near},
		{Center: ember.FromLonLat(0, 86), Shape: near},
		{Center: here, Shape: ember.ByRadius(math.NaN(), ember.Meters)},
		{Center: here, Shape: ember.ByBox(1, -1, ember.Meters)},
		{Center: here, Shape: ember.ByRadius(1, 0)},
		{Center: here, Shape: near, Order: 9},
		{Center: here, Shape: near, Count: -1},
		{Center: here, Shape: near, Any: true},
	} {
		assert.ErrorIs(t, errOf(s.GeoSearchStore("g", "absent", q)), ember.ErrInvalid, q)
	}
	assert.ErrorIs(t, errOf(s.GeoAdd("g", ember.GeoLocation{}, ember.GeoLocation{Longitude: math.NaN()})), ember.ErrInvalid)
	assert.ErrorIs(t, errOf(s.GeoSearch("g", ember.GeoQuery{Center: ember.FromMember("b"), Shape: near})), ember.ErrNotFound)
	assert.ErrorIs(t, errOf(s.GeoDist("g", "a", "b", ember.Feet)), ember.ErrNotFound)
	assert.Equal(t, []ember.Optional[string]{{Value: "s0000000000", Found: true}, {}}, must(s.GeoHash("g", "a", "")))
}

func BenchmarkGeoSearch(b *testing.B) {
	s, places := ember.New(), scattered(1_000_000)
	defer s.Close()
	must(s.GeoAdd("g", places...))
	for _, radius := range []float64{2, 20} {
		b.Run(fmt.Sprint(radius, "km"), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				p := places[i%len(places)]
				must(s.GeoSearch("g", ember.GeoQuery{
					Center: ember.FromLonLat(p.Longitude, p.Latitude), Shape: ember.ByRadius(radius, ember.Kilometers), Order: ember.NearestFirst,
				}))
			}
		})
	}
}

func ExampleCommands_GeoSearch() {
	store := ember.New()
	defer store.Close()

	_, _ = store.GeoAdd("cities",
		ember.GeoLocation{Member: "Lisbon", Longitude: -9.139, Latitude: 38.722},
		ember.GeoLocation{Member: "Porto", Longitude: -8.611, Latitude: 41.150},
		ember.GeoLocation{Member: "Madrid", Longitude: -3.704, Latitude: 40.417})

	near, _ := store.GeoSearch("cities", ember.GeoQuery{
		Center: ember.FromLonLat(-8.429, 40.211),
		Shape:  ember.ByRadius(250, ember.Kilometers),
		Order:  ember.NearestFirst,
	})
	for _, city := range near {
		fmt.Printf("%s %.0f km\n", city.Member, city.Distance)
	}
	// Output:
	// Porto 106 km
	// Lisbon 176 km
}

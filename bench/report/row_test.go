package report

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARowIsJudgedAgainstItsBestPeer(t *testing.T) {
	peers := []Figure{{"a", 300}, {"b", 200}, {"c", 400}}
	time := Row{Name: "time", Unit: Nanoseconds, Ember: 100, Peers: peers, Target: Times(2)}
	rate := Row{Name: "rate", Unit: PerSecond, Ember: 200, Peers: peers, Target: Times(1)}
	bound := Row{Name: "bound", Unit: Number, Ember: 1.2, Target: Between(0.85, 1.1)}
	assert.Equal(t, []string{"time", "2x", "100 ns", "a 300 ns, b 200 ns, c 400 ns", "2x met"}, time.cells())
	assert.Equal(t, []string{"rate", "0.50x", "200/s", "a 300/s, b 200/s, c 400/s", "1x MISSED"}, rate.cells())
	assert.Equal(t, []string{"bound", "", "1.20", "", "≥ 0.85, ≤ 1.10 MISSED"}, bound.cells())

	table := Table{Rows: []Row{time, rate, bound}}
	assert.InDelta(t, 1, table.Mean(), 1e-9)
	assert.Equal(t, []Row{bound, rate, time}, table.worstFirst())
}

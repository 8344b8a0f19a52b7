package hll

import "math"

// A histogram counts the registers that hold each value.
type histogram [64]int32

// addRuns counts the registers of a sparse body.
func (h *histogram) addRuns(body []byte) error {
	h[0] = registers
	return eachValue(body, func(_ int, r run) {
		h[r.value] += int32(r.count)
		h[0] -= int32(r.count)
	})
}

// estimate is the improved estimator of Otmar Ertl's "New cardinality estimation
// algorithms for HyperLogLog sketches". Here and below, a product is converted
// to float64 before it is added, lest a fused instruction round it differently.
func (h *histogram) estimate() int64 {
	const (
		m     = float64(registers)
		alpha = float64(0.721347520444481703680) // 1 / (2 ln 2)
	)
	z := float64(m * tau((m-float64(h[maxRank]))/m))
	for rank := maxRank - 1; rank >= 1; rank-- {
		if z != 0 || h[rank] != 0 { // most high values are in no register
			z = (z + float64(h[rank])) / 2
		}
	}
	z += float64(m * sigma(float64(h[0])/m))
	n := math.Round(alpha * m * m / z)
	if n >= 1<<63 {
		return math.MinInt64 // as Redis answers for a made-up sketch of huge registers
	}
	return int64(n)
}

// sigma corrects for the share x of registers that are zero.
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	sum := x
	for weight, last := 1.0, -1.0; sum != last; weight *= 2 {
		x *= x
		last, sum = sum, sum+float64(x*weight)
	}
	return sum
}

// tau corrects for the share 1-x of registers that are full.
func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	sum := 1 - x
	for weight, last := 0.5, -1.0; sum != last; weight /= 2 {
		x = math.Sqrt(x)
		last, sum = sum, sum-float64((1-x)*(1-x)*weight)
	}
	return sum / 3
}

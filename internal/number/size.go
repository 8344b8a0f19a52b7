package number

import (
	"math"
	"strconv"
	"strings"
)

// ParseSize reads a size as Redis does: "1k" is 1000 and "1kb" is 1024, in either case.
func ParseSize(s string) (int64, bool) {
	suffix := strings.TrimLeft(s, "0123456789")
	unit := map[string]int64{
		"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30,
	}[strings.ToLower(suffix)]
	n, err := strconv.ParseInt(s[:len(s)-len(suffix)], 10, 64)
	return n * unit, err == nil && unit != 0 && n <= math.MaxInt64/unit
}

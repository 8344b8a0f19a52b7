package ember_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ember/ember"
)

type crashHistory struct{ *rand.Rand }

func newCrashHistory(seed uint64) *crashHistory { return &crashHistory{rand.New(rand.NewPCG(seed, 1))} }

func (h *crashHistory) step(s *ember.Store, clock *ember.ManualClock) error {
	key := func() string { return fmt.Sprint("k", h.IntN(12)) }
	value := strings.Repeat(fmt.Sprint(h.Uint32()), 1+h.IntN(20))
	switch h.IntN(8) {
	case 0:
		clock.Advance(time.Second)
		return nil
	case 1:
		return s.SetEx(key(), value, 2*time.Second)
	case 2:
		return errOf(s.Del(key(), key()))
	case 3:
		return s.Update(func(tx *ember.Tx) error {
			_ = tx.Set(key(), value)
			return tx.Set(key(), value)
		})
	}
	return s.Set(key(), value)
}

func digestOf(_ testing.TB, s *ember.Store) string {
	var lines []string
	for key := range s.Scan(ember.ScanOptions{}) {
		at, _ := s.ExpireTime(key)
		lines = append(lines, fmt.Sprintln(key, must(s.Get(key)), at))
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

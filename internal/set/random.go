package set

import (
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/ember/ember/internal/hashtable"
)

// Random returns a member, each with the same chance. The set must not be empty.
func (s *Set) Random(r *rand.Rand) string {
	switch {
	case s.table != nil:
		member, _ := s.table.Random(r)
		return hashtable.Keep(member)
	case s.ints != nil:
		return strconv.FormatInt(s.ints.at(r.IntN(s.Len())), 10)
	}
	return strings.Clone(s.list.At(r.IntN(s.Len())))
}

// Sample returns n distinct members, or all in order if there are no more. Every
// choice of n has the same chance.
func (s *Set) Sample(r *rand.Rand, n int) []string {
	switch {
	case n <= 0:
		return nil
	case n >= s.Len():
		return s.Members()
	case n == 1:
		return []string{s.Random(r)}
	case s.table != nil:
		members := make([]string, 0, n)
		s.table.Sample(r, n, func(member, _ string) { members = append(members, hashtable.Keep(member)) })
		return members
	}
	members := s.Members()
	for i := range n {
		j := i + r.IntN(len(members)-i)
		members[i], members[j] = members[j], members[i]
	}
	return members[:n:n]
}

// Draw returns n members that are picked independently, and so may repeat.
func (s *Set) Draw(r *rand.Rand, n int) []string {
	if s.Len() == 0 || n <= 0 {
		return nil
	}
	members := make([]string, n)
	if n < s.Len()/4 {
		for i := range members {
			members[i] = s.Random(r)
		}
		return members
	}
	all := s.Members()
	for i := range members {
		members[i] = all[r.IntN(len(all))]
	}
	return members
}

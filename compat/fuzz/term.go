package fuzz

import (
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/ember/ember/internal/probe"
)

// A term is a piece of a grammar. It adds its arguments to a draft.
type term func(*draft)

// A draft is the commands of one line, as they are being drawn.
type draft struct {
	rand *rand.Rand
	n    int
	done []probe.Command
	args probe.Command
}

func draw(t term, r *rand.Rand) []probe.Command {
	d := draft{rand: r, n: 1 + r.IntN(3)}
	t(&d)
	return append(d.done, d.args)
}

func count(d *draft) { d.args = append(d.args, strconv.Itoa(d.n)) }

func nextCommand(d *draft) { d.done, d.args = append(d.done, d.args), nil }

func firstArgument(d *draft) {
	first := d.args
	if len(d.done) > 0 {
		first = d.done[0]
	}
	d.args = append(d.args, first[1])
}

func literal(text string) term {
	return func(d *draft) { d.args = append(d.args, text) }
}

func between(low, high int64) term {
	return func(d *draft) { d.args = append(d.args, strconv.FormatInt(low+d.rand.Int64N(high-low+1), 10)) }
}

func sequence(terms []term) term {
	return func(d *draft) {
		for _, t := range terms {
			t(d)
		}
	}
}

func choice(terms []term) term {
	return func(d *draft) { terms[d.rand.IntN(len(terms))](d) }
}

func options(terms []term) term {
	return func(d *draft) {
		// The smaller of two draws favours few options, which are the ones that seldom clash.
		n := min(d.rand.IntN(len(terms)+1), d.rand.IntN(6))
		for _, i := range d.rand.Perm(len(terms))[:n] {
			terms[i](d)
		}
		if d.rand.IntN(16) == 0 {
			choice(terms)(d)
		}
	}
}

func times(t term, n int) term {
	return func(d *draft) {
		for range n {
			t(d)
		}
	}
}

func counted(t term) term {
	return func(d *draft) { times(t, d.n)(d) }
}

func several(t term) term {
	return func(d *draft) {
		most := 3
		if d.rand.IntN(8) == 0 {
			most = 12
		}
		times(t, 1+d.rand.IntN(most))(d)
	}
}

func joined(t term) term {
	return func(d *draft) {
		start := len(d.args)
		t(d)
		d.args = append(d.args[:start], strings.Join(d.args[start:], ""))
	}
}

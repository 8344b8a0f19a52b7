package report

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
)

const (
	chartWidth = 820
	chartTop   = 64 // room for the title and the key

	ink    = "#24292f"
	faint  = "#d8dee4"
	better = "#2166ac"
	short  = "#e6a23c"
	worse  = "#b2182b"
)

// A canvas is an SVG image with a logarithmic axis of ratios. It has a background of its own, to be legible on dark pages.
type canvas struct {
	bytes.Buffer
	left, right float64 // the axis's ends, in pixels
	lo, hi      float64 // and as powers of two; ratios beyond them are drawn at the end
}

func chart(t Table) []byte {
	rows := t.ratios()
	c := &canvas{left: 330, right: chartWidth - 110, hi: 1}
	for _, r := range rows {
		power := math.Log2(max(r.Ratio(), r.Target.Ratio))
		c.lo, c.hi = max(-4, min(c.lo, math.Floor(math.Log2(r.Ratio())))), min(7, max(c.hi, math.Ceil(power)))
	}
	if len(rows) > longTable {
		c.histogram(t, rows)
	} else {
		c.bars(t, rows)
	}
	c.WriteString("</svg>\n")
	return c.Bytes()
}

func (c *canvas) bars(t Table, rows []Row) {
	const step = 22
	c.frame(t.Title, "Times better than the best peer; a black mark is the target", float64(chartTop+step*len(rows)))
	for i, r := range rows {
		y, from, to, colour := float64(chartTop+step*i), c.x(1), c.x(r.Ratio()), better
		if r.Ratio() < 1 {
			from, to, colour = to, from, worse
		} else if r.Missed() {
			colour = short
		}
		c.text(c.left-10, y+15, "end", r.Name)
		c.rect(from, y+4, max(to-from, 1), step-8, colour)
		if r.Target.Ratio > 0 {
			c.rect(c.x(r.Target.Ratio)-1, y+2, 2, step-4, ink)
		}
		c.text(c.right+8, y+15, "start", times(r.Ratio())+" "+r.Best().Peer)
	}
}

func (c *canvas) histogram(t Table, rows []Row) {
	const height, binsPerPower = 150, 3
	c.left, c.right = 40, chartWidth-40
	c.frame(t.Title, fmt.Sprintf("%d rows by their ratio to the best peer; geometric mean %s", len(rows), times(t.Mean())), chartTop+height)
	bins := make([]int, int(c.hi-c.lo)*binsPerPower)
	for _, r := range rows {
		bins[max(0, min(len(bins)-1, int(math.Floor((math.Log2(r.Ratio())-c.lo)*binsPerPower))))]++
	}
	width := (c.right - c.left) / float64(len(bins))
	for i, n := range bins {
		if n == 0 {
			continue
		}
		x, h, colour := c.left+width*float64(i), max(1, (height-18)*float64(n)/float64(slices.Max(bins))), better
		if i < int(-c.lo)*binsPerPower {
			colour = worse
		}
		c.rect(x+1, chartTop+height-h, width-2, h, colour)
		c.text(x+width/2, chartTop+height-h-4, "middle", fmt.Sprint(n))
	}
}

// frame draws the title and the axis, for a plot that reaches down to bottom.
func (c *canvas) frame(title, key string, bottom float64) {
	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="12" fill="%s">`+"\n", chartWidth, int(bottom)+30, ink)
	c.rect(0, 0, chartWidth, bottom+30, "#fff")
	fmt.Fprintf(c, `<text x="16" y="26" font-size="15" font-weight="bold">%s</text>`+"\n", html.EscapeString(title))
	c.text(16, 46, "start", key)
	for power := c.lo; power <= c.hi; power++ {
		x, colour, label := c.x(math.Exp2(power)), faint, fmt.Sprintf("%gx", math.Exp2(power))
		if power == 0 {
			colour = ink
		} else if power < 0 {
			label = fmt.Sprintf("1/%g", math.Exp2(-power))
		}
		c.rect(x-0.5, chartTop, 1, bottom-chartTop+4, colour)
		c.text(x, bottom+18, "middle", label)
	}
}

func (c *canvas) x(ratio float64) float64 {
	return c.left + (c.right-c.left)*(max(c.lo, min(c.hi, math.Log2(ratio)))-c.lo)/(c.hi-c.lo)
}

func (c *canvas) rect(x, y, width, height float64, colour string) {
	fmt.Fprintf(c, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>`+"\n", x, y, width, height, colour)
}

func (c *canvas) text(x, y float64, anchor, s string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`+"\n", x, y, anchor, html.EscapeString(s))
}

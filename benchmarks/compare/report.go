package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// row is one case: our time and the fastest peer's, in nanoseconds.
type row struct {
	name, peer   string
	ours, theirs float64
}

func (r row) speedUp() float64 { return r.theirs / r.ours }

// tabulate returns the cases that we and at least one peer have measured.
func tabulate(ours *side, peers []*side) (rows []row) {
	for _, name := range ours.order {
		r := row{name: name, theirs: math.Inf(1)}
		r.ours, _ = ours.median(name)
		for _, peer := range peers {
			if time, ok := peer.median(name); ok && time < r.theirs {
				r.theirs, r.peer = time, peer.name
			}
		}
		if r.peer != "" {
			rows = append(rows, r)
		}
	}
	return rows
}

func table(rows []row) string {
	var text strings.Builder
	text.WriteString("| Case | pgas | Fastest peer | Speed-up | That peer |\n|---|--:|--:|--:|---|\n")
	logs := 0.0
	for _, r := range rows {
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s |\n", r.name, duration(r.ours), duration(r.theirs), figure(r.speedUp()), r.peer)
		logs += math.Log(r.speedUp())
	}
	fmt.Fprintf(&text, "| Geometric mean | | | %s | |\n", figure(math.Exp(logs/float64(len(rows)))))
	return text.String()
}

// figure rounds to about three digits.
func figure(x float64) string {
	return fmt.Sprintf("%.*f", min(max(2-int(math.Log10(x)), 0), 2), x)
}

func duration(nanoseconds float64) string {
	switch {
	case nanoseconds < 1e3:
		return figure(nanoseconds) + " ns"
	case nanoseconds < 1e6:
		return figure(nanoseconds/1e3) + " µs"
	}
	return figure(nanoseconds/1e6) + " ms"
}

// svg draws a bar for each row, from a tie to its speed-up, on a logarithmic scale.
func svg(rows []row, title string) string {
	const left, width, top, pitch = 220.0, 500.0, 56, 15
	least, most := -1.0, 1.0 // powers of two
	for _, r := range rows {
		least, most = min(least, math.Floor(math.Log2(r.speedUp()))), max(most, math.Ceil(math.Log2(r.speedUp())))
	}
	x := func(speedUp float64) float64 { return left + width*(math.Log2(speedUp)-least)/(most-least) }
	bottom := top + pitch*len(rows)

	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="780" height="%d" font-family="sans-serif" font-size="11">`+"\n", bottom+10)
	fmt.Fprintf(&out, `<rect width="780" height="%d" fill="white"/><text x="%g" y="22" font-size="15">%s</text>`+"\n", bottom+10, left, html.EscapeString(title))
	for power := least; power <= most; power++ {
		at := math.Exp2(power)
		fmt.Fprintf(&out, `<path d="M%.1f %dV%d" stroke="#ccc"/><text x="%.1f" y="%d" text-anchor="middle">%g×</text>`+"\n", x(at), top-4, bottom, x(at), top-8, at)
	}
	for i, r := range rows {
		y, from, to, colour := top+pitch*i, x(1), x(r.speedUp()), "#2b7bba"
		if to < from {
			from, to, colour = to, from, "#d9622b"
		}
		fmt.Fprintf(&out, `<text x="%g" y="%d" text-anchor="end">%s</text>`, left-8, y+10, html.EscapeString(r.name))
		fmt.Fprintf(&out, `<rect x="%.1f" y="%d" width="%.1f" height="11" fill="%s"/>`, from, y+1, to-from, colour)
		fmt.Fprintf(&out, `<text x="%.1f" y="%d">%s</text>`+"\n", to+4, y+10, figure(r.speedUp()))
	}
	return out.String() + "</svg>\n"
}

package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Print writes tables as plain text, with the worst ratio first and at most limit rows of each.
func Print(w io.Writer, tables []Table, limit int) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, t := range tables {
		fmt.Fprintf(out, "\n%s\n%s\n", t.Title, strings.Join(columns(), "\t"))
		rows := t.worstFirst()
		for _, r := range rows[:min(limit, len(rows))] {
			fmt.Fprintln(out, strings.Join(r.cells(), "\t"))
		}
		if len(rows) > limit {
			fmt.Fprintf(out, "... and %d better rows\n", len(rows)-limit)
		}
		if len(t.ratios()) > 1 {
			fmt.Fprintln(out, "geometric mean", t.meanText())
		}
	}
	return out.Flush()
}

package report

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A table of more than longTable rows is drawn as a histogram, and shows only its worst rows.
const (
	longTable = 30
	worstRows = 10
)

const preface = `# Benchmarks

This page and its charts are written by one command, which [bench/](../bench/README.md) describes:

` + "```sh\ngo -C bench run .\n```" + `

A **ratio** is how many times better Ember did than the best peer of its row, so below 1x Ember loses. Ember and its
peers are measured in the same run, in turns, on fresh random inputs, and each keeps its best round. Unless a row says
otherwise, keys and members have 16 bytes and values 32. Ratios carry over to other machines better than times do.
[figures.csv](benchmarks/figures.csv) has every figure.
`

// WritePage writes benchmarks.md in docs, and replaces the folder of charts and figures beside it.
func WritePage(docs string, sections []Section) error {
	assets := filepath.Join(docs, "benchmarks")
	if err := errors.Join(os.RemoveAll(assets), os.MkdirAll(assets, 0o755)); err != nil {
		return err
	}
	page := bytes.NewBufferString(preface)
	writeSummary(page, sections)
	for _, s := range sections {
		fmt.Fprintf(page, "\n## %s\n\n%s\n", s.Title, s.Method)
		if s.Failure != "" {
			fmt.Fprintf(page, "\nRows are missing, because the run failed:\n\n```\n%s\n```\n", s.Failure)
		}
		for i, t := range s.Tables {
			fmt.Fprintf(page, "\n### %s\n", t.Title)
			if len(t.ratios()) > 2 {
				name := fmt.Sprintf("%s-%d.svg", s.Name, i+1)
				if err := os.WriteFile(filepath.Join(assets, name), chart(t), 0o644); err != nil {
					return err
				}
				fmt.Fprintf(page, "\n![%s: ratios to the best peer](benchmarks/%s)\n", t.Title, name)
			}
			writeTable(page, t)
		}
	}
	writeRuns(page, sections)
	return errors.Join(
		os.WriteFile(filepath.Join(docs, "benchmarks.md"), page.Bytes(), 0o644),
		writeFigures(filepath.Join(assets, "figures.csv"), sections))
}

func writeHead(page *bytes.Buffer, heads ...string) {
	page.WriteString("\n")
	writeCells(page, heads...)
	fmt.Fprintln(page, strings.Repeat("|---", len(heads))+"|")
}

func writeCells(page *bytes.Buffer, cells ...string) {
	fmt.Fprintf(page, "| %s |\n", strings.ReplaceAll(strings.Join(cells, " | "), "MISSED", "**missed**"))
}

func writeSummary(page *bytes.Buffer, sections []Section) {
	page.WriteString("\n## Summary\n")
	writeHead(page, "Section", "Table", "Geometric mean", "Targets met", "Rows that Ember loses")
	for _, s := range sections {
		link := fmt.Sprintf("[%s](#%s)", s.Title, strings.ReplaceAll(strings.ToLower(s.Title), " ", "-"))
		for _, t := range s.Tables {
			targets, met, losses := t.score()
			writeCells(page, link, t.Title, t.meanText(), share(met, targets), share(losses, len(t.ratios())))
			link = ""
		}
	}
}

func share(n, of int) string {
	if of == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d", n, of)
}

func writeTable(page *bytes.Buffer, t Table) {
	rows := t.Rows
	if len(rows) > longTable {
		_, _, losses := t.score()
		rows = t.worstFirst()[:max(losses, worstRows)]
		fmt.Fprintf(page, "\n<details><summary>The worst %d of %d rows, with every one that Ember loses</summary>\n", len(rows), len(t.Rows))
		defer page.WriteString("\n</details>\n")
	}
	writeHead(page, columns()...)
	for _, r := range rows {
		writeCells(page, r.cells()...)
	}
}

func writeRuns(page *bytes.Buffer, sections []Section) {
	page.WriteString("\n## Hardware and versions\n")
	var machines []string
	for _, s := range sections {
		if !slices.Contains(machines, s.Machine) {
			machines = append(machines, s.Machine)
			fmt.Fprintf(page, "\n%d. %s\n", len(machines), s.Machine)
		}
	}
	writeHead(page, "`-only`", "Set-up", "Commit", "Date", "Took")
	for _, s := range sections {
		setUp := strconv.Itoa(slices.Index(machines, s.Machine) + 1)
		writeCells(page, s.Name, setUp, s.Commit, s.Date.Format(time.DateOnly), s.Took.Round(time.Second).String())
	}
}

func writeFigures(path string, sections []Section) error {
	records := [][]string{{"section", "table", "work", "unit", "ember", "best peer", "its figure", "ratio"}}
	number := func(v float64) string { return strconv.FormatFloat(v, 'g', 4, 64) }
	for _, s := range sections {
		for _, t := range s.Tables {
			for _, r := range t.Rows {
				peer := []string{"", "", ""}
				if len(r.Peers) > 0 {
					peer = []string{r.Best().Peer, number(r.Best().Value), number(r.Ratio())}
				}
				records = append(records, append([]string{s.Name, t.Title, r.Name, string(r.Unit), number(r.Ember)}, peer...))
			}
		}
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(records); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}

// Command bench measures Ember beside its peers, and writes docs/benchmarks.md. Run it from its own folder:
//
//	go -C bench run .
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/report"
)

// A section is measured as a whole, and is one part of the page.
type section struct {
	name, title, method string
	measure             func(*run)
}

func sections() []section {
	return []section{
		{"core", "Core commands and memory", coreMethod, core},
		{"kernels", "Vector kernels", kernelsMethod, kernels},
		{"cachespeed", "Cache speed", cacheSpeedMethod, cacheSpeed},
		{"cachehits", "Cache hits and memory", cacheHitsMethod, cacheHits},
		{"latency", "Latency", latencyMethod, latency},
		{"disk", "On disk", diskMethod, disk},
		{"tcp", "Over TCP", tcpMethod, tcp},
		{"fakes", "As a fake", fakesMethod, fakes},
		{"wider", "From streams to migration", widerMethod, wider},
		{"sweep", "Every command", sweepMethod(), sweepCommands},
	}
}

type options struct {
	only          []string
	match         *regexp.Regexp
	sizes         []int
	quick         bool
	rows          int
	profile       string
	results, docs string
}

// partial reports whether the run leaves out too much to stand on the page.
func (o *options) partial() bool {
	return o.quick || o.match != nil || o.sizes != nil || o.profile != ""
}

func parseOptions(args []string) *options {
	o, flags := new(options), flag.NewFlagSet("bench", flag.ExitOnError)
	var names []string
	for _, s := range sections() {
		names = append(names, s.name)
	}
	flags.Func("only", "run these `sections`, or none to rebuild the page: "+strings.Join(names, ","), func(list string) error {
		o.only = strings.Split(list, ",")
		for _, name := range o.only {
			if name != "none" && !slices.Contains(names, name) {
				return fmt.Errorf("there is no section %q", name)
			}
		}
		return nil
	})
	flags.Func("match", "in the sweep, time only the rows that this `regexp` finds, in any case", func(s string) (err error) {
		o.match, err = regexp.Compile("(?i)" + s)
		return err
	})
	flags.Func("sizes", "in the sweep, use these `numbers` of elements (default 10,10000,1000000)", func(list string) error {
		for word := range strings.SplitSeq(list, ",") {
			n, err := strconv.Atoi(word)
			if err != nil || n < 10 || n > 1e6 {
				return fmt.Errorf("%q is not a number from 10 to 1000000", word)
			}
			o.sizes = append(o.sizes, n)
		}
		return nil
	})
	flags.BoolVar(&o.quick, "quick", false, "use tiny sizes, to see that everything runs")
	flags.IntVar(&o.rows, "rows", 40, "print at most so many rows of a table")
	flags.StringVar(&o.profile, "cpuprofile", "", "write a CPU profile to this `file`")
	flags.StringVar(&o.results, "results", "results", "keep each section's latest results in this `folder`")
	flags.StringVar(&o.docs, "docs", "../docs", "write the page in this `folder`")
	_ = flags.Parse(args) // it exits on an error
	if o.only == nil && (o.match != nil || o.sizes != nil) {
		o.only = []string{"sweep"}
	} else if o.only == nil {
		o.only = names
	}
	return o
}

func main() {
	if err := bench(parseOptions(os.Args[1:]), os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench(o *options, out, progress io.Writer) error {
	if o.profile != "" {
		f, err := os.Create(o.profile)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	var failures []error
	for _, s := range sections() {
		if !slices.Contains(o.only, s.name) {
			continue
		}
		result := s.run(o, progress)
		fmt.Fprintf(out, "\n== %s took %s\n", s.name, result.Took.Round(time.Second/10))
		failures = append(failures, report.Print(out, result.Tables, max(0, o.rows)))
		if result.Failure != "" {
			failures = append(failures, fmt.Errorf("%s: %s", s.name, result.Failure))
		}
		if !o.partial() {
			failures = append(failures, o.save(s.name, result))
		}
	}
	if !o.partial() {
		failures = append(failures, o.writePage())
	}
	return errors.Join(failures...)
}

func (s section) run(o *options, progress io.Writer) report.Result {
	debug.FreeOSMemory()
	r := &run{options: o, section: s.name, began: time.Now(), progress: progress}
	err := measure.Try(func() {
		r.scratch = measure.Must(os.MkdirTemp("", "ember-bench"))
		defer os.RemoveAll(r.scratch)
		s.measure(r)
	})
	r.endProgress()
	result := report.Result{Tables: r.tables, Date: r.began, Took: time.Since(r.began), Commit: commit(), Machine: machine()}
	if err != nil {
		result.Failure = err.Error()
	}
	return result
}

func (o *options) resultFile(section string) string { return filepath.Join(o.results, section+".json") }

func (o *options) save(section string, result report.Result) error {
	text, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(o.results, 0o755), os.WriteFile(o.resultFile(section), text, 0o644))
}

// writePage builds the page from the latest results, unless that would drop a section from it.
func (o *options) writePage() error {
	var parts []report.Section
	var missing []string
	for _, s := range sections() {
		part := report.Section{Name: s.name, Title: s.title, Method: s.method}
		text, err := os.ReadFile(o.resultFile(s.name))
		if errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, s.name)
			continue
		} else if err != nil {
			return err
		}
		if err := json.Unmarshal(text, &part.Result); err != nil {
			return fmt.Errorf("%s: %w", o.resultFile(s.name), err)
		}
		parts = append(parts, part)
	}
	if len(missing) > 0 {
		fmt.Fprintf(os.Stderr, "\nThe page stays as it is until there are results from -only %s\n", strings.Join(missing, ","))
		return nil
	}
	return report.WritePage(o.docs, parts)
}

package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/report"
)

// A run is one section being measured.
type run struct {
	*options
	section string
	scratch string // a folder that is removed afterwards
	tables  []report.Table

	began, shown time.Time
	progress     io.Writer
}

// size returns n, or a hundredth of it in a quick run.
func (r *run) size(n int) int {
	if r.quick {
		return max(1, n/100)
	}
	return n
}

// rounds returns n, or 1 in a quick run.
func (r *run) rounds(n int) int {
	if r.quick {
		return 1
	}
	return n
}

func (r *run) add(tables ...report.Table) { r.tables = append(r.tables, tables...) }

func (r *run) newDir() string { return measure.Must(os.MkdirTemp(r.scratch, "")) }

func (r *run) onTerminal() bool {
	f, ok := r.progress.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// doing shows what is being measured: on one line in a terminal, and otherwise on a new line every few seconds.
func (r *run) doing(what ...string) {
	line := fmt.Sprintf("%s %3.0f s: %s", r.section, time.Since(r.began).Seconds(), strings.Join(what, ", "))
	if r.onTerminal() {
		fmt.Fprint(r.progress, "\r\x1b[K", line)
	} else if time.Since(r.shown) > 5*time.Second {
		fmt.Fprintln(r.progress, line)
		r.shown = time.Now()
	}
}

func (r *run) endProgress() {
	if r.onTerminal() {
		fmt.Fprint(r.progress, "\r\x1b[K")
	}
}

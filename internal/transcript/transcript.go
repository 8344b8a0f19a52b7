// Package transcript reads, writes and plays the files in testdata: commands, with the
// replies that a real Redis gave to them.
//
// A file is a series of cases. Each starts on an empty server whose clock stands still at
// Unix time 2000000000:
//
//	# A comment.
//	## the-name-of-a-case
//	SET k "two words" PX 1500  => +OK
//	advance 1501ms
//	GET k  => $nil  3> _
//
// A command is typed as into redis-cli. The recorder writes the rest of its line: the RESP2
// reply, then after 3> the RESP3 reply if that differs. The arrow, which the recorder
// keeps, says how replies are compared:
//
//	=>    exactly, once those whose order Redis leaves open are sorted
//	==>   exactly, in the order given
//	~>    by types and lengths only: for random replies, and figures about the server
//
// A line that starts with @2 (or any other digit) uses another connection. A command
// that ends in & must block, and a line of <- reads a connection's next reply or push:
//
//	@2 BLPOP queue 0 &
//	RPUSH queue job  => :1
//	@2 <-  => ["queue" "job"]
//
// Every case is also played with tiny packing thresholds, where OBJECT ENCODING and ==>
// are let off, unless its name ends in "(default thresholds)".
package transcript

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/resp"
)

const (
	sorted  = "=>"
	ordered = "==>"
	shape   = "~>"

	resp3Mark = "  3> "
)

var (
	arrowPattern = regexp.MustCompile(`\s+(=>|==>|~>)(?:\s+|$)`)
	connPattern  = regexp.MustCompile(`^@([1-9])\s+`)
)

// A File is a parsed transcript.
type File struct {
	Cases []Case
	lines []string
}

// A Case is a series of steps that starts on an empty server.
type Case struct {
	Name  string
	steps []step
}

// A step is one line of a case. It advances the clock, or else sends a command, reads a reply, or both.
type step struct {
	line    int    // counted from 1
	text    string // the line, up to its arrow
	advance time.Duration
	conn    string
	command probe.Command
	arrow   string // empty if no reply is read
	want    [2]string
}

// Parse reads a transcript, in which replies may still be missing.
func Parse(text string) (*File, error) {
	f := &File{lines: strings.Split(text, "\n")}
	for i, line := range f.lines {
		line = strings.TrimSpace(line)
		if name, ok := strings.CutPrefix(line, "## "); ok {
			f.Cases = append(f.Cases, Case{Name: name})
		}
		if line == "" || line[0] == '#' {
			continue
		}
		if len(f.Cases) == 0 {
			return nil, fmt.Errorf(`line %d: a command stands before the first "## name"`, i+1)
		}
		s, err := parseStep(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		s.line = i + 1
		c := &f.Cases[len(f.Cases)-1]
		c.steps = append(c.steps, s)
	}
	return f, nil
}

func parseStep(line string) (s step, err error) {
	if by, ok := strings.CutPrefix(line, "advance "); ok {
		if s.advance, err = time.ParseDuration(by); s.advance < time.Millisecond {
			return s, errors.New("advance takes a duration of 1ms or more")
		}
		return s, err
	}
	s = step{text: line, conn: "1", arrow: sorted}
	// The arrow is the first one that is not inside quotes.
	for _, at := range arrowPattern.FindAllStringSubmatchIndex(line, -1) {
		if _, err := resp.Split(line[:at[0]]); err == nil {
			s.text, s.arrow = line[:at[0]], line[at[2]:at[3]]
			var differs bool
			if s.want[0], s.want[1], differs = strings.Cut(line[at[1]:], resp3Mark); !differs {
				s.want[1] = s.want[0]
			}
			break
		}
	}
	typed := s.text
	if m := connPattern.FindStringSubmatch(typed); m != nil {
		s.conn, typed = m[1], typed[len(m[0]):]
	}
	if typed == "<-" {
		return s, nil
	}
	typed, blocks := strings.CutSuffix(typed, " &")
	if blocks {
		s.arrow = ""
	}
	s.command, err = resp.Split(typed)
	return s, err
}

// Record plays each case in both protocols, each time on the empty server that fresh
// gives, and returns the file's text with the replies that it gave.
func (f *File) Record(fresh func() (probe.Server, error)) (string, error) {
	for _, c := range f.Cases {
		var replies [2][]string
		for i := range replies {
			server, err := fresh()
			if err != nil {
				return "", err
			}
			if replies[i], err = c.play(server, Mode{Protocol: 2 + i}); err != nil {
				return "", err
			}
		}
		for i, s := range c.steps {
			if s.arrow == "" {
				continue
			}
			line := s.text + "  " + s.arrow + " " + replies[0][i]
			if replies[1][i] != replies[0][i] {
				line += resp3Mark + replies[1][i]
			}
			f.lines[s.line-1] = line
		}
	}
	return strings.Join(f.lines, "\n"), nil
}

package fuzz

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

//go:embed grammar/*.txt
var grammarFiles embed.FS

const commonFile = "grammar/common.txt"

// A grammar is the content of one file.
type grammar struct {
	group string // Redis's name for it
	words map[string]term
	lines []line
	skips []string
}

type line struct {
	name   string // of its first command
	weight int
	term   term
}

func builtinWords() map[string]term {
	return map[string]term{"n": count, "$1": firstArgument, ";": nextCommand}
}

// loadGrammars returns the common grammar, and those that the names select: all, if there are none.
func loadGrammars(names []string) (common grammar, selected []grammar, err error) {
	if common, err = loadGrammar(commonFile, builtinWords()); err != nil {
		return common, nil, err
	}
	if len(names) == 0 {
		names = []string{"*"}
	}
	for _, name := range names {
		whole, _ := fs.Glob(grammarFiles, "grammar/"+name+".txt") // a bad pattern matches nothing
		parts, _ := fs.Glob(grammarFiles, "grammar/"+name+"_*.txt")
		files := slices.Compact(slices.Sorted(slices.Values(append(whole, parts...))))
		files = slices.DeleteFunc(files, func(file string) bool { return file == commonFile })
		if len(files) == 0 {
			return common, nil, fmt.Errorf("there is no grammar/%s.txt", name)
		}
		for _, file := range files {
			g, err := loadGrammar(file, common.words)
			if err != nil {
				return common, nil, err
			}
			selected = append(selected, g)
		}
	}
	return common, selected, nil
}

func loadGrammar(file string, words map[string]term) (grammar, error) {
	g := grammar{words: maps.Clone(words)}
	g.group, _, _ = strings.Cut(strings.TrimSuffix(path.Base(file), ".txt"), "_")
	text, err := grammarFiles.ReadFile(file)
	if err != nil {
		return g, err
	}
	for i, text := range strings.Split(string(text), "\n") {
		if err := g.add(strings.TrimSpace(text)); err != nil {
			return g, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
	}
	return g, nil
}

var tokenPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|-?\d+\.\.-?\d+|\d+:|\.\.\.|[*^]\d+|\*n\b|\$1|-?\w+(?:[.-]\w+)*|\S`)

func (g *grammar) add(text string) error {
	if text == "" || text[0] == '#' {
		return nil
	}
	if skip, ok := strings.CutPrefix(text, "skip "); ok {
		g.skips = append(g.skips, skip)
		return nil
	}
	p := parser{tokens: tokenPattern.FindAllString(text, -1), words: g.words}
	if len(p.tokens) > 2 && p.tokens[1] == "=" {
		name := p.next()
		p.next()
		g.words[name] = choice(p.alternatives(""))
		return p.err
	}
	l := line{weight: p.weight(), name: p.peek()}
	l.term = choice(p.alternatives(""))
	g.lines = append(g.lines, l)
	return p.err
}

type parser struct {
	tokens []string
	words  map[string]term
	err    error
}

// peek returns the next token, or "" at the end.
func (p *parser) peek() string {
	if len(p.tokens) == 0 || p.err != nil {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	token := p.peek()
	if token != "" {
		p.tokens = p.tokens[1:]
	}
	return token
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *parser) number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	p.fail(err)
	return n
}

func (p *parser) weight() int {
	if !strings.HasSuffix(p.peek(), ":") {
		return 1
	}
	return max(1, int(p.number(strings.TrimSuffix(p.next(), ":"))))
}

// alternatives reads up to the closing token. Each alternative appears as often as its weight.
func (p *parser) alternatives(closing string) (terms []term) {
	for {
		weight := p.weight()
		var parts []term
		for !strings.Contains("|)]>", p.peek()) {
			parts = append(parts, p.term())
		}
		terms = append(terms, slices.Repeat([]term{sequence(parts)}, weight)...)
		if token := p.next(); token != "|" {
			if token != closing {
				p.fail(errors.New("the brackets do not match"))
			}
			return terms
		}
	}
}

func (p *parser) term() term {
	t := p.atom()
	for {
		switch token := p.peek(); {
		case token == "+":
			p.next()
			t = joined(sequence([]term{t, p.atom()}))
			continue
		case token == "...":
			t = several(t)
		case token == "*n":
			t = counted(t)
		case len(token) > 1 && token[0] == '*':
			t = times(t, int(p.number(token[1:])))
		case len(token) > 1 && token[0] == '^':
			t = joined(times(t, int(p.number(token[1:]))))
		default:
			return t
		}
		p.next()
	}
}

var literalPattern = regexp.MustCompile(`^(-\w|[A-Z0-9])`)

func (p *parser) atom() term {
	token := p.next()
	low, high, isRange := strings.Cut(token, "..")
	switch {
	case p.words[token] != nil:
		return p.words[token]
	case token == "(":
		return choice(p.alternatives(")"))
	case token == "[":
		return choice([]term{sequence(nil), choice(p.alternatives("]"))})
	case token == "<":
		return options(p.alternatives(">"))
	case strings.HasPrefix(token, `"`):
		text, err := strconv.Unquote(token)
		p.fail(err)
		return literal(text)
	case len(token) > 2 && token[0] == '\'':
		var terms []term
		for word := range strings.FieldsSeq(token[1 : len(token)-1]) {
			terms = append(terms, literal(word))
		}
		return choice(terms)
	case isRange && low != "":
		return between(p.number(low), p.number(high))
	case !literalPattern.MatchString(token):
		p.fail(fmt.Errorf("%q is not defined; if it is a literal, quote it", token))
	}
	return literal(token)
}

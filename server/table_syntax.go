package server

import "strings"

// A row's syntax is one line, from which COMMAND DOCS builds the tree of arguments that redis-cli shows as hints:
//
//	key        a value                  [a]    optional
//	NX         a literal word           <a b>  a group
//	EX seconds a word and its value     a|b    one of them, inside [] or <>
//	a...       one or more

// A parameter is a node of that tree.
type parameter struct {
	name     string
	kind     string // "string", "pure-token", "oneof" or "block"
	token    string // the literal word that comes first
	optional bool
	multiple bool
	parts    []parameter
}

// parseSyntax returns the parameters of a syntax line, and the text that it did not understand.
func parseSyntax(syntax string) (params []parameter, rest string) {
	p := syntaxParser{syntax}
	return p.sequence(), p.text
}

type syntaxParser struct{ text string }

func (p *syntaxParser) accept(prefix string) (ok bool) {
	p.text, ok = strings.CutPrefix(strings.TrimLeft(p.text, " "), prefix)
	return ok
}

// sequence reads parameters up to a bar, a closing bracket or the end.
func (p *syntaxParser) sequence() (params []parameter) {
	for {
		var param parameter
		switch {
		case p.accept("["):
			param = p.group("]")
			param.optional = true
		case p.accept("<"):
			param = p.group(">")
		default:
			end := strings.IndexAny(p.text+" ", " .|[]<>")
			if end == 0 {
				return params
			}
			word := p.text[:end]
			p.text = p.text[end:]
			param = parameter{name: strings.ToLower(word), kind: "string"}
			if word == strings.ToUpper(word) {
				param.kind, param.token = "pure-token", word
			}
		}
		param.multiple = p.accept("...") || param.multiple
		params = append(params, param)
	}
}

// group reads what is inside brackets.
func (p *syntaxParser) group(closing string) parameter {
	choices := []parameter{joined(p.sequence())}
	for p.accept("|") {
		choices = append(choices, joined(p.sequence()))
	}
	p.accept(closing)
	if len(choices) == 1 {
		return choices[0]
	}
	return parameter{name: choices[0].name, kind: "oneof", parts: choices}
}

// joined makes one parameter of a sequence.
func joined(params []parameter) parameter {
	switch {
	case len(params) == 0:
		return parameter{}
	case len(params) == 1:
		return params[0]
	case len(params) == 2 && params[0].kind == "pure-token" && !params[0].optional &&
		params[1].token == "" && !params[1].optional && !params[1].multiple:
		params[1].token = params[0].token
		return params[1]
	}
	return parameter{name: params[0].name, kind: "block", parts: params}
}

func (r *reply) parameters(params []parameter) {
	r.Array(len(params))
	for _, p := range params {
		m := r.beginMap()
		m.key("name").Bulk(p.name)
		m.key("type").Bulk(p.kind)
		if p.token != "" {
			m.key("token").Bulk(p.token)
		}
		var flags []string
		if p.optional {
			flags = append(flags, "optional")
		}
		if p.multiple {
			flags = append(flags, "multiple")
		}
		if flags != nil {
			m.key("flags").statuses(flags)
		}
		if p.parts != nil {
			m.key("arguments").parameters(p.parts)
		}
		m.end()
	}
}

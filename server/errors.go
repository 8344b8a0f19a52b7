package server

import (
	"errors"
	"strings"

	"github.com/ember/ember/internal/errs"
)

// A refusal is an error that exists only on the wire. It is the text of the reply, starting with its code.
type refusal string

func (r refusal) Error() string { return string(r) }

// The refusals that several groups of commands share.
const (
	errSyntax     refusal = "ERR syntax error"
	errNotInteger refusal = "ERR value is not an integer or out of range"
	errNotFloat   refusal = "ERR value is not a valid float"
	errNegative   refusal = "ERR value is out of range, must be positive"
	errCursor     refusal = "ERR invalid cursor"

	errNoDialer refusal = "ERR this server may not connect to others: the program that runs it can allow that with server.WithDialer"

	errTimeoutNegative refusal = "ERR timeout is negative"
	errTimeoutRange    refusal = "ERR timeout is out of range"
)

// replyText returns the error reply for err.
func replyText(err error) string {
	if r, ok := errors.AsType[refusal](err); ok {
		return strings.TrimRight(string(r), "\r\n") // as Redis does, when an error ends in an argument
	}
	return errs.Reply(err)
}

// maxEcho is how much of a request an error repeats.
const maxEcho = 128

// echo returns as much of an argument as Redis repeats in an error: up to a NUL, and at most limit bytes.
func echo(arg string, limit int) string { return cString(arg[:min(len(arg), limit)]) }

func unknownCommand(args []string) error {
	text := "ERR unknown command '" + echo(args[0], maxEcho) + "'"
	if len(args) == 1 {
		return refusal(text)
	}
	var list string
	for _, arg := range args[1:] {
		if len(list) >= maxEcho {
			break
		}
		list += "'" + echo(arg, maxEcho-len(list)) + "' "
	}
	return refusal(text + ", with args beginning with: " + list)
}

// wrongArity is also for a handler to return, when the row's arity cannot say it all.
func (cmd *command) wrongArity() error {
	return refusal("ERR wrong number of arguments for '" + cmd.name + "' command")
}

// subcommandSyntax is Redis's answer to some subcommands that have too many arguments.
func (c *call) subcommandSyntax() error {
	return refusal("ERR unknown subcommand or wrong number of arguments for '" + echo(c.args.all[1], maxEcho) +
		"'. Try " + strings.ToUpper(c.args.all[0]) + " HELP.")
}

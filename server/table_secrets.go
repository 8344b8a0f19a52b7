package server

import (
	"slices"
	"strings"
)

// redact returns the request without its passwords.
func (cmd *command) redact(args []string) []string {
	if cmd.secret == nil {
		return args
	}
	shown := slices.Clone(args)
	for i := cmd.words; i < len(args); i++ {
		if cmd.secret(args, i) {
			shown[i] = "(redacted)"
		}
	}
	return shown
}

func authSecret([]string, int) bool { return true }

func helloSecret(args []string, i int) bool {
	return isWord(args[i-1], "AUTH") || i > 2 && isWord(args[i-2], "AUTH")
}

// dryRunSecret covers the arguments of the command that is tried, which may be AUTH.
func dryRunSecret(_ []string, i int) bool { return i > 3 }

// configSecret covers Redis's passwords that this server lacks too, since a command that fails is still logged.
func configSecret(args []string, i int) bool {
	name := strings.ToLower(args[i-1])
	return strings.HasSuffix(name, "pass") || strings.HasSuffix(name, "auth")
}

func migrateSecret(args []string, i int) bool {
	return i > migrateOptionsAt && (isWord(args[i-1], "AUTH") || isWord(args[i-1], "AUTH2") || isWord(args[i-2], "AUTH2"))
}

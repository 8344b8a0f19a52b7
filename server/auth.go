package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"slices"
)

// A user is whom a client acts as. There is one, which may do anything; [client.permit] is where rules would be checked.
type user struct{ name string }

const defaultUser = "default"

// implicitUser returns the user of a client that has not authenticated, or nil if it has to.
func (c *config) implicitUser() *user {
	if c.password != "" {
		return nil
	}
	return &user{name: defaultUser}
}

// findUser returns the user whom a name and a password identify, or nil.
func (c *config) findUser(name, password string) *user {
	// Comparing digests hides the password's length too.
	got, want := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(c.password))
	matches := subtle.ConstantTimeCompare(got[:], want[:]) == 1
	if name != defaultUser || !matches && c.password != "" {
		return nil
	}
	return &user{name: defaultUser}
}

// logIn changes the client's user. A failure leaves it as it was.
func (c *client) logIn(name, password string) error {
	s := c.server
	u := s.config.Load().findUser(name, password)
	if u == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stats.failedLogins++
		return refusal("WRONGPASS invalid username-password pair or user is disabled.")
	}
	c.state.user = u
	c.describe()
	return nil
}

func cmdAuth(c *call) error {
	name := defaultUser
	if c.args.left() > 1 {
		name = c.args.next()
	} else if c.server.config.Load().password == "" {
		return refusal("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	password := c.args.next()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.ok(c.client.logIn(name, password))
}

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

package server

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ember/ember/internal/acl"
)

// A user is whom a client acts as. Its clients see a change of its rules with their next command.
type user struct {
	name  string
	rules atomic.Pointer[acl.User]
}

const defaultUser = "default"

// users are a server's users.
type users struct {
	catalog  *acl.Catalog
	fallback *user // the default user, who cannot be deleted

	mu     sync.Mutex
	byName map[string]*user
}

func (all *users) init(catalog *acl.Catalog, o options) {
	all.catalog, all.byName = catalog, make(map[string]*user)
	all.fallback, _ = all.set(defaultUser, "on", "~*", "&*", "+@all") // these are valid
	all.requirePassword(o.Password)
	for _, u := range o.Users {
		if _, err := all.set(u.Name, u.Rules...); err != nil {
			// The error is left out, as it may repeat a password.
			panic("server: WithUser: invalid name or rule for user " + u.Name + "; ACL SETUSER tells which")
		}
	}
}

// requirePassword replaces the default user's passwords with one, or if it is empty with none.
func (all *users) requirePassword(password string) {
	rule := "nopass"
	if password != "" {
		rule = ">" + password
	}
	_, _ = all.set(defaultUser, "resetpass", rule) // these are valid
}

// set applies all of the rules or none to a user, who may be new.
func (all *users) set(name string, rules ...string) (*user, error) {
	if !acl.ValidName(name) {
		return nil, refusal("ERR Usernames can't contain spaces or null characters")
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	u := all.byName[name]
	if u == nil {
		u = &user{name: strings.Clone(name)}
		u.rules.Store(acl.NewUser(all.catalog))
	}
	next, err := u.rules.Load().With(rules...)
	if err != nil {
		return nil, refusal("ERR " + err.Error())
	}
	u.rules.Store(next)
	all.byName[u.name] = u
	return u, nil
}

// remove deletes a user, if there is one, and leaves it no permission.
func (all *users) remove(name string) *user {
	all.mu.Lock()
	defer all.mu.Unlock()
	u := all.byName[name]
	if u != nil {
		delete(all.byName, name)
		u.rules.Store(acl.NewUser(all.catalog))
	}
	return u
}

func (all *users) named(name string) *user {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byName[name]
}

func (all *users) sorted() []*user {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.SortedFunc(maps.Values(all.byName), func(a, b *user) int { return strings.Compare(a.name, b.name) })
}

// lackPassword reports whether the default user needs none.
func (all *users) lackPassword() bool { return all.fallback.rules.Load().NoPass }

// admits reports whether a password makes the client u. A peer on another machine is never the default user without
// one, even if it connected while there was one.
func (c *client) admits(u *user, password string) bool {
	rules := u.rules.Load()
	return rules.Admits(password) && (!rules.NoPass || u.name != defaultUser || isLocal(c.conn.RemoteAddr()))
}

// logOut makes the client the default user if that takes no password, and otherwise nobody.
func (c *client) logOut() {
	u := c.server.users.fallback
	if !c.server.users.lackPassword() || !c.admits(u, "") {
		u = nil
	}
	c.become(u)
}

func (c *client) become(u *user) {
	c.state.user = u
	c.actsAs.Store(u)
}

// logIn changes the client's user. A failure leaves it as it was.
func (c *client) logIn(name, password string) error {
	users := &c.server.users
	u := users.named(name)
	if u == nil {
		users.fallback.rules.Load().Admits(password) // takes as long as for a user who exists
	}
	if u == nil || !c.admits(u, password) {
		c.logDenial(denial{reason: deniedLogin, context: c.context(), object: c.call.cmd.name, user: name})
		return refusal("WRONGPASS invalid username-password pair or user is disabled.")
	}
	c.become(u)
	c.describe()
	return nil
}

func cmdAuth(c *call) error {
	name := defaultUser
	if c.args.left() > 1 {
		name = c.args.next()
	} else if c.server.users.lackPassword() {
		return refusal("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	password := c.args.next()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.ok(c.client.logIn(name, password))
}

package acl

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"strings"
)

// An Error is a reason to refuse rules, in Redis's words.
type Error string

func (e Error) Error() string { return string(e) }

const (
	errSyntax          Error = "Syntax error"
	errUnknown         Error = "Unknown command or category name in ACL"
	errArgOfSubcommand Error = "Allowing first-arg of a subcommand is not supported"
	errNoSuchPassword  Error = "The password you are trying to remove from the user does not exist"
	errDigest          Error = "The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters"
	errAfterAllKeys    Error = "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any " +
		"effect. Try 'resetkeys' to start with an empty list of patterns"
	errAfterAllChannels Error = "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have " +
		"any effect. Try 'resetchannels' to start with an empty list of channels"
	errTooLarge Error = "A user may have at most 10000 passwords, selectors, patterns and command rules"
)

// maxSize bounds the time that a rule or a check takes.
const maxSize = 10_000

// A User is passwords and permissions.
type User struct {
	Enabled bool
	NoPass  bool // any password will do
	// Unrestricted is set if Check allows everything, so that there is no need to call it.
	Unrestricted bool
	// Digests are the SHA-256 of each password, in hexadecimal.
	Digests []string
	// Selectors has the user's own rules, then those that were given in parentheses.
	Selectors []Selector

	skipSanitize bool // only shown: the server checks every payload
	catalog      *Catalog
}

// NewUser returns a user who can neither log in nor do anything.
func NewUser(c *Catalog) *User { return &User{catalog: c, Selectors: []Selector{newSelector(c)}} }

// With returns the user after some rules. A selector may be one rule, or be spread over several.
func (u *User) With(rules ...string) (*User, error) {
	rules, err := joinSelectors(rules)
	if err != nil {
		return nil, err
	}
	next := *u
	next.Digests, next.Selectors = slices.Clone(u.Digests), slices.Clone(u.Selectors)
	own := &next.Selectors[0]
	*own = own.clone() // no rule edits the others
	for _, rule := range rules {
		err := next.apply(rule)
		if err == nil && next.size() > maxSize {
			err = errTooLarge
		}
		if err != nil {
			return nil, Error("Error in ACL SETUSER modifier '" + rule + "': " + err.Error())
		}
	}
	own = &next.Selectors[0]
	next.Unrestricted = own.allKeys && own.allChannels && !slices.Contains(own.commands, false)
	return &next, nil
}

func (u *User) size() int {
	n := len(u.Digests)
	for i := range u.Selectors {
		n += u.Selectors[i].size()
	}
	return n
}

func (s *Selector) size() int { return 1 + len(s.rules) + len(s.keys) + len(s.channels) }

func joinSelectors(words []string) (rules []string, err error) {
	for len(words) > 0 {
		n := 1
		if strings.HasPrefix(words[0], "(") {
			if n = 1 + slices.IndexFunc(words, func(w string) bool { return strings.HasSuffix(w, ")") }); n == 0 {
				return nil, Error("Unmatched parenthesis in acl selector starting at '" + words[0] + "'.")
			}
		}
		rules, words = append(rules, strings.Join(words[:n], " ")), words[n:]
	}
	return rules, nil
}

func (u *User) apply(rule string) error {
	switch word := lower(rule); {
	case word == "":
	case word == "on" || word == "off":
		u.Enabled = word == "on"
	case word == "nopass" || word == "resetpass":
		u.Digests, u.NoPass = nil, word == "nopass"
	case word == "sanitize-payload" || word == "skip-sanitize-payload":
		u.skipSanitize = word != "sanitize-payload"
	case word == "clearselectors":
		u.Selectors = u.Selectors[:1]
	case word == "reset":
		*u = *NewUser(u.catalog)
	case strings.IndexByte("><#!", rule[0]) >= 0:
		return u.changePassword(rule[0], rule[1:])
	case rule[0] == '(':
		return u.addSelector(rule[1 : len(rule)-1])
	default:
		return u.Selectors[0].apply(u.catalog, rule)
	}
	return nil
}

func (u *User) addSelector(rules string) error {
	s := newSelector(u.catalog)
	for rule := range strings.SplitSeq(rules, " ") {
		if rule == "" {
			continue
		}
		if err := s.apply(u.catalog, rule); err != nil {
			return err
		}
		if s.size() > maxSize {
			return errTooLarge
		}
	}
	u.Selectors = append(u.Selectors, s)
	return nil
}

func (u *User) changePassword(op byte, text string) error {
	if op == '>' || op == '<' {
		text = digest(text)
	} else if len(text) != 2*sha256.Size || strings.Trim(text, "0123456789abcdef") != "" {
		return errDigest
	}
	switch has := slices.Contains(u.Digests, text); {
	case op == '>' || op == '#':
		if u.NoPass = false; !has {
			u.Digests = append(u.Digests, strings.Clone(text))
		}
	case has:
		u.Digests = without(u.Digests, text)
	default:
		return errNoSuchPassword
	}
	return nil
}

func digest(password string) string {
	sum := sha256.Sum256([]byte(password))
	return hex.EncodeToString(sum[:])
}

// Admits reports whether a password logs the user in. The time it takes tells nothing of the right ones.
func (u *User) Admits(password string) bool {
	given, matches := []byte(digest(password)), 0
	for _, want := range u.Digests {
		matches |= subtle.ConstantTimeCompare(given, []byte(want))
	}
	return u.Enabled && (u.NoPass || matches == 1)
}

// Flags returns the rules that are single words.
func (u *User) Flags() []string {
	flags := []string{"off"}
	if u.Enabled {
		flags[0] = "on"
	}
	if u.NoPass {
		flags = append(flags, "nopass")
	}
	if u.skipSanitize {
		return append(flags, "skip-sanitize-payload")
	}
	return append(flags, "sanitize-payload")
}

// String returns the rules that make the user, as ACL LIST has them.
func (u *User) String() string {
	rules := u.Flags()
	for _, d := range u.Digests {
		rules = append(rules, "#"+d)
	}
	rules = append(rules, u.Selectors[0].String())
	for _, s := range u.Selectors[1:] {
		rules = append(rules, "("+s.String()+")")
	}
	return strings.Join(rules, " ")
}

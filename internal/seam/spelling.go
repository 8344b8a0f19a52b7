package seam

// A Spelling is embedded in the options of a command whose deprecated spelling
// has a key event of its own, as GEORADIUS has. Only the server can set it.
type Spelling struct{ deprecated bool }

func (s *Spelling) deprecate() { s.deprecated = true }

// Deprecate marks options as coming from the deprecated spelling.
func Deprecate(options interface{ deprecate() }) { options.deprecate() }

// IsDeprecated reports whether Deprecate was called.
func IsDeprecated(s Spelling) bool { return s.deprecated }

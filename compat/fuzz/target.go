package fuzz

import (
	"errors"
	"strings"

	"github.com/ember/ember/compat/reference"
	"github.com/ember/ember/internal/probe"
	"github.com/ember/ember/internal/resp"
)

// A Target provides one side of the comparison.
type Target interface {
	// Fresh returns an empty server with default settings. The one before it is no longer used.
	Fresh() (probe.Server, error)
	Close() error
}

// A Copier is a server whose data is also held in other ways, which must agree with it.
type Copier interface {
	// Copies returns the contents of each, under a phrase such as "on a replica". It ends the server's use.
	Copies() (map[string][]probe.Key, error)
}

type realTarget struct {
	*reference.Frozen
	defaults probe.Command
}

// Real starts a real server as a Target.
func Real(p reference.Program) (Target, error) {
	server, err := reference.StartFrozen(p)
	if err != nil {
		return nil, err
	}
	t := &realTarget{Frozen: server}
	// Active expiry would remove keys at moments that no other server could match.
	replies, err := t.run(
		strings.Fields("DEBUG SET-ACTIVE-EXPIRE 0"),
		strings.Fields("CONFIG GET *-max-listpack-* set-max-intset-entries hll-* stream-* notify-keyspace-events"),
	)
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	t.defaults = append(probe.Command{"CONFIG", "SET"}, probe.Texts(replies[1])...)
	return t, nil
}

func (t *realTarget) Fresh() (probe.Server, error) {
	_, err := t.run(
		strings.Fields("CLIENT KILL SKIPME yes"),
		strings.Fields("FLUSHALL"), strings.Fields("SCRIPT FLUSH"), strings.Fields("FUNCTION FLUSH"),
		t.defaults,
	)
	return t, errors.Join(err, t.Rewind())
}

func (t *realTarget) run(commands ...probe.Command) ([]resp.Value, error) {
	conn, err := probe.Dial(t, 2)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.Must(commands...)
}

package clients

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/compat/reference"
	"github.com/ember/ember/embertest"
	"github.com/ember/ember/internal/resp"
)

// describeCommands returns what COMMAND says of each command and subcommand, without the notes on its keys.
func describeCommands(t *testing.T, addr string) map[string]string {
	conn, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	defer conn.Close()
	_, err = conn.Write(resp.AppendCommand(nil, "COMMAND"))
	require.NoError(t, err)
	all, err := resp.NewReader(conn).Read()
	require.NoError(t, err)

	const keySpecs, subcommands = 8, 9
	rows := make(map[string]string)
	for _, top := range all.Elems {
		for _, row := range append(slices.Clone(top.Elems[subcommands].Elems), top) {
			for i, spec := range row.Elems[keySpecs].Elems {
				if spec.Elems[0].Str == "notes" {
					row.Elems[keySpecs].Elems[i].Elems = spec.Elems[2:]
				}
			}
			row.Elems = row.Elems[:subcommands]
			rows[row.Elems[0].Str] = row.String()
		}
	}
	return rows
}

// Cluster clients route by COMMAND, so every row must have Redis's arity, flags, categories, tips and keys.
func TestCommandTableIsRedis(t *testing.T) {
	redis, err := reference.Start(reference.Redis)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, redis.Close()) })

	want, got := describeCommands(t, redis.Addr), describeCommands(t, embertest.New(t).Addr())
	require.NotEmpty(t, got)
	for name, row := range got {
		if !strings.HasPrefix(name, "cluster|") { // they are only refused, and so have no tips
			assert.Equal(t, want[name], row)
		}
	}
}

package clients

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/resp"
)

// tool runs one of Redis's own programs, from PATH, against addr.
func tool(t *testing.T, addr, input, commandLine string) string {
	host, port, err := net.SplitHostPort(addr)
	require.NoError(t, err)
	args := strings.Fields(commandLine)
	cmd := exec.CommandContext(t.Context(), args[0], append([]string{"-h", host, "-p", port}, args[1:]...)...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func TestRedisCLI(t *testing.T) {
	onBoth(t, func(t *testing.T, addr string) {
		var load []byte
		for i := range 10_000 {
			load = resp.AppendCommand(load, "SET", fmt.Sprint("key:", i), "v")
			load = resp.AppendCommand(load, "RPUSH", "queue", "v")
		}
		assert.Contains(t, tool(t, addr, string(load), "redis-cli --pipe"), "errors: 0, replies: 20000")
		assert.Len(t, strings.Fields(tool(t, addr, "", "redis-cli --scan --pattern key:*7")), 1000)
		assert.Regexp(t, `Biggest +list found "queue" has 10000 items`, tool(t, addr, "", "redis-cli --bigkeys"))
		assert.Regexp(t, `Biggest +list found "queue" has \d+ bytes`, tool(t, addr, "", "redis-cli --memkeys"))
		assert.Equal(t, "(integer) 1\n1# \"f\" => \"a b\"\n", tool(t, addr, "HSET h f 'a b'\nHGETALL h\n", "redis-cli -3 --no-raw"))
		assert.Contains(t, tool(t, addr, "", "redis-cli help getrange"), "GETRANGE\x1b[0m \x1b[90mkey start end")
	})
}

func TestRedisBenchmark(t *testing.T) {
	onBoth(t, func(t *testing.T, addr string) {
		output := tool(t, addr, "", "redis-benchmark -n 400 -c 4 -P 4 --csv")
		assert.NotContains(t, output, "WARNING")
		assert.Contains(t, output, `"MSET (10 keys)"`)
		assert.Equal(t, "400\n", tool(t, addr, "", "redis-cli get counter:__rand_int__"))
	})
}

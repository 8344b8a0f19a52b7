package ember_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/ember/ember"
	"github.com/stretchr/testify/require"
)

const killWriters = 4

// writeUntilKilled is the child of TestRealKills. Each writer counts in two
// databases at once and prints what was acknowledged, while snapshots run back to back.
func writeUntilKilled(dir string, policy ember.SyncPolicy) {
	s := must(ember.Open(dir, ember.WithSync(policy), ember.WithBusyCalls(4)))
	for w := range killWriters {
		go func() {
			for key := fmt.Sprint(w); ; {
				var n int64
				must(0, s.Update(func(tx *ember.Tx) error {
					n = must(tx.Incr(key))
					return errOf(tx.DB(1).Incr(key))
				}))
				fmt.Println(w, n)
			}
		}()
	}
	go func() {
		for {
			must(0, s.Snapshot())
		}
	}()
	_, _ = io.Copy(io.Discard, os.Stdin) // ends if the parent does
}

func TestRealKills(t *testing.T) {
	if dir := os.Getenv("EMBER_KILL_DIR"); dir != "" {
		writeUntilKilled(dir, ember.SyncPolicy(must(strconv.Atoi(os.Getenv("EMBER_KILL_POLICY")))))
		return
	}
	for _, policy := range []ember.SyncPolicy{ember.SyncAlways, ember.SyncEverySecond} {
		dir := t.TempDir()
		var acked [killWriters]int64
		for round := range 4 * max(1, *crashSeeds) {
			child := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^TestRealKills$")
			child.Env = append(os.Environ(), "EMBER_KILL_DIR="+dir, fmt.Sprint("EMBER_KILL_POLICY=", int(policy)))
			child.Stderr = os.Stderr
			must(child.StdinPipe())
			out := bufio.NewReader(must(child.StdoutPipe()))
			require.NoError(t, child.Start())

			lines, killAt := 0, 1+round*97%400*(1+20*int(policy))
			for line, err := out.ReadString('\n'); err == nil; line, err = out.ReadString('\n') {
				var w, n int64
				must(fmt.Sscan(line, &w, &n))
				acked[w] = n
				if lines++; lines == killAt {
					require.ErrorIs(t, errOf(ember.Open(dir)), ember.ErrLocked)
					require.NoError(t, child.Process.Kill())
				}
			}
			require.Error(t, child.Wait())
			require.GreaterOrEqual(t, lines, killAt, "the child died by itself")

			s := openStore(t, dir)
			for w := range acked {
				n := must(s.Incr(fmt.Sprint(w)))
				require.Equal(t, n, must(s.DB(1).Incr(fmt.Sprint(w))), "half a transaction")
				require.Contains(t, []int64{acked[w], acked[w] + 1}, n-1)
				acked[w] = n
			}
			require.NoError(t, s.Close())
		}
	}
}

package ember_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// fragmentsHead declares what the README's fragments take for granted.
const fragmentsHead = `package main

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/embertest"
)

type User struct{}

var (
	ctx      context.Context
	t        *testing.T
	store    *ember.Store
	findUser func(context.Context, string) (User, error)
)
`

func TestTheREADMEsCodeCompilesAndItsProgramRuns(t *testing.T) {
	readme := strings.ReplaceAll(string(must(os.ReadFile("README.md"))), "\r", "")
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(readme, -1)
	require.Greater(t, len(blocks), 1)

	fragments := fragmentsHead
	for _, block := range blocks[1:] {
		fragments += "\nfunc _() error {\n" + block[1]
		for _, declared := range regexp.MustCompile(`(?m)^(\w[\w, ]*) :=`).FindAllStringSubmatch(block[1], -1) {
			fragments += "_ = []any{" + declared[1] + "}\n"
		}
		fragments += "return nil\n}\n"
	}
	dir := t.TempDir()
	files, program := []string{filepath.Join(dir, "main.go"), filepath.Join(dir, "fragments.go")}, filepath.Join(dir, "program")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	require.NoError(t, os.WriteFile(files[0], []byte(blocks[0][1]), 0o600))
	require.NoError(t, os.WriteFile(files[1], []byte(fragments), 0o600))
	out, err := exec.Command("go", "build", "-o", program, files[0], files[1]).CombinedOutput()
	require.NoError(t, err, "%s", out)

	for _, score := range []int{10, 20} {
		run := exec.Command(program)
		run.Dir = dir
		require.Equal(t, fmt.Sprintf("%d <nil>\n[{ada %[1]d}] <nil>\n", score), string(must(run.Output())))
	}
}

func TestThePackageLinksNoNetworkCodeAndNoLua(t *testing.T) {
	imports := strings.Fields(string(must(exec.Command("go", "list", "-deps", ".").Output())))
	require.Contains(t, imports, "github.com/bits-and-blooms/bitset")
	require.NotContains(t, imports, "net")
	require.NotContains(t, imports, "github.com/yuin/gopher-lua")
}

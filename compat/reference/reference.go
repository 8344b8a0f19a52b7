// Package reference starts the real servers that Ember is compared with.
package reference

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// A Program is the name of a real server's executable. It is looked for on PATH, unless
// the environment gives its path in REDIS_SERVER or VALKEY_SERVER.
type Program string

// The real servers.
const (
	Redis  Program = "redis-server"
	Valkey Program = "valkey-server"
)

func (p Program) path() (string, error) {
	variable := strings.ToUpper(strings.ReplaceAll(string(p), "-", "_"))
	path, err := exec.LookPath(cmp.Or(os.Getenv(variable), string(p)))
	if err != nil {
		return "", fmt.Errorf("put %s on PATH or name it in %s: %w", p, variable, err)
	}
	return path, nil
}

// A Process is a running server. It listens on loopback only, and saves nothing unasked.
type Process struct {
	Addr string // its TCP address
	Dir  string // its working directory, which Close removes
	cmd  *exec.Cmd
}

// Start runs p on a free port, with args added to its command line, and waits until it is ready.
func Start(p Program, args ...string) (*Process, error) {
	dir, err := os.MkdirTemp("", "ember-compat")
	if err != nil {
		return nil, err
	}
	return start(p, dir, nil, args)
}

func start(p Program, dir string, env, args []string) (_ *Process, err error) {
	s := &Process{Dir: dir}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	path, err := p.path()
	if err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	s.Addr = net.JoinHostPort("127.0.0.1", port)
	cmd := exec.Command(path, append([]string{
		"--bind", "127.0.0.1", "--port", port, "--unixsocket", s.socket(),
		"--dir", dir, "--save", "", "--enable-debug-command", "local", "--locale-collate", "C",
	}, args...)...)
	cmd.Env = append(os.Environ(), env...)
	dieWithParent(cmd)
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s.cmd = cmd

	// Its own log, and not a connection, tells that it is ready: another program may have taken the port.
	var log strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "Ready to accept connections") {
			go io.Copy(io.Discard, output) //nolint:errcheck // it ends when the process does
			return s, nil
		}
		fmt.Fprintln(&log, lines.Text())
	}
	return nil, fmt.Errorf("%s did not start:\n%s", p, &log)
}

func freePort() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port), l.Close()
}

func (s *Process) socket() string { return filepath.Join(s.Dir, "socket") }

// Dial connects over a Unix socket, which leaves no port waiting after many short connections.
func (s *Process) Dial() (net.Conn, error) { return net.Dial("unix", s.socket()) }

// Close kills the server and removes its directory.
func (s *Process) Close() error {
	var err error
	if s.cmd != nil {
		err = s.cmd.Process.Kill()
		_ = s.cmd.Wait() // it reports the kill
	}
	return errors.Join(err, os.RemoveAll(s.Dir))
}

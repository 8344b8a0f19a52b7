package wire

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/compat/reference"
)

// The names of the real servers.
const (
	Redis  = "Redis"
	Valkey = "Valkey"
)

// A Server listens on loopback, and has one client connected over TCP.
type Server struct {
	*Client
	Name, Addr string
	Dir        string // where a real server keeps its files
	stop       func() error
}

// Connect returns the server at addr, which stop ends.
func Connect(name, addr string, stop func() error) *Server {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		measure.Check(errors.Join(err, stop()))
	}
	return &Server{Client: NewClient(conn), Name: name, Addr: addr, stop: stop}
}

// Close ends the server.
func (s *Server) Close() error { return errors.Join(s.Client.Close(), s.stop()) }

// Start runs Redis or Valkey with its diagnostics off, and with args added to its command line.
func Start(name string, args ...string) *Server {
	program := reference.Redis
	if name == Valkey {
		program = reference.Valkey
	}
	// DEL frees at once, so that no thread of one server still works during the turn of another.
	tuned := []string{"--latency-tracking", "no", "--slowlog-log-slower-than", "-1", "--lazyfree-lazy-user-del", "no"}
	p := measure.Must(reference.Start(program, append(tuned, args...)...))
	s := Connect(name, p.Addr, p.Close)
	s.Dir = p.Dir
	return s
}

// AppendOnly returns the arguments that give a real server a log with this appendfsync policy, which it never rewrites.
func AppendOnly(policy string) []string {
	return []string{"--appendonly", "yes", "--appendfsync", policy, "--auto-aof-rewrite-percentage", "0"}
}

// BuildEmber compiles the ember command into dir, and returns its path.
func BuildEmber(dir string) string {
	path := filepath.Join(dir, "ember")
	build := exec.Command("go", "build", "-C", "..", "-o", path, "./cmd/ember")
	build.Stderr = os.Stderr
	measure.Check(build.Run())
	return path
}

// Serve runs "ember serve" from the program at path.
func Serve(path string, args ...string) *Server {
	cmd := exec.Command(path, append([]string{"serve", "--addr", "127.0.0.1:0"}, args...)...)
	log := measure.Must(cmd.StderrPipe())
	measure.Check(cmd.Start())
	stop := func() error {
		err := cmd.Process.Kill()
		_ = cmd.Wait() // it reports the kill
		return err
	}
	ready := regexp.MustCompile(`ready addr=(\S+)`)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if found := ready.FindStringSubmatch(lines.Text()); found != nil {
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends when the process does
			return Connect(measure.Ember, found[1], stop)
		}
	}
	measure.Check(errors.Join(errors.New("ember serve did not start"), stop()))
	return nil
}

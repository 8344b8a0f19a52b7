package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/resp"
)

// runToEnd runs a command line, and returns its status and what it printed.
func runToEnd(t *testing.T, args ...string) (status int, stdout, stderr string) {
	var out, errOut strings.Builder
	status = run(t.Context(), args, &out, &errOut)
	return status, out.String(), errOut.String()
}

// serve starts "ember serve" on a free port. The status arrives once ctx ends, or the server is shut down.
func serve(ctx context.Context, t *testing.T, args ...string) (addr string, status <-chan int) {
	log, stderr := io.Pipe()
	done := make(chan int, 1)
	go func() {
		defer stderr.Close()
		done <- run(ctx, append([]string{"serve", "--log-format=json", "--addr=127.0.0.1:0"}, args...), io.Discard, stderr)
	}()
	var entry struct{ Msg, Addr, Error string }
	for lines := bufio.NewScanner(log); entry.Msg != "ready"; {
		require.True(t, lines.Scan(), "the server ended: %+v", entry)
		require.NoError(t, json.Unmarshal(lines.Bytes(), &entry), lines.Text())
	}
	go io.Copy(io.Discard, log) //nolint:errcheck // it ends when the server does
	return entry.Addr, done
}

func dial(t *testing.T, addr string) net.Conn {
	conn, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func ask(t *testing.T, conn net.Conn, command string) string {
	_, err := io.WriteString(conn, command+"\r\n")
	require.NoError(t, err)
	reply, err := resp.NewReader(conn).Read()
	if err != nil {
		return err.Error()
	}
	return reply.String()
}

func TestDataOutlivesAStop(t *testing.T) {
	dir := t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	addr, status := serve(ctx, t, "--dir", dir, "--sync", "EverySec")
	require.Equal(t, "+OK", ask(t, dial(t, addr), "SET k v"))

	second, _, log := runToEnd(t, "serve", "--addr=127.0.0.1:0", "--dir", dir)
	assert.Equal(t, 1, second)
	assert.Contains(t, log, "in use")
	stop()
	require.Zero(t, <-status)

	addr, status = serve(t.Context(), t, "--dir", dir)
	conn := dial(t, addr)
	assert.Equal(t, `"v"`, ask(t, conn, "GET k"))
	assert.Equal(t, "EOF", ask(t, conn, "SHUTDOWN"))
	assert.Zero(t, <-status)
}

// certificate returns a PEM file with a certificate and its key, and a pool that trusts it.
func certificate(t *testing.T) (file string, roots *x509.CertPool) {
	issuer := httptest.NewTLSServer(nil) // only for its certificate, which names 127.0.0.1
	issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	file = filepath.Join(t.TempDir(), "tls.pem")
	require.NoError(t, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	roots = x509.NewCertPool()
	roots.AddCert(issuer.Certificate())
	return file, roots
}

func TestFollowsWithPasswordAndTLS(t *testing.T) {
	file, roots := certificate(t)
	addr, _ := serve(t.Context(), t, "--tls-cert", file, "--tls-key", file, "--password", "sesame")
	primary := tls.Client(dial(t, addr), &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"})
	ask(t, primary, "AUTH sesame")
	ask(t, primary, "SET k v")

	t.Setenv("EMBER_PRIMARY_PASSWORD", "sesame")
	local, _ := serve(t.Context(), t, "--replicaof", strings.Replace(addr, ":", " ", 1), "--primary-user", "default", "--primary-ca", file)
	follower := dial(t, local)
	assert.Contains(t, ask(t, follower, "SET k w"), "READONLY")
	require.Equal(t, ":1", ask(t, primary, "WAIT 1 30000"))
	assert.Equal(t, `"v"`, ask(t, follower, "GET k"))
	assert.Equal(t, "+OK", ask(t, follower, "REPLICAOF NO ONE"))
	assert.Equal(t, "+OK", ask(t, follower, "SET k w"))

	ask(t, follower, "CONFIG SET tls-replication yes masterauth sesame")
	assert.Equal(t, "+OK", ask(t, follower, "REPLICAOF "+strings.Replace(addr, ":", " ", 1)))
	assert.Eventually(t, func() bool {
		return strings.Contains(ask(t, follower, "INFO replication"), "failed to verify certificate")
	},
		30*time.Second, time.Millisecond)
}

func TestPasswordAndTLS(t *testing.T) {
	file, roots := certificate(t)
	t.Setenv("EMBER_PASSWORD", "sesame")
	addr, _ := serve(t.Context(), t, "--tls-cert", file, "--tls-key", file)
	conn := tls.Client(dial(t, addr), &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"})
	assert.Contains(t, ask(t, conn, "PING"), "NOAUTH")
	assert.Equal(t, "+OK", ask(t, conn, "AUTH sesame"))

	_, help, _ := runToEnd(t, "serve", "--help")
	assert.NotContains(t, help, "sesame")
}

func TestMemoryLimit(t *testing.T) {
	addr, _ := serve(t.Context(), t, "--maxmemory", "256MB", "--maxmemory-policy", "AllKeys-LRU")
	conn := dial(t, addr)
	assert.Equal(t, `["maxmemory" "268435456"]`, ask(t, conn, "CONFIG GET maxmemory"))
	assert.Equal(t, `["maxmemory-policy" "allkeys-lru"]`, ask(t, conn, "CONFIG GET maxmemory-policy"))
}

func TestAWrongCommandLineNamesItsFault(t *testing.T) {
	for line, want := range map[string]string{
		"srve":                                    `did you mean "serve"`,
		"serve --sync always":                     "--sync needs --dir",
		"serve --dir=":                            "--dir",
		"serve --dir d --sync weekly":             "none of always, everysec",
		"serve --tls-cert c":                      "--tls-key",
		"serve --maxmemory 1.5gb":                 "not a whole number",
		"serve --maxmemory-policy lru":            "--maxmemory-policy",
		"serve --replicaof localhost":             "HOST:PORT",
		"serve --primary-tls":                     "--replicaof",
		"serve --cluster --replicaof localhost:1": "--cluster",
		"serve --addr=":                           "--addr",
		"serve --max-clients 0":                   "--max-clients",
	} {
		status, _, stderr := runToEnd(t, strings.Fields(line)...)
		assert.Equal(t, 2, status, line)
		assert.Contains(t, stderr, want, line)
	}
}

func TestNoArgumentsPrintTheHelp(t *testing.T) {
	status, stdout, _ := runToEnd(t)
	assert.Zero(t, status)
	assert.Contains(t, stdout, "Serve a store")
}

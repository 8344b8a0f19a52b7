package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/ember/ember/server"
)

// primaryFlags are those of serve that say whom to follow.
type primaryFlags struct {
	ReplicaOf       hostPort `name:"replicaof" placeholder:"HOST:PORT" help:"Be a read-only copy of this Redis, Valkey or Ember server. Its data replaces what --dir holds."`
	PrimaryUser     string   `placeholder:"NAME" help:"Authenticate there as this user."`
	PrimaryPassword string   `env:"EMBER_PRIMARY_PASSWORD" help:"Authenticate there with this password."`
	PrimaryTLS      bool     `name:"primary-tls" help:"Speak TLS to it. The next three flags imply this one."`
	PrimaryCA       string   `name:"primary-ca" placeholder:"FILE" help:"Trust these PEM certificates, and not the system's."`
	PrimaryCert     string   `and:"primary" placeholder:"FILE" help:"Show it this PEM certificate chain."`
	PrimaryKey      string   `and:"primary" placeholder:"FILE" help:"That certificate's PEM private key."`
}

type hostPort string

// UnmarshalText reads "host:port", or "host port" as in a Redis configuration.
func (a *hostPort) UnmarshalText(text []byte) error {
	words := strings.Fields(string(text))
	addr := strings.Join(words, " ")
	if len(words) == 2 {
		addr = net.JoinHostPort(words[0], words[1])
	}
	host, port, _ := net.SplitHostPort(addr) // a failure leaves both empty
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || host == "" || strings.ContainsAny(host, " @/") {
		return errors.New("expected HOST:PORT, with no scheme, user or password") // which is why the text is not repeated
	}
	*a = hostPort(addr)
	return nil
}

func (f *primaryFlags) secure() bool {
	return f.PrimaryTLS || f.PrimaryCA != "" || f.PrimaryCert != "" || f.PrimaryKey != ""
}

func (f *primaryFlags) check() error {
	switch {
	case f.ReplicaOf == "" && (f.PrimaryUser != "" || f.secure()):
		return errors.New("the --primary flags need --replicaof")
	case f.PrimaryUser != "" && f.PrimaryPassword == "":
		return errors.New("--primary-user needs a password, in EMBER_PRIMARY_PASSWORD or --primary-password")
	}
	return nil
}

// primary returns whom to follow. Its address is empty for nobody.
func (f *primaryFlags) primary() (server.Primary, error) {
	p := server.Primary{Addr: string(f.ReplicaOf), User: f.PrimaryUser, Password: f.PrimaryPassword}
	if f.secure() {
		p.TLS = new(tls.Config)
	}
	if f.PrimaryCA != "" {
		certificates, err := os.ReadFile(f.PrimaryCA)
		if err != nil {
			return p, fmt.Errorf("--primary-ca: %w", err)
		}
		if p.TLS.RootCAs = x509.NewCertPool(); !p.TLS.RootCAs.AppendCertsFromPEM(certificates) {
			return p, fmt.Errorf("--primary-ca: %s holds no PEM certificate", f.PrimaryCA)
		}
	}
	if f.PrimaryCert != "" || f.PrimaryKey != "" {
		certificate, err := tls.LoadX509KeyPair(f.PrimaryCert, f.PrimaryKey)
		if err != nil {
			return p, fmt.Errorf("--primary-cert and --primary-key: %w", err)
		}
		p.TLS.Certificates = []tls.Certificate{certificate}
	}
	return p, nil
}

// Ember runs an Ember store as a Redis server, and looks after its data. See ember --help.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// cli is the command line. Each subcommand is a struct in a file of its own, with a
// method Run(context.Context, *env) error.
type cli struct {
	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"Log nothing below this level: debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"Write the log, on standard error, as text or json."`

	Serve  serveCommand  `cmd:"" help:"Serve a store to Redis clients."`
	Check  checkCommand  `cmd:"" help:"Verify and summarise a store's directory, or salvage a damaged one."`
	Import importCommand `cmd:"" help:"Load an RDB file of Redis or Valkey into a store."`
	Export exportCommand `cmd:"" help:"Write a store as an RDB file for Redis or Valkey."`
}

// env is what a subcommand is given besides its flags.
type env struct {
	stdout io.Writer
	log    *slog.Logger
}

// checkDirFlag refuses an empty --dir, which kong takes for one that was given.
func checkDirFlag(dir string) error {
	if dir == "" {
		return errors.New("--dir must name the store's directory")
	}
	return nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run returns the exit status: 1 if the subcommand failed, and 2 for a wrong command line.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	var c cli
	helped := false
	command, err := kong.Must(&c,
		kong.Name("ember"),
		kong.Description("Ember is a data store with Redis's commands and protocol."),
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
	).Parse(args)
	if helped {
		return 0
	}
	if err != nil {
		fmt.Fprintf(stderr, "ember: %v\nRun ember --help for usage.\n", err)
		return 2
	}

	options := &slog.HandlerOptions{Level: c.LogLevel}
	e := &env{stdout: stdout, log: slog.New(slog.NewTextHandler(stderr, options))}
	if c.LogFormat == "json" {
		e.log = slog.New(slog.NewJSONHandler(stderr, options))
	}
	if err := command.Run(e); err != nil {
		e.log.Error(command.Selected().Name+" failed", "error", err)
		return 1
	}
	return 0
}

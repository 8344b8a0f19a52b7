// Fuzz compares Ember with a real Redis on random commands:
//
//	go -C compat run ./cmd/fuzz -n 5000000    # every group
//	go -C compat run ./cmd/fuzz set list      # fuzz/grammar/set.txt and list.txt
//
// Package fuzz describes the grammars.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"strings"

	"github.com/ember/ember/compat/fuzz"
	"github.com/ember/ember/compat/reference"
)

func main() {
	log.SetFlags(0)
	var o fuzz.Options
	flag.IntVar(&o.Commands, "n", 50_000, "how many commands to send")
	flag.Uint64Var(&o.Seed, "seed", 0, "the seed of the first round")
	flag.IntVar(&o.Findings, "findings", 4, "stop after this many differences")
	flag.StringVar(&o.Events, "events", fuzz.AllEvents, "the classes of key events to compare; empty for none")
	flag.BoolVar(&o.Encodings, "encodings", true, "compare OBJECT ENCODING")
	subject := flag.String("subject", "ember", "what to compare with Redis: ember, redis or valkey")
	flag.Parse()
	o.Groups = flag.Args()
	if err := run(o, *subject); err != nil {
		log.Fatal(err)
	}
}

func run(o fuzz.Options, subject string) (err error) {
	if o.Reference, err = fuzz.Real(reference.Redis); err != nil {
		return err
	}
	defer o.Reference.Close()
	switch subject {
	case "ember":
		o.Subject = fuzz.Ember()
	case "redis":
		o.Subject, err = fuzz.Real(reference.Redis)
	case "valkey":
		o.Subject, err = fuzz.Real(reference.Valkey)
	default:
		err = fmt.Errorf("unknown subject %q", subject)
	}
	if err != nil {
		return err
	}
	defer o.Subject.Close()

	report, err := fuzz.Run(o)
	for _, finding := range report.Findings {
		fmt.Printf("%s\n\n", finding)
	}
	if err != nil {
		return err
	}
	if len(report.Findings) > 0 {
		return errors.New("the servers differ")
	}
	fmt.Printf("%d commands, no difference\n", report.Commands)
	if len(report.Unreached) > 0 {
		fmt.Println("never reached:", strings.Join(report.Unreached, ", "))
	}
	return nil
}

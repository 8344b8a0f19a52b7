// Record fills in the replies of transcripts from a real Redis:
//
//	go -C compat run ./cmd/record set list    # testdata/set.txt and testdata/list.txt
//	go -C compat run ./cmd/record             # all of them
//
// Package internal/transcript describes the format.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/ember/ember/compat/reference"
)

func main() {
	log.SetFlags(0)
	names := os.Args[1:]
	if len(names) == 0 {
		names = []string{"*"}
	}
	for _, name := range names {
		pattern := filepath.Join("..", "testdata", strings.TrimSuffix(filepath.Base(name), ".txt")+".txt")
		paths, _ := filepath.Glob(pattern) // a bad pattern matches nothing
		if len(paths) == 0 {
			log.Fatalf("no file matches %s", pattern)
		}
		for _, path := range paths {
			if err := record(path); err != nil {
				log.Fatalf("%s: %v", path, err)
			}
		}
	}
}

func record(path string) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, err := reference.Record(string(old))
	if err != nil || text == string(old) {
		return err
	}
	fmt.Println("updated", path)
	return os.WriteFile(path, []byte(text), 0o644)
}

package sweep

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ember/ember"
	"github.com/ember/ember/bench/measure"
	"github.com/ember/ember/bench/wire"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/server"
)

// Omitted returns the data commands that have no workload, each with the reason.
func Omitted() [][2]string {
	return [][2]string{
		{"FLUSHALL, FLUSHDB", "each call would need the data loaded again"},
		{"MIGRATE", "its time is the other server's"},
		{"OBJECT FREQ, OBJECT IDLETIME", "they need an eviction policy, and are otherwise the lookup of OBJECT ENCODING"},
		{"FUNCTION DELETE, FUNCTION FLUSH, FUNCTION LOAD, FUNCTION RESTORE", "they manage code, not data"},
		{"WATCH", "it has no effect until a transaction follows"},
		{"SPUBLISH, SSUBSCRIBE, SUNSUBSCRIBE", "they name channels, not keys"},
	}
}

// A commandInfo says whether a command touches data, and whether it writes.
type commandInfo struct{ data, writes bool }

// commandTable asks Ember's server for its commands, which it names as in "get" and "xinfo|stream".
func commandTable() map[string]commandInfo {
	store := ember.New()
	defer store.Close()
	srv := server.New(store)
	defer srv.Close()
	client := wire.NewClient(measure.Must(srv.Dial(context.Background(), "", "")))
	defer client.Close()

	table := map[string]commandInfo{}
	var add func(rows resp.Value)
	add = func(rows resp.Value) {
		for _, row := range rows.Elems {
			name, flags, keySpecs, subcommands := row.Elems[0].Str, row.Elems[2], row.Elems[8], row.Elems[9]
			writes := hasText(flags, "write")
			table[name] = commandInfo{data: writes || hasText(flags, "readonly") || len(keySpecs.Elems) > 0, writes: writes}
			add(subcommands)
		}
	}
	add(client.Do("COMMAND"))
	return table
}

// uncovered names the data commands that have neither a workload nor a reason.
func uncovered(table map[string]commandInfo) error {
	known := map[string]bool{}
	for _, f := range families() {
		for _, w := range f.workloads() {
			known[w.command()] = true
		}
	}
	for _, omitted := range Omitted() {
		for name := range strings.SplitSeq(omitted[0], ", ") {
			known[name] = true
		}
	}
	var missing []string
	for name, info := range table {
		if name = strings.ToUpper(strings.ReplaceAll(name, "|", " ")); info.data && !known[name] {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	return fmt.Errorf("give these commands a workload, or a reason in sweep.Omitted: %s", strings.Join(missing, ", "))
}

package ember

import (
	"io"
	"strconv"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/rdb"
	"github.com/ember/ember/internal/transfer"
)

// An ImportMode says what an import does to the keys and function libraries that the store has.
type ImportMode uint8

// The modes.
const (
	// ImportAdd keeps them, and fails with [ErrKeyExists] if the file has one of the same name. It is the default.
	ImportAdd ImportMode = iota
	// ImportOverwrite replaces those that the file has too, and keeps the rest.
	ImportOverwrite
	// ImportReplaceAll deletes them all, in every database.
	ImportReplaceAll
)

var loadModes = [...]engine.LoadMode{ImportAdd: engine.Add, ImportOverwrite: engine.Overwrite, ImportReplaceAll: engine.ReplaceAll}

// ImportOptions are those of [Store.ImportRDB].
type ImportOptions struct {
	Mode ImportMode
	// SkipUnsupported leaves out what Ember cannot hold, and lists it in the result: arrays, vector
	// sets, the data of modules, and databases past 15. Without it these give [errors.ErrUnsupported].
	SkipUnsupported bool
	// Progress, if not nil, is told about once a megabyte how much has been read.
	Progress func(keys int, bytes int64)
}

// An ImportResult says what an import did.
type ImportResult struct {
	// Keys and Libraries count what the store got.
	Keys, Libraries int
	// Expired counts the keys that were left out because their deadline had passed.
	Expired int
	Skipped []Skipped
}

// Skipped is something that an import left out.
type Skipped struct {
	DB int
	// Key is empty for a module's data that belongs to no key, such as the definition of an index.
	Key string
	// What says what it is, as in "an array".
	What string
}

var (
	errBadImport = invalid("an import needs a reader and a known mode", "ERR syntax error")
	errBadExport = invalid("an export needs a writer and a known target", "ERR syntax error")
)

// ImportRDB reads r to its end as an RDB file of Redis 6.2 to 8.8 or Valkey up to 9.1, and adds the
// keys of every database, with their deadlines, and the function libraries.
//
// It is all or nothing. Other calls go on while it reads; then it commits at once, as one
// transaction that is logged and replicated. A damaged file gives [ErrCorrupt] and says where,
// a later format [ErrNewerFormat], and contents over the memory limit [ErrOutOfMemory].
func (s *Store) ImportRDB(r io.Reader, o ImportOptions) (ImportResult, error) {
	if r == nil || o.Mode > ImportReplaceAll {
		return ImportResult{}, errBadImport
	}
	if err := s.alive(); err != nil {
		return ImportResult{}, err
	}
	g := s.session.Engine
	file, err := transfer.ReadAll(r, g, transfer.ReadOptions{Skip: o.SkipUnsupported, MaxBytes: g.Limit().Bytes, Progress: o.Progress})
	if err == nil {
		err = s.scope().Load(file.Image, loadModes[o.Mode])
	}
	if err != nil {
		return ImportResult{}, err
	}
	result := ImportResult{Keys: file.Keys, Libraries: len(file.Image.Libraries()), Expired: file.Expired}
	for _, skipped := range file.Skipped {
		result.Skipped = append(result.Skipped, Skipped(skipped))
	}
	return result, nil
}

// An RDBTarget is the oldest server that must be able to load an export.
type RDBTarget uint8

// The targets. A later server loads what an earlier one does.
const (
	// TargetAny writes version 10, for Redis from 7.0 and every Valkey. It is the default.
	TargetAny RDBTarget = iota
	// TargetRedis74 also holds the TTLs of hash fields. Valkey cannot load it.
	TargetRedis74
	// TargetRedis88 holds everything, with idempotent producers and entries released by XNACK. Valkey cannot load it.
	TargetRedis88
	// TargetValkey9 also holds the TTLs of hash fields. Redis cannot load it.
	TargetValkey9
)

var (
	rdbTargets  = naming[RDBTarget]{"target", []string{"any", "redis-7.4", "redis-8.8", "valkey-9"}}
	rdbVersions = [...]rdb.Version{TargetAny: rdb.Portable, TargetRedis74: rdb.Redis74, TargetRedis88: rdb.Redis88, TargetValkey9: rdb.Valkey9}
)

// String returns "any", "redis-7.4", "redis-8.8" or "valkey-9".
func (t RDBTarget) String() string { return rdbTargets.text(t) }

// MarshalText returns what [RDBTarget.String] does.
func (t RDBTarget) MarshalText() ([]byte, error) { return rdbTargets.marshal(t) }

// UnmarshalText reads what [RDBTarget.String] returns, in any case.
func (t *RDBTarget) UnmarshalText(text []byte) error { return rdbTargets.unmarshal(t, text) }

// ExportOptions are those of [Store.ExportRDB].
type ExportOptions struct {
	Target RDBTarget
	// Progress, if not nil, is told about once a megabyte how much has been written.
	Progress func(keys int, bytes int64)
}

// An ExportResult says what an export wrote.
type ExportResult struct {
	Keys, Libraries int
	Bytes           int64
	// StreamsWithoutStats counts the streams of which the target has no place for a figure that only XINFO
	// shows: a consumer's inactive time, which becomes its idle time, or the totals of idempotent adds.
	StreamsWithoutStats int
}

// ExportRDB writes the contents that the store has now to w as an RDB file: every
// database, with deadlines and function libraries. Writes go on meanwhile.
//
// If the target cannot hold a key, it fails with [errors.ErrUnsupported], and names the key
// and the targets that can. After any error, what w got is incomplete, and no server loads it.
func (s *Store) ExportRDB(w io.Writer, o ExportOptions) (ExportResult, error) {
	return export(s.scope(), w, o)
}

// ExportRDB is [Store.ExportRDB] for the contents that the replica has now.
func (r *Replica) ExportRDB(w io.Writer, o ExportOptions) (ExportResult, error) {
	return export(r.scope(), w, o)
}

func export(scope engine.Scope, w io.Writer, o ExportOptions) (ExportResult, error) {
	if w == nil || rdbTargets.check(o.Target) != nil {
		return ExportResult{}, errBadExport
	}
	now := scope.Now() // before the image, so that nothing is left out that was alive in it
	image, err := scope.Session().Engine.Freeze(nil)
	if err != nil {
		return ExportResult{}, err
	}
	file, err := transfer.Write(w, image, transfer.WriteOptions{
		Target: rdbVersions[o.Target], Now: now, Progress: o.Progress,
		Aux: map[string]string{"ctime": strconv.FormatInt(now/1000, 10)},
	})
	if err != nil {
		return ExportResult{}, err
	}
	return ExportResult{Keys: file.Keys, Libraries: len(image.Libraries()), Bytes: file.Bytes, StreamsWithoutStats: file.Coarse}, nil
}

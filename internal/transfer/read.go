// Package transfer moves whole stores and single values between the engine and the RDB format.
package transfer

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/rdb"
)

// Progress is told, about once a megabyte, how many keys and bytes have been read or written.
type Progress func(keys int, bytes int64)

const progressBytes = 1 << 20

// ReadOptions say how a file is read.
type ReadOptions struct {
	// KeepExpired keeps the keys and fields whose deadline has passed, as a replica must.
	KeepExpired bool
	// Rebase moves every deadline, so that it is as far off as it was when the file says that it was saved.
	Rebase bool
	// Skip lists what Ember cannot hold, which is otherwise an error that matches errors.ErrUnsupported.
	Skip bool
	// MaxBytes, unless 0, is the heap past which reading ends with errs.OutOfMemory.
	MaxBytes int64
	Progress Progress
}

// Skipped is something in a file that Ember cannot hold.
type Skipped struct {
	DB int
	// Key is empty for a module's data that belongs to no key.
	Key  string
	What string
}

// Contents are what a file held.
type Contents struct {
	Image *engine.Image
	Aux   map[string]string
	// Keys counts those in the image, and Expired those left out for their deadline.
	Keys, Expired int
	Skipped       []Skipped
}

type reader struct {
	Contents
	options ReadOptions
	builder *engine.Builder
	maker   maker
	shift   int64 // what is added to deadlines
}

// Read takes one file from r, and not a byte more, and returns it as an image for g, which it does not change.
func Read(r *bufio.Reader, g *engine.Engine, o ReadOptions) (Contents, error) {
	file, err := rdb.NewReader(r)
	if err != nil {
		return Contents{}, err
	}
	rd := reader{Contents: Contents{Aux: map[string]string{}}, options: o, builder: g.NewBuilder(), maker: newMaker(g)}
	if !o.KeepExpired {
		rd.maker.now = g.Clock().Now().UnixMilli()
	}
	for reported := int64(0); ; {
		record, err := file.Next()
		if err == io.EOF { //nolint:errorlint // an error that only wraps it is a failure
			break
		}
		if err != nil {
			return Contents{}, err
		}
		if err := rd.take(record); err != nil {
			return Contents{}, fmt.Errorf("%w, before offset %d", err, file.Offset())
		}
		if o.Progress != nil && file.Offset()-reported >= progressBytes {
			reported = file.Offset()
			o.Progress(rd.Keys, reported)
		}
	}
	if rd.Image, err = rd.builder.Image(); err != nil {
		return Contents{}, err
	}
	return rd.Contents, nil
}

// ReadAll is Read for a source that must end where the file does.
func ReadAll(r io.Reader, g *engine.Engine, o ReadOptions) (Contents, error) {
	in := bufio.NewReaderSize(r, 256<<10)
	file, err := Read(in, g, o)
	if err != nil {
		return Contents{}, err
	}
	return file, checkEnd(in)
}

// checkEnd refuses what follows an RDB file, as it may be later writes. It lets
// pass the mark of 40 hex digits that "redis-cli --rdb -" cannot cut off a pipe.
func checkEnd(r *bufio.Reader) error {
	const markBytes = 40
	rest, err := r.Peek(markBytes + 1)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(rest) == 0 || len(rest) == markBytes && strings.Trim(string(rest), "0123456789abcdef") == "":
		return nil
	}
	return fmt.Errorf("%w: %.16q follows the end of the RDB data; an append-only file cannot be imported", errs.Corrupt, rest)
}

func (r *reader) take(record *rdb.Record) error {
	switch record.Role {
	case rdb.Aux:
		r.Aux[strings.Clone(record.Name)] = strings.Clone(record.Text)
		if saved, ok := number.ParseInt(record.Text); ok && record.Name == "ctime" && r.options.Rebase {
			r.shift = r.maker.now - min(max(saved, 0), math.MaxUint32)*1000
		}
	case rdb.Library:
		r.builder.AddLibrary(record.Name, record.Text)
	case rdb.ModuleData:
		if !r.options.Skip {
			return fmt.Errorf("%w: Ember loads no modules, and the file has %s", errors.ErrUnsupported, record.Text)
		}
		r.Skipped = append(r.Skipped, Skipped{What: record.Text})
	case rdb.Key:
		return r.key(record)
	}
	return nil
}

func (r *reader) rebase(deadline *int64) {
	if *deadline != 0 && *deadline <= math.MaxInt64-max(r.shift, 0) {
		*deadline = max(*deadline+r.shift, 1)
	}
}

func (r *reader) key(record *rdb.Record) error {
	r.rebase(&record.Deadline)
	for i := range record.Deadlines {
		r.rebase(&record.Deadlines[i])
	}
	switch {
	case passed(record.Deadline, r.maker.now):
		r.Expired++
		return nil
	case record.Kind == rdb.Foreign:
		return r.skip(record, record.Text)
	case !engine.ValidDB(record.DB):
		return r.skip(record, "in a database past 15")
	}
	var content engine.Content
	if err := r.maker.make(&content, &record.Value); err != nil {
		return fmt.Errorf("%w, in key %.200q", err, record.Name)
	}
	if content.Vacant() {
		r.Expired += min(len(record.Deadlines), 1) // or else it was empty, which Redis passes over too
		return nil
	}
	r.builder.Add(record.DB, record.Name, &content, record.Deadline)
	r.Keys++
	if limit := r.options.MaxBytes; limit > 0 && r.builder.Bytes() > limit {
		return errs.OutOfMemory
	}
	return nil
}

func (r *reader) skip(record *rdb.Record, what string) error {
	if !r.options.Skip {
		return fmt.Errorf("%w: Ember cannot hold key %.200q of database %d, which is %s", errors.ErrUnsupported, record.Name, record.DB, what)
	}
	r.Skipped = append(r.Skipped, Skipped{record.DB, strings.Clone(record.Name), what})
	return nil
}

// passed reports whether a deadline has come. One of 0 never does, nor does any when now is 0.
func passed(deadline, now int64) bool { return deadline != 0 && deadline <= now }

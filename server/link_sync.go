package server

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/internal/transfer"
)

// attempt connects, syncs and applies the stream, until that fails.
func (l *Link) attempt() (err error) {
	defer func() {
		// As with a client, a bug costs only the connection, also in the handshake or while a snapshot loads.
		if bug := recover(); bug != nil {
			l.server.panicked(bug, debug.Stack())
			err = stopped(fmt.Errorf("panic: %v", bug))
		}
	}()
	ctx, fail := context.WithCancelCause(l.ctx)
	var acknowledging sync.WaitGroup
	defer acknowledging.Wait()
	defer fail(nil)

	u, err := l.connect(ctx)
	if err != nil {
		return err
	}
	defer u.close()
	next, full, err := l.handshake(u)
	if err != nil {
		return err
	}
	asked := make(chan struct{}, 1)
	acknowledging.Go(func() { fail(l.acknowledge(ctx, u, asked)) })
	if full {
		l.enter(LinkSyncing, nil)
		err = l.load(u, &next)
	}
	if err == nil {
		l.begin(next, full)
		err = l.apply(u, asked)
	}
	if errors.Is(err, ErrLinkStopped) {
		return err
	}
	return cmp.Or(context.Cause(ctx), err)
}

// handshake asks for the stream. It returns where that will start, and whether a snapshot comes first.
func (l *Link) handshake(u *uplink) (next bookmark, full bool, err error) {
	if _, err := u.ask("PING"); err != nil {
		return next, false, err
	}
	l.server.mu.Lock()
	port := l.server.port()
	l.server.mu.Unlock()
	for _, args := range [][]string{
		{"REPLCONF", "listening-port", strconv.Itoa(port)},
		{"REPLCONF", "capa", "eof", "capa", "psync2", "capa", "ember"},
		{"REPLCONF", "version", "9.1.0"}, // without it, Valkey will not send a field's deadline
	} {
		if _, err := u.ask(args...); err != nil && !errors.As(err, new(rebuff)) { // a primary may lack any of them
			return next, false, err
		}
	}
	next, from := l.place, int64(-1)
	if next.id != "" {
		from = next.offset + 1
	}
	answer, err := u.ask("PSYNC", cmp.Or(next.id, "?"), strconv.FormatInt(from, 10))
	if err != nil {
		return next, false, err
	}
	word, rest, _ := strings.Cut(answer, " ")
	id, rest, _ := strings.Cut(rest, " ")
	offset, hasOffset := number.ParseInt(rest)
	switch {
	case word == "CONTINUE" && next.id != "":
		next.id = cmp.Or(id, next.id)
		return next, false, nil
	case word == "FULLRESYNC" && id != "" && hasOffset && offset >= 0:
		return bookmark{id: id, offset: offset}, true, nil
	}
	return next, false, rebuff{"PSYNC", answer}
}

// load reads a snapshot to one side, and then makes it the store's contents.
func (l *Link) load(u *uplink, next *bookmark) error {
	s := l.server
	got, err := u.readSnapshot(s.engine)
	if err != nil {
		return err
	}
	// A primary that is itself a follower passes its stream on as it is, with no SELECT to start.
	if db, ok := number.ParseInt(got.Aux["repl-stream-db"]); ok && db > 0 {
		if next.db = nearestInt(db); !engine.ValidDB(next.db) {
			return stopped(fmt.Errorf("the primary is writing to database %d", db))
		}
	}
	session := engine.Session{Engine: s.engine, Term: l.term}
	err = session.In(0).Write("", func(*engine.Edit) error { return nil }) // has another server promoted the store?
	if err == nil {
		if h := s.replication.liveHistory(); h != nil {
			h.end(errReplaced)
		}
		err = s.engine.Replace(got.Image)
	}
	if err != nil {
		return stopped(err)
	}
	s.log.Info("loaded the primary's snapshot", "primary", l.addr, "keys", got.Keys)
	return nil
}

// markSize is the size of the random text before and after a snapshot whose length the primary does not know.
const markSize = 40

func (u *uplink) readSnapshot(g *engine.Engine) (got transfer.Contents, err error) {
	header, err := u.line()
	if err != nil {
		return got, fmt.Errorf("waiting for the snapshot: %w", err)
	}
	mark, marked := strings.CutPrefix(header, "$EOF:")
	length, measured := number.ParseInt(strings.TrimPrefix(header, "$"))
	in, limited := u.in, &io.LimitedReader{R: u.in, N: length}
	switch {
	case marked && len(mark) == markSize:
	case measured && header[0] == '$':
		in = bufio.NewReaderSize(limited, u.in.Size())
	default:
		return got, rebuff{"PSYNC", header}
	}

	got, err = transfer.Read(in, g, transfer.ReadOptions{KeepExpired: true})
	whole := limited.N == 0 && in.Buffered() == 0
	if err == nil && marked {
		var end []byte
		if end, err = in.Peek(markSize); err == nil {
			whole = string(end) == mark
			_, err = in.Discard(markSize)
		}
	}
	if err == nil && !whole {
		err = errors.New("it ends too soon")
	}
	switch {
	case err != nil && u.lost != nil:
		return got, fmt.Errorf("receiving the snapshot: %w", u.lost)
	case err != nil:
		return got, stopped(fmt.Errorf("the primary's snapshot: %w", err))
	}
	return got, nil
}

// begin records that the store is at the start of the stream that is about to arrive.
func (l *Link) begin(at bookmark, full bool) {
	l.place = at
	l.update(func(status *LinkStatus) {
		l.id, status.Offset, status.LastHeard = at.id, at.offset, time.Now()
		if full {
			status.FullSyncs++
		} else {
			status.PartialSyncs++
		}
	})
	l.enter(LinkUp, nil)
	l.server.log.Info("following", "primary", l.addr, "offset", at.offset)
}

// acknowledge tells the primary how far the store is, each second and when asked. It is apart from the goroutine that
// applies the stream, so that this never waits for the disk.
func (l *Link) acknowledge(ctx context.Context, u *uplink, asked <-chan struct{}) error {
	store := l.server.store
	durable := store.DiskStats().Durable
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
		case <-asked:
		}
		message := []byte("\n") // during a full sync there is only this sign of life
		if status := l.Status(); status.State == LinkUp {
			offset := strconv.FormatInt(status.Offset, 10)
			ack := []string{"REPLCONF", "ACK", offset}
			if err := store.Sync(); err != nil {
				return stopped(err)
			}
			if durable {
				ack = append(ack, "FACK", offset)
			}
			message = resp.AppendCommand(nil, ack...)
		}
		if err := u.write(message); err != nil {
			return err
		}
	}
}

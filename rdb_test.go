package ember_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/history"
)

func exported(t testing.TB, s *ember.Store) []byte {
	var file bytes.Buffer
	result, err := s.ExportRDB(&file, ember.ExportOptions{Target: ember.TargetRedis88})
	require.NoError(t, err)
	require.EqualValues(t, file.Len(), result.Bytes)
	return file.Bytes()
}

func importInto(s *ember.Store, file []byte, mode ember.ImportMode) error {
	return errOf(s.ImportRDB(bytes.NewReader(file), ember.ImportOptions{Mode: mode}))
}

func storeAfter(t testing.TB, seed uint64, steps int) *ember.Store {
	s, _ := newStore(t)
	h := history.New(seed)
	h.Bulk = 30
	for range steps {
		require.NoError(t, h.Step(s, nil))
	}
	return s
}

func TestAnImportIsLoggedAndReplicated(t *testing.T) {
	source := storeAfter(t, 1, 300)
	file := exported(t, source)
	for _, mode := range []ember.ImportMode{ember.ImportAdd, ember.ImportOverwrite, ember.ImportReplaceAll} {
		dir, clock := t.TempDir(), ember.WithClock(ember.NewManualClock(start))
		s := openStore(t, dir, clock)
		replica := must(s.Replicate())
		defer replica.Close()
		if mode != ember.ImportAdd {
			for _, key := range must(source.Keys("*")) {
				must(s.SAdd(key, "to be replaced"))
			}
		}
		if mode == ember.ImportReplaceAll {
			require.NoError(t, s.DB(7).Set("to be deleted", "x"))
		}
		require.NoError(t, importInto(s, file, mode))
		checkInvariants(t, s.Commands)
		want := contentsOf(t, source)
		assert.Equal(t, want, contentsOf(t, s))
		require.NoError(t, replica.Wait(t.Context()))
		assert.Equal(t, want, contentsOf(t, replica))
		require.NoError(t, s.Close())
		assert.Equal(t, want, contentsOf(t, openStore(t, dir, clock)))
	}
}

func TestAnImportedStoreGoesOnAsItsSourceDoes(t *testing.T) {
	source := storeAfter(t, 2, 300)
	s, _ := newStore(t)
	require.NoError(t, s.Set("gone again", "x"))
	must(s.Fork()).Close()
	require.NoError(t, importInto(s, exported(t, source), ember.ImportAdd))
	must(s.Del("gone again"))
	fork, before := must(s.Fork()), contentsOf(t, s)
	defer fork.Close()
	h := history.New(3)
	for range 500 {
		require.NoError(t, h.Step(s, nil))
	}
	assert.Equal(t, before, contentsOf(t, fork))
	assert.Equal(t, contentsOf(t, source), before)
}

func TestAFailedImportChangesNothing(t *testing.T) {
	file := exported(t, storeAfter(t, 1, 25))
	s, _ := newStore(t)
	require.NoError(t, s.Set("mine", "1"))
	before := contentsOf(t, s)
	for n := 0; n < len(file); n += 1 + len(file)/200 {
		err := importInto(s, file[:n], ember.ImportReplaceAll)
		require.ErrorIs(t, err, ember.ErrCorrupt)
		require.ErrorContains(t, err, fmt.Sprint("cut short at offset ", n))

		damaged := bytes.Clone(file)
		damaged[n] ^= 0x10
		require.Error(t, importInto(s, damaged, ember.ImportReplaceAll))
	}
	assert.ErrorContains(t, importInto(s, append(file, "*1\r\n$4\r\nPING\r\n"...), ember.ImportAdd), "append-only file")
	assert.ErrorIs(t, importInto(s, []byte("REDIS0099\xff"), ember.ImportAdd), ember.ErrNewerFormat)
	assert.ErrorContains(t, importInto(s, []byte("SET greeting hello\n"), ember.ImportAdd), "not an RDB file")
	broken := io.MultiReader(bytes.NewReader(file[:100]), iotest.ErrReader(io.ErrClosedPipe))
	assert.ErrorIs(t, errOf(s.ImportRDB(broken, ember.ImportOptions{})), io.ErrClosedPipe)
	assert.ErrorIs(t, errOf(s.ImportRDB(nil, ember.ImportOptions{})), ember.ErrInvalid)
	assert.Equal(t, before, contentsOf(t, s))

	piped := iotest.OneByteReader(bytes.NewReader(append(file, strings.Repeat("0f", 20)...)))
	require.NoError(t, errOf(s.ImportRDB(piped, ember.ImportOptions{})))
	before = contentsOf(t, s)
	assert.ErrorIs(t, importInto(s, file, ember.ImportAdd), ember.ErrKeyExists)
	assert.Equal(t, before, contentsOf(t, s))
}

func TestAnImportMustFitTheMemoryLimit(t *testing.T) {
	source, _ := newStore(t)
	for i := range 600 {
		require.NoError(t, source.Set(fmt.Sprint(i), strings.Repeat("x", 1000)))
	}
	file := exported(t, source)
	small, _ := newStore(t, ember.WithMaxMemory(400<<10, ember.AllKeysLFU))
	assert.ErrorIs(t, importInto(small, file, ember.ImportAdd), ember.ErrOutOfMemory)
	assert.Zero(t, must(small.DBSize()))

	s, _ := newStore(t, ember.WithMaxMemory(1<<20, ember.NoEviction))
	require.NoError(t, s.Set("big", strings.Repeat("x", 600<<10)))
	assert.ErrorIs(t, importInto(s, file, ember.ImportAdd), ember.ErrOutOfMemory)
	require.NoError(t, importInto(s, file, ember.ImportReplaceAll))
	assert.Equal(t, 600, must(s.DBSize()))
	assert.ErrorIs(t, s.Set("big", strings.Repeat("x", 600<<10)), ember.ErrOutOfMemory)
}

// A callback runs inside a Read or a Write.
type callback func()

func (f callback) Read([]byte) (int, error)    { f(); return 0, io.EOF }
func (f callback) Write(p []byte) (int, error) { f(); return len(p), nil }

func TestWritesGoOnDuringAnImportAndAnExport(t *testing.T) {
	s, _ := newStore(t)
	require.NoError(t, s.Set("k", "before"))
	var file bytes.Buffer
	must(s.ExportRDB(io.MultiWriter(&file, callback(func() { require.NoError(t, s.Set("k", "during")) })), ember.ExportOptions{}))

	data := file.Bytes()
	meanwhile := callback(func() { assert.Equal(t, 1, must(s.Del("k"))) })
	must(s.ImportRDB(io.MultiReader(bytes.NewReader(data[:len(data)-9]), meanwhile, bytes.NewReader(data[len(data)-9:])), ember.ImportOptions{}))
	assert.Equal(t, "before", must(s.Get("k")))
}

func TestImportedKeysExpireAndWakeCallers(t *testing.T) {
	source, _ := newStore(t)
	require.NoError(t, source.SetEx("soon", "x", time.Second))
	require.NoError(t, source.SetEx("later", "x", time.Hour))
	must(source.RPush("queue", "job"))
	for _, mode := range []ember.ImportMode{ember.ImportAdd, ember.ImportReplaceAll} {
		s, clock := newStore(t)
		clock.Advance(time.Minute)
		popped := make(chan string)
		go func() {
			_, job, _ := s.BLPop(t.Context(), "queue")
			popped <- job
		}()
		time.Sleep(5 * time.Millisecond)
		result := must(s.ImportRDB(bytes.NewReader(exported(t, source)), ember.ImportOptions{Mode: mode}))
		assert.Equal(t, ember.ImportResult{Keys: 2, Expired: 1}, result)
		assert.Equal(t, "job", <-popped)
		clock.Advance(time.Hour)
		assert.Zero(t, must(s.DBSize()))
	}
}

func TestFieldTTLsNeedATarget(t *testing.T) {
	s, clock := newStore(t)
	must(s.DB(2).HMSet("session", map[string]string{"token": "t", "user": "u"}))
	must(s.DB(2).HExpire("session", time.Minute, "token"))
	_, err := s.ExportRDB(io.Discard, ember.ExportOptions{})
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	assert.ErrorContains(t, err, `key "session" of database 2 has fields with a TTL`)

	for _, name := range []string{"redis-7.4", "Redis-8.8", "VALKEY-9"} {
		var o ember.ExportOptions
		require.NoError(t, o.Target.UnmarshalText([]byte(name)))
		assert.Equal(t, strings.ToLower(name), o.Target.String())
		var file bytes.Buffer
		must(s.ExportRDB(&file, o))
		again, _ := newStore(t)
		require.NoError(t, importInto(again, file.Bytes(), ember.ImportAdd))
		assert.Equal(t, contentsOf(t, s), contentsOf(t, again))
	}
	clock.Advance(time.Minute)
	assert.Equal(t, 1, must(s.ExportRDB(io.Discard, ember.ExportOptions{})).Keys)
}

func TestEveryValueSurvivesDumpAndRestore(t *testing.T) {
	source := storeAfter(t, 4, 400)
	s, _ := newStore(t)
	replica := must(s.Replicate())
	defer replica.Close()
	restoreAll := func(tx *ember.Tx) error {
		for db := range 16 {
			from := source.DB(db)
			for _, key := range must(from.Keys("*")) {
				require.NoError(t, tx.DB(db).Restore(key, must(from.TTL(key)), must(from.Dump(key))))
			}
		}
		return nil
	}
	require.ErrorIs(t, s.Update(func(tx *ember.Tx) error { return errors.Join(restoreAll(tx), io.EOF) }), io.EOF)
	assert.Empty(t, contentsOf(t, s))
	require.NoError(t, s.Update(restoreAll))
	require.NoError(t, replica.Wait(t.Context()))
	assert.Equal(t, contentsOf(t, source), contentsOf(t, replica))
	assert.Equal(t, contentsOf(t, source), contentsOf(t, s))
}

func TestRestoreOptions(t *testing.T) {
	const hello = "\x00\x05hello\x0a\x00\x63\x72\xdf\x76\x65\x34\x20\x0a" // from Redis 7.0
	s, _ := newStore(t, ember.WithMaxMemory(1<<20, ember.AllKeysLRU))
	assert.ErrorIs(t, errOf(s.Dump("k")), ember.ErrNotFound)
	assert.ErrorIs(t, s.Restore("k", 0, hello), ember.ErrInvalid)
	assert.ErrorIs(t, s.Restore("k", time.Hour, "j"+hello[1:]), ember.ErrCorrupt)
	require.NoError(t, s.Restore("k", time.Hour, hello))
	assert.Equal(t, hello, must(s.Dump("k")))
	assert.ErrorIs(t, s.Restore("k", time.Hour, hello), ember.ErrKeyExists)

	require.NoError(t, s.RestoreWith("k", hello, ember.RestoreOptions{Replace: true, Expiry: ember.KeepTTL(), Usage: ember.IdleFor(time.Hour)}))
	assert.Equal(t, time.Hour, must(s.ObjectIdleTime("k")))
	assert.Equal(t, time.Hour, must(s.TTL("k")))

	s, _ = newStore(t, ember.WithMaxMemory(1<<20, ember.AllKeysLFU))
	require.NoError(t, s.RestoreWith("k", hello, ember.RestoreOptions{Usage: ember.UsedTimes(9)}))
	assert.Equal(t, 9, must(s.ObjectFreq("k")))
}

func BenchmarkRDB(b *testing.B) {
	s := ember.New()
	defer s.Close()
	for i := range 1_000_000 {
		require.NoError(b, s.Set(fmt.Sprintf("key:%012d", i), fmt.Sprintf("value:%026d", i)))
	}
	file := exported(b, s)
	b.Run("export", func(b *testing.B) {
		for b.Loop() {
			must(s.ExportRDB(io.Discard, ember.ExportOptions{}))
		}
	})
	require.NoError(b, s.Close())
	b.Run("import", func(b *testing.B) {
		for b.Loop() {
			s := ember.New()
			require.NoError(b, errors.Join(importInto(s, file, ember.ImportAdd), s.Close()))
		}
	})
}

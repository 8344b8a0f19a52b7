package transfer_test

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"hash/crc64"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
	"github.com/ember/ember/embertest"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/history"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/internal/seam"
	"github.com/ember/ember/internal/transfer"
)

func now() time.Time { return time.Unix(2_000_000_000, 0) }

func newFake(t testing.TB) *embertest.Fake { return embertest.New(t, embertest.WithFrozenTime(now())) }

func newStore(t testing.TB) *ember.Store {
	s := ember.New(ember.WithClock(ember.NewManualClock(now())), ember.WithSeed(1))
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func engineOf(s *ember.Store) *engine.Engine { return seam.ScopeOf(s).Session().Engine }

func sample(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name+".rdb"))
	require.NoError(t, err)
	return data
}

func load(t testing.TB, s *ember.Store, file []byte) ember.ImportResult {
	result, err := s.ImportRDB(bytes.NewReader(file), ember.ImportOptions{})
	require.NoError(t, err)
	require.NoError(t, engineOf(s).Check())
	return result
}

func samples() map[string][]string {
	return map[string][]string{
		"redis-6.2": {"common"}, "redis-7.0": {"common"}, "redis-7.2": {"common"},
		"redis-7.4": {"common", "fields"}, "redis-8.6": {"common", "fields"}, "valkey-9.1": {"common", "fields"},
		"redis-8.8": {"common", "fields", "tokens"},
	}
}

func TestEachServersFileHoldsWhatItsCommandsMake(t *testing.T) {
	for name, scripts := range samples() {
		t.Run(name, func(t *testing.T) {
			want, got := newFake(t), newFake(t)
			for _, script := range scripts {
				want.Load(filepath.Join("testdata", script+".redis"))
			}
			libraries := 0
			if name != "redis-6.2" {
				want.LoadText(`FUNCTION LOAD "#!lua name=sample\nredis.register_function('one', function() return 1 end)"`)
				libraries++
			}
			result := load(t, got.Store, sample(t, name))
			assert.Equal(t, want.Contents(), got.Contents())
			assert.Equal(t, libraries, result.Libraries)
		})
	}
}

func TestWhatEmberLacksIsRefusedOrListed(t *testing.T) {
	s := newStore(t)
	_, err := s.ImportRDB(bytes.NewReader(sample(t, "foreign")), ember.ImportOptions{})
	require.ErrorIs(t, err, errors.ErrUnsupported)
	assert.Regexp(t, `key "(array|vectors)" of database 0, .* offset \d+`, err.Error())

	result, err := s.ImportRDB(bytes.NewReader(sample(t, "foreign")), ember.ImportOptions{SkipUnsupported: true})
	require.NoError(t, err)
	assert.Equal(t, 1, result.Keys)
	assert.ElementsMatch(t, []ember.Skipped{
		{Key: "array", What: "an array"},
		{Key: "vectors", What: "a value of the module type vectorset"},
		{DB: 20, Key: "far", What: "in a database past 15"},
	}, result.Skipped)
}

func TestAFixtureKeepsTheTTLsThatItWasSavedWith(t *testing.T) {
	old := newFake(t)
	old.LoadText("SET k v EX 60\nHSETEX h EX 30 FIELDS 1 f v")
	var file bytes.Buffer
	_, err := old.ExportRDB(&file, ember.ExportOptions{Target: ember.TargetValkey9})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "fixture.rdb")
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))

	later := embertest.New(t, embertest.WithFrozenTime(now().AddDate(1, 0, 0)))
	later.Load(path)
	assert.Equal(t, old.Contents(), later.Contents())
}

func TestAReplicaReadsOneFileAndKeepsWhatHasExpired(t *testing.T) {
	const next = "*1\r\n$4\r\nPING\r\n"
	s := ember.New(ember.WithClock(ember.NewManualClock(now().AddDate(100, 0, 0))))
	defer s.Close()
	for keep, expired := range map[bool]int{true: 0, false: 1} {
		link := bufio.NewReaderSize(io.MultiReader(bytes.NewReader(sample(t, "redis-8.8")), strings.NewReader(next)), 16)
		file, err := transfer.Read(link, engineOf(s), transfer.ReadOptions{KeepExpired: keep})
		require.NoError(t, err)
		assert.Equal(t, expired, file.Expired)
		assert.Equal(t, "8.8.0", file.Aux["redis-ver"])
		rest, err := io.ReadAll(link)
		require.NoError(t, err)
		assert.Equal(t, next, string(rest))
	}
}

func TestDeferredCommandsCompleteAPortableFile(t *testing.T) {
	source, follower := newFake(t), newFake(t)
	load(t, source.Store, sample(t, "redis-8.8"))
	image, err := engineOf(source.Store).Freeze(nil)
	require.NoError(t, err)
	var file bytes.Buffer
	written, err := transfer.Write(&file, image, transfer.WriteOptions{Defer: true})
	require.NoError(t, err)
	assert.Equal(t, "REDIS0010", file.String()[:9])

	load(t, follower.Store, file.Bytes())
	assert.NotEqual(t, source.Contents(), follower.Contents())
	for _, command := range written.Commands {
		follower.LoadText(resp.Join(command.Args...))
	}
	assert.Equal(t, source.Contents(), follower.Contents())
}

func summed(data []byte) []byte {
	return binary.LittleEndian.AppendUint64(data, ^crc64.Update(^uint64(0), crc64.MakeTable(0x95ac9329ac4bc9b5), data))
}

func payloadOf(value string, version byte) string {
	return string(summed(append([]byte(value), version, 0)))
}

func TestNonsenseIsRefusedAndAClaimedLengthCostsNothing(t *testing.T) {
	const (
		huge = "\x81\x7f\xff\xff\xff\xff\xff\xff\xff"
		most = "\x80\x20\x00\x00\x00"
		one  = "\x00\x00\x00\x00\x00\x00\xf0\x3f"
	)
	s := newStore(t)
	for name, value := range map[string]string{
		"string":            "\x00" + most + "x",
		"string past limit": "\x00" + huge + "x",
		"compressed":        "\x00\xc3\x02" + most + "\x00x",
		"copy from nowhere": "\x00\xc3\x04\x04\x00x\x20\x09",
		"list":              "\x01" + huge + "\x01a",
		"hash":              "\x04" + huge + "\x01a\x01b",
		"sorted set":        "\x05" + huge + "\x01a" + one,
		"stream":            "\x13" + huge,
		"intset":            "\x0b\x0a\x02\x00\x00\x00\xff\xff\xff\x7f\x01\x00",
		"listpack":          "\x14\x0c\x0c\x00\x00\x00\x01\x00\xf0\xff\xff\xff\x7f\xff",
		"empty set":         "\x02\x00",
		"member twice":      "\x02\x02\x01a\x01a",
		"field twice":       "\x04\x02\x01a\x01b\x01a\x01c",
		"scored twice":      "\x05\x02\x01a" + one + "\x01a" + strings.Repeat("\x00", 8),
		"NaN":               "\x05\x01\x01a\x01\x00\x00\x00\x00\x00\xf8\x7f",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := s.Restore("k", ember.NoExpiry, payloadOf(value, 10))
		runtime.ReadMemStats(&after)
		assert.ErrorIs(t, err, ember.ErrCorrupt, name)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20), name)
	}
	_, err := s.ImportRDB(bytes.NewReader(summed([]byte("REDIS0010\x00\x01k\x01a\x00\x01k\x01b\xff"))), ember.ImportOptions{})
	assert.ErrorContains(t, err, `key "k" comes twice`)
}

// checkAccepted requires that whatever was taken in is sound, replays on a replica, and goes out and in again unchanged.
func checkAccepted(t *testing.T, take func(*ember.Store) error) {
	s := newStore(t)
	replica, err := s.Replicate()
	require.NoError(t, err)
	defer replica.Close()
	failed := take(s) != nil
	want, err := history.Contents(s)
	require.NoError(t, err)
	if failed {
		require.Empty(t, want)
		return
	}
	require.NoError(t, engineOf(s).Check())
	require.NoError(t, replica.Wait(t.Context()))
	var file bytes.Buffer
	_, err = replica.ExportRDB(&file, ember.ExportOptions{Target: ember.TargetRedis88})
	require.NoError(t, err)
	again := newStore(t)
	load(t, again, file.Bytes())
	got, err := history.Contents(again)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func FuzzImport(f *testing.F) {
	for _, name := range []string{"redis-6.2", "redis-7.4", "redis-8.8", "valkey-9.1", "foreign"} {
		file := sample(f, name)
		f.Add(file[:len(file)-8])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		checkAccepted(t, func(s *ember.Store) error {
			_, err := s.ImportRDB(bytes.NewReader(summed(bytes.Clone(data))), ember.ImportOptions{SkipUnsupported: true})
			return err
		})
	})
}

// storedValues returns each value of a sample as its server encoded it, after its type.
func storedValues(t testing.TB, name string) (values []string) {
	file, s := sample(t, name), newStore(t)
	load(t, s, file)
	keys, err := s.Keys("?*")
	require.NoError(t, err)
	for _, key := range keys {
		at := bytes.Index(file, append([]byte{byte(len(key))}, key...))
		rest := file[at+1+len(key):]
		// A payload may go on past its value, so the shortest that is taken is the value.
		n := sort.Search(len(rest), func(n int) bool {
			_, err := transfer.Decode(payloadOf(string(file[at-1:at])+string(rest[:n]), 14), engineOf(s))
			return err == nil
		})
		if n < len(rest) {
			values = append(values, string(file[at-1:at])+string(rest[:n]))
		}
	}
	return values
}

func FuzzRestore(f *testing.F) {
	for _, value := range slices.Concat(storedValues(f, "redis-6.2"), storedValues(f, "redis-8.8")) {
		f.Add(value, byte(14))
	}
	f.Add("\x16\x01\x01f\x01v\x00\xd8\xc3\x2c\xbb\x03\x00\x00", byte(80))
	f.Fuzz(func(t *testing.T, value string, version byte) {
		checkAccepted(t, func(s *ember.Store) error { return s.Restore("k", ember.NoExpiry, payloadOf(value, version)) })
	})
}

var mutations = flag.Int("mutations", 10, "how many damaged forms of each sample value are restored")

func TestDamageUnderAValidChecksum(t *testing.T) {
	random, g := rand.New(rand.NewPCG(1, 1)), engineOf(newStore(t))
	for _, value := range slices.Concat(storedValues(t, "redis-6.2"), storedValues(t, "redis-8.8")) {
		for range *mutations {
			damaged := []byte(value)
			for range 1 + random.IntN(2) {
				at := random.IntN(len(damaged))
				damaged[at] = []byte{damaged[at] + 1, damaged[at] - 1, 0, 0xff, byte(random.Uint32())}[random.IntN(5)]
			}
			payload := payloadOf(string(damaged), 14)
			if _, err := transfer.Decode(payload, g); err == nil {
				t.Run("", func(t *testing.T) {
					t.Logf("%q", damaged)
					checkAccepted(t, func(s *ember.Store) error { return s.Restore("k", ember.NoExpiry, payload) })
				})
			}
		}
	}
}

func TestAStreamWithAStringOfADisputedLengthNeedsATarget(t *testing.T) {
	source := newFake(t)
	source.LoadText("XADD k 1-1 a " + strings.Repeat("x", 16378) + " b c")
	_, err := source.ExportRDB(io.Discard, ember.ExportOptions{})
	assert.ErrorIs(t, err, errors.ErrUnsupported)

	// These are the bytes with which Redis 7.4 and 8.8 end the string.
	for target, end := range map[ember.RDBTarget]string{ember.TargetRedis74: "xxx\x00\xff\xff", ember.TargetRedis88: "xxx\x7f\xff"} {
		var file bytes.Buffer
		_, err := source.ExportRDB(&file, ember.ExportOptions{Target: target})
		require.NoError(t, err)
		assert.True(t, strings.Contains(file.String(), end), target)
		again := newFake(t)
		load(t, again.Store, file.Bytes())
		assert.Equal(t, source.Contents(), again.Contents())
	}
	payload, err := source.Dump("k")
	require.NoError(t, err)
	assert.EqualValues(t, 14, payload[len(payload)-10], "older servers must refuse it, and not misread it")
}

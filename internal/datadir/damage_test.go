package datadir_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/datadir"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/record"
	"github.com/ember/ember/internal/simdisk"
)

// refused requires that Open finds damage in files and leaves them as they are.
func refused(t *testing.T, files map[string][]byte) *record.Damage {
	t.Helper()
	disk := simdisk.Holding(files)
	disk.Before = func(op simdisk.Op) error {
		assert.False(t, op.Changes() && op.Name != "Mkdir" && op.Name != "Lock", "%v in a damaged directory", op)
		return nil
	}
	_, err := open(options(disk))
	require.ErrorIs(t, err, errs.Corrupt)
	require.NoError(t, disk.Audit())
	damage, ok := errors.AsType[*record.Damage](err)
	require.True(t, ok)
	return damage
}

func TestEveryFlippedBitInAClosedStoreIsFound(t *testing.T) {
	s := newSample(t)
	for _, name := range []string{manifestFile, snapshotFile, logFile} {
		data := s.closed[path(name)]
		for bit := range 8 * len(data) {
			damage := refused(t, with(s.closed, name, flipped(data, bit)))
			require.Equal(t, path(name), damage.Path)
			// The offset is that of the header or frame which holds the bit.
			require.LessOrEqual(t, damage.Offset, int64(bit/8))
			require.Less(t, int64(bit/8)-damage.Offset, int64(110))
		}
	}
}

func TestEveryFlippedBitInASyncedLogIsFoundOrHarmless(t *testing.T) {
	s := newSample(t)
	data := s.killed[path(logFile)]
	synced := bytes.Index(data, []byte("value11")) + len("value11")
	for bit := 0; bit < 8*len(data); bit += 3 {
		files := with(s.killed, logFile, flipped(data, bit))
		if bit/8 < synced {
			require.Equal(t, path(logFile), refused(t, files).Path)
		} else {
			require.Equal(t, s.data, mustOpen(t, simdisk.Holding(files)).data)
		}
	}
}

func TestACutFileIsDamageOnceClosed(t *testing.T) {
	s := newSample(t)
	for _, name := range []string{manifestFile, snapshotFile, logFile} {
		data := s.closed[path(name)]
		for n := range data {
			require.Equal(t, path(name), refused(t, with(s.closed, name, data[:n])).Path)
		}
		require.Equal(t, path(name), refused(t, with(s.closed, name, append(slices.Clone(data), 0))).Path)
	}
}

func TestACutLogOfAKilledStoreIsATornTail(t *testing.T) {
	s := newSample(t)
	data := s.killed[path(logFile)]
	for n := record.HeaderSize; n <= len(data); n++ {
		l := mustOpen(t, simdisk.Holding(with(s.killed, logFile, data[:n])))
		for i := 6; i < 12; i++ {
			_, ok := l.data[fmt.Sprint("key", i)]
			require.Equal(t, bytes.Contains(data[:n], fmt.Append(nil, "value", i)), ok, "key %d, cut at %d", i, n)
		}
	}
}

func TestMisplacedFilesAreFound(t *testing.T) {
	s, other := newSample(t), newSample(t)
	for state, files := range map[string]map[string][]byte{"closed": s.closed, "killed": s.killed} {
		for _, name := range []string{manifestFile, snapshotFile, logFile} {
			t.Run(state+"/"+name, func(t *testing.T) {
				assert.Equal(t, path(name), refused(t, with(files, name, nil)).Path)
				assert.Contains(t, refused(t, with(files, name, other.closed[path(name)])).Problem, "different stores")
				for _, from := range []string{manifestFile, snapshotFile, logFile} {
					if from != name {
						assert.Equal(t, path(name), refused(t, with(files, name, files[path(from)])).Path)
					}
				}
			})
		}
	}
	const firstLog = "ember-000001.log"
	for name, files := range map[string]map[string][]byte{
		"an older log under the name":      with(s.killed, logFile, s.early[path(firstLog)]),
		"an older manifest":                with(s.closed, manifestFile, s.early[path(manifestFile)]),
		"an older manifest and its log":    with(with(s.closed, manifestFile, s.early[path(manifestFile)]), firstLog, s.early[path(firstLog)]),
		"another store's log beside ours":  with(s.closed, firstLog, other.early[path(firstLog)]),
		"a first log without its manifest": with(s.early, manifestFile, nil),
	} {
		t.Run(name, func(t *testing.T) { assert.NotEmpty(t, refused(t, files).Path) })
	}
}

func TestTheLogOfACopyThatWentItsOwnWayIsFound(t *testing.T) {
	s := newSample(t)
	var copies [2]map[string][]byte
	for i := range copies {
		disk := simdisk.Holding(s.closed)
		l := mustOpen(t, disk)
		require.NoError(t, l.set("copy", fmt.Sprint(i)))
		require.NoError(t, l.dir.Close())
		copies[i] = disk.Files()
	}
	assert.Contains(t, refused(t, with(copies[0], logFile, copies[1][path(logFile)])).Problem, "another copy")
}

func TestAFrameIsValidOnlyInItsPlace(t *testing.T) {
	s := newSample(t)
	data := slices.Clone(s.closed[path(snapshotFile)])
	const size = record.FrameSize + len("key0=value0")
	first, second := data[record.HeaderSize:][:size], data[record.HeaderSize+size:][:size]
	for i := range first {
		first[i], second[i] = second[i], first[i]
	}
	assert.EqualValues(t, record.HeaderSize, refused(t, with(s.closed, snapshotFile, data)).Offset)
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	s := newSample(t)
	for _, name := range []string{manifestFile, snapshotFile, logFile} {
		data := slices.Clone(s.closed[path(name)])
		data[8] = 7
		binary.LittleEndian.PutUint32(data[40:], crc32.Checksum(data[:40], crc32.MakeTable(crc32.Castagnoli)))
		files := with(s.closed, name, data)
		disk := simdisk.Holding(files)
		_, err := open(options(disk))
		require.ErrorIs(t, err, errs.NewerFormat)
		assert.NotErrorIs(t, err, errs.Corrupt)
		assert.ErrorContains(t, err, name+" has format 7")
		assert.Equal(t, files, disk.Files())
		_, err = datadir.Salvage(disk, path(""), newLedger(), func(_, _ int64) {})
		assert.ErrorIs(t, err, errs.NewerFormat)
	}
}

// FuzzFrames puts a frame with valid checksums, and any contents, at the start of one file of a store.
func FuzzFrames(f *testing.F) {
	s := newSample(f)
	names := []string{manifestFile, snapshotFile, logFile}
	for i, name := range names {
		data := s.killed[path(name)][record.HeaderSize:]
		le := binary.LittleEndian
		f.Add(uint8(i), le.Uint64(data[16:]), le.Uint64(data[24:]), data[record.FrameSize:][:le.Uint64(data[8:])])
	}
	f.Add(uint8(2), uint64(7), uint64(6), []byte("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"))
	f.Fuzz(func(t *testing.T, which uint8, seq, aux uint64, body []byte) {
		disk := simdisk.Holding(s.killed)
		file, err := record.Open(disk.Edit, path(names[int(which)%len(names)]))
		require.NoError(t, err)
		fr, err := file.WriteFrame(record.HeaderSize, seq, aux, body)
		require.NoError(t, err)
		if file.ID.Kind == record.Manifest {
			require.NoError(t, file.Truncate(fr.End()))
		}
		require.NoError(t, file.Close())

		_, err = datadir.Salvage(disk, path(""), newLedger(), func(_, _ int64) {})
		require.NoError(t, err)
		if l, err := open(options(disk)); err != nil {
			require.ErrorIs(t, err, errs.Corrupt)
		} else {
			require.NoError(t, l.dir.Close())
		}
		require.NoError(t, disk.Audit())
	})
}

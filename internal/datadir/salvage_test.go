package datadir_test

import (
	"bytes"
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/datadir"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/record"
	"github.com/ember/ember/internal/simdisk"
)

func salvage(t *testing.T, files map[string][]byte) (map[string]string, []*record.Damage) {
	t.Helper()
	disk, l := simdisk.Holding(files), newLedger()
	losses, err := datadir.Salvage(disk, path(""), l, func(_, _ int64) {})
	require.NoError(t, err)
	require.NoError(t, disk.Audit())
	require.Equal(t, files, disk.Files())
	return l.data, losses
}

func TestSalvageLosesAtMostTheDamagedRecordAndSaysSo(t *testing.T) {
	s := newSample(t)
	for _, files := range []map[string][]byte{s.closed, s.killed} {
		for _, name := range []string{manifestFile, snapshotFile, logFile} {
			data := files[path(name)]
			for at := range data {
				got, losses := salvage(t, with(files, name, flipped(data, 8*at+at%8)))
				require.Subset(t, s.data, got)
				require.GreaterOrEqual(t, len(got), len(s.data)-1, "%s at %d", name, at)
				if len(got) < len(s.data) {
					require.NotEmpty(t, losses, "%s at %d", name, at)
				}
			}
		}
	}
}

func TestSalvageNamesWhatWasLost(t *testing.T) {
	s := newSample(t)
	log := s.closed[path(logFile)]
	cases := map[string]struct {
		files map[string][]byte
		lost  []int
		says  string
	}{
		"a log record":       {with(s.closed, logFile, flipped(log, 8*bytes.Index(log, []byte("value8")))), []int{8}, "transaction 9 is lost"},
		"the log's end":      {with(s.closed, logFile, log[:bytes.Index(log, []byte("value10"))]), []int{10, 11}, "after 10"},
		"the snapshot":       {with(s.closed, snapshotFile, nil), []int{0, 1, 2, 3, 4, 5}, "missing"},
		"another's log":      {with(s.killed, logFile, newSample(t).killed[path(logFile)]), []int{6, 7, 8, 9, 10, 11}, "different stores"},
		"the manifest":       {with(s.closed, manifestFile, nil), nil, "missing"},
		"an older manifest":  {with(s.closed, manifestFile, s.early[path(manifestFile)]), nil, "does not describe"},
		"another's manifest": {with(s.closed, manifestFile, newSample(t).closed[path(manifestFile)]), nil, "does not describe"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			want := maps.Clone(s.data)
			for _, i := range c.lost {
				delete(want, fmt.Sprint("key", i))
			}
			got, losses := salvage(t, c.files)
			assert.Equal(t, want, got)
			require.Len(t, losses, 1)
			assert.Contains(t, losses[0].Problem, c.says)
		})
	}
}

func TestCheck(t *testing.T) {
	s := newSample(t)
	quiet := func(_, _ int64) {}
	for clean, files := range map[bool]map[string][]byte{true: s.closed, false: s.killed} {
		disk, l := simdisk.Holding(files), newLedger()
		sum, err := datadir.Check(disk, path(""), l, quiet)
		require.NoError(t, err)
		assert.Equal(t, datadir.Summary{
			Clean: clean, Snapshot: snapshotFile, SnapshotBytes: int64(len(files[path(snapshotFile)])),
			Logs: []string{logFile}, LogBytes: int64(len(s.closed[path(logFile)])), Transactions: 6,
		}, sum)
		assert.Equal(t, s.data, l.data)
		assert.Equal(t, files, disk.Files())
		require.NoError(t, disk.Audit())

		mustOpen(t, disk)
		_, err = datadir.Check(disk, path(""), newLedger(), quiet)
		assert.ErrorIs(t, err, errs.Locked)
	}
	disk := simdisk.Holding(map[string][]byte{path("notes.txt"): {1}})
	_, err := datadir.Check(disk, path(""), newLedger(), quiet)
	assert.ErrorContains(t, err, "holds no Ember store")
	assert.Len(t, disk.Files(), 1)
}

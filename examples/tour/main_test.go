package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestTheTourOfASmallFolder(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, fstest.MapFS{
		"a/a.go":       {Data: []byte("package a\r\nimport (\"fmt\"; \"os\")\r\nvar x, y = x, x // x\r\n")},
		"b/b.go":       {Data: []byte("package b\nimport (\"io\"; \"os\")\n")},
		"b/broken.go":  {Data: []byte("pack")},
		"notes.txt":    {Data: []byte("x, 42 größe")},
		"photo.jpg":    {Data: []byte("\xff\xd8\xff" + strings.Repeat("\x00", 97))},
		".git/ignored": {Data: []byte("x")},
	}))
	var out strings.Builder
	require.NoError(t, tour(&out, io.Discard, folder))
	for _, want := range []string{
		"5 files", "from a/a.go to photo.jpg", "the largest is photo.jpg, 100 bytes", "20 of its bits",
		"x                  4", "6 distinct", "6, off by +0.00%", "1 in common: os", "refused: ember: read-only",
	} {
		require.Contains(t, out.String(), want)
	}
}

func TestAFolderThatIsEmptyOrMissingIsNamed(t *testing.T) {
	empty := t.TempDir()
	require.ErrorContains(t, tour(io.Discard, io.Discard, empty), empty+" has no files")
	require.ErrorIs(t, tour(io.Discard, io.Discard, filepath.Join(empty, "absent")), os.ErrNotExist)
}

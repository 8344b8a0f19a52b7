package main

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEverySectionRunsAndMakesThePage(t *testing.T) {
	o := parseOptions([]string{"-quick", "-results", t.TempDir(), "-docs", t.TempDir()})
	for _, s := range sections() {
		result := s.run(o, io.Discard)
		require.Empty(t, result.Failure, s.name)
		require.NotEmpty(t, result.Tables, s.name)
		require.NoError(t, o.save(s.name, result))
	}
	require.NoError(t, o.writePage())

	page, err := os.ReadFile(filepath.Join(o.docs, "benchmarks.md"))
	require.NoError(t, err)
	require.NotContains(t, string(page), "NaN")
	charts, err := filepath.Glob(filepath.Join(o.docs, "benchmarks", "*.svg"))
	require.NoError(t, err)
	require.NotEmpty(t, charts)
	for _, path := range charts {
		require.Contains(t, string(page), "(benchmarks/"+filepath.Base(path)+")")
		svg, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, xml.Unmarshal(svg, new(struct{})), path)
		require.NotContains(t, string(svg), "NaN", path)
	}
}

package embertest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func writeFixture(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "fixture.redis")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestAFixtureReadsTheSameHoweverItWasSaved(t *testing.T) {
	const text = "set greeting \"grüß\\tdich\"\n\n  # it's a comment\n\tHSET user name 'Ada L' \nMULTI\nINCR n\nEXEC"
	const want = "SET greeting \"grüß\\tdich\"\nSET n 1\nHSET user name \"Ada L\"\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), utf16} {
		fixture, err := LoadFixture(writeFixture(t, saved))
		require.NoError(t, err, "%q", saved)
		assert.Equal(t, want, New(t, WithFixture(fixture)).Contents(), "%q", saved)
		require.NoError(t, fixture.Close())
	}
}

func TestABadLineIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"SET a 1\r\n\r\nSET b \"open":      "line 3: unbalanced quotes",
		"# c\nSETT a 1":                    "line 2: SETT a 1: ERR unknown command",
		"SET a x\nMULTI\nINCR a\nEXEC":     "line 3: INCR a: ERR value is not an integer",
		"SET a 1\nMULTI\nINCR a":           "line 2: MULTI: no EXEC follows it",
		"RPUSH l “a b”":                    `line 1: "\u201c" stands outside quotes`,
		"RPUSH l 'x' a\u00a0b":             `line 1: "\u00a0" stands outside quotes`,
		"SET a \"x “y”\u00a0\"\nSET":       "line 2:",
		"REPLCONF ACK 0":                   "line 1: REPLCONF ACK 0: ERR a fixture holds data",
		"BLPOP q 0":                        "line 1: BLPOP q 0: ERR a fixture holds data",
		"PING\nCLIENT REPLY OFF\nSET a 1":  "line 2: CLIENT REPLY OFF: ERR a fixture holds data",
		"127.0.0.1:6379> SET pasted value": "line 1: 127.0.0.1:6379> SET",
	} {
		path := writeFixture(t, text)
		_, err := LoadFixture(path)
		assert.ErrorContains(t, err, path+": "+want)
		assert.Contains(t, outputOf(t, func(tb testing.TB) { New(tb).Load(path) }), want)
	}
	_, err := LoadFixture(filepath.Join(t.TempDir(), "none"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestContentsAreOrderedAndLoadAgain(t *testing.T) {
	start := WithFrozenTime(time.Unix(1e9, 0))
	f := New(t, start)
	f.LoadText(`
		SELECT 3
		SET "two words" "\x00\xff" PX 1500
		SELECT 0
		FUNCTION LOAD "#!lua name=a\nredis.register_function('f', function() end)"
		ZADD z 2 a 0.1 b -inf c
		SADD s q p
		EXPIRE s 60
		RPUSH l y "" x
		HSET h g 2 f 1
		HEXPIRE h 5 FIELDS 1 g
		XGROUP CREATE w g $ MKSTREAM
		XADD x * a 1
		XADD x * b 2
		XGROUP CREATE x g 0
		XREADGROUP GROUP g me STREAMS x >
		XNACK x g FAIL IDS 1 1000000000000-1`)
	const want = `FUNCTION LOAD "#!lua name=a\nredis.register_function('f', function() end)"
HSET h f 1 g 2
HEXPIRE h 5 FIELDS 1 g
RPUSH l y "" x
SADD s p q
EXPIRE s 60
XADD w MAXLEN 0 0-1 "" ""
XSETID w 0-0
XGROUP CREATE w g 0-0
XADD x 1000000000000-0 a 1
XADD x 1000000000000-1 b 2
XGROUP CREATE x g 1000000000000-1
XGROUP CREATECONSUMER x g me
XCLAIM x g me 0 1000000000000-0 RETRYCOUNT 1 FORCE
XNACK x g FAIL IDS 1 1000000000000-1 RETRYCOUNT 1 FORCE
ZADD z -inf c 0.1 b 2 a
SELECT 3
SET "two words" "\x00\xff"
PEXPIRE "two words" 1500
`
	require.Equal(t, want, f.Contents())
	again := New(t, start)
	again.LoadText(want)
	assert.Equal(t, want, again.Contents())

	f.Thaw()
	assert.NotContains(t, f.Contents(), "PEXPIRE", "TTLs that flow are rounded")
}

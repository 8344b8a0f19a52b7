package server

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ember/ember"
)

func TestWatchSeesTheTypedAPI(t *testing.T) {
	s := newServer(t)
	p := dial(t, s)
	for outcome, want := range map[error]string{nil: "*nil", ember.ErrInvalid: "[]"} {
		p.check("WATCH k", "+OK")
		require.Equal(t, outcome, s.store.Update(func(tx *ember.Tx) error {
			require.NoError(t, tx.Set("k", "v"))
			return outcome
		}))
		p.send("MULTI", "EXEC")
		p.expect("+OK", want)
	}
}

func TestWatchLosesNoUpdate(t *testing.T) {
	s := newServer(t)
	require.NoError(t, s.store.Set("n", ""))
	var workers sync.WaitGroup
	for range 4 {
		p := dial(t, s)
		workers.Go(func() {
			for done := 0; done < 200; {
				p.check("WATCH n", "+OK")
				p.send("MULTI", "SET n x"+p.do("GET n").Str, "EXEC")
				p.expect("+OK", "+QUEUED")
				done += len(p.receive().Elems)
			}
		})
	}
	workers.Wait()
	dial(t, s).check("STRLEN n", ":800")
}

func TestTransactionIsRefusedWholeWhenMemoryIsShort(t *testing.T) {
	const oom = "OOM command not allowed when used memory > 'maxmemory'."
	s := newServer(t)
	p, admin := dial(t, s), dial(t, s)
	p.send("SET old 1", "MULTI", "DEL old", "SET new 1")
	p.expect("+OK", "+OK", "+QUEUED", "+QUEUED")
	admin.check("CONFIG SET maxmemory 1", "+OK")
	p.check("EXEC", "-EXECABORT Transaction discarded because of: "+oom)
	p.send("MULTI", "DEL old", "SET new 1", "EXEC", "GET old")
	p.expect("+OK", "+QUEUED", "-"+oom, "-EXECABORT Transaction discarded because of previous errors.", `"1"`)
}

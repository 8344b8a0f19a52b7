// Package clients runs real client libraries, with their default options, against both
// Ember and Redis. Each scenario must hold on both, so none can encode a mistake of Ember's.
package clients

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/compat/reference"
	"github.com/ember/ember/embertest"
)

// onBoth runs a scenario against an empty server of each kind, given its TCP address.
func onBoth(t *testing.T, scenario func(t *testing.T, addr string)) {
	t.Run("redis", func(t *testing.T) {
		redis, err := reference.Start(reference.Redis)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, redis.Close()) })
		scenario(t, redis.Addr)
	})
	t.Run("ember", func(t *testing.T) { scenario(t, embertest.New(t).Addr()) })
}

package ember_test

import (
	"encoding/json"
	"testing"

	"github.com/ember/ember"
	"github.com/stretchr/testify/require"
)

func TestSettingsAreNamedInFiles(t *testing.T) {
	type config struct {
		Sync   ember.SyncPolicy
		Policy ember.EvictionPolicy
		Target ember.RDBTarget
	}
	var c config
	require.NoError(t, json.Unmarshal([]byte(`{"Sync": "EverySec\r\n", "Policy": " volatile-TTL", "Target": "Valkey-9"}`), &c))
	require.Equal(t, config{ember.SyncEverySecond, ember.VolatileTTL, ember.TargetValkey9}, c)
	require.JSONEq(t, `{"Sync": "everysec", "Policy": "volatile-ttl", "Target": "valkey-9"}`, string(must(json.Marshal(c))))

	require.ErrorIs(t, json.Unmarshal([]byte(`{"Sync": "no"}`), &c), ember.ErrInvalid)
	require.ErrorIs(t, errOf(json.Marshal(config{Target: 9})), ember.ErrInvalid)
	require.Equal(t, "ember.SyncPolicy(7)", ember.SyncPolicy(7).String())
}

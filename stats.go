package ember

import "github.com/ember/ember/internal/engine"

// Stats are a store's figures at one instant. The counts run from when it was made or opened.
type Stats struct {
	// Hits and Misses count the keys that reads looked up, through any interface.
	Hits, Misses int64
	// Evictions and Expirations count the keys that were deleted for room, and at their deadline.
	Evictions, Expirations int64

	// Keys counts the keys of all databases, and ExpiringKeys those of them that have a deadline.
	Keys, ExpiringKeys int
	// Bytes is the heap that keys, values and their tables take. It is what MaxBytes limits, unless that is 0.
	Bytes, MaxBytes int64
	Policy          EvictionPolicy

	// Seq is the number of the newest commit. Commits are numbered while there is a log, a replica or a feed.
	Seq uint64
	// Followers counts the replicas and feeds, and Backlog is the most bytes that wait for one of them.
	Followers int
	Backlog   int64

	// Disk is the state of the log and the snapshots.
	Disk DiskStats
}

// Stats returns the store's figures. It holds writers up for a microsecond or two, whatever the store's size.
func (s *Store) Stats() (Stats, error) {
	var st engine.Stats
	err := s.scope().All().Read(func(v engine.View) error {
		st = v.Stats()
		return nil
	})
	if err != nil {
		return Stats{}, err
	}
	stats := Stats{
		Hits: st.Hits, Misses: st.Misses, Evictions: st.Evicted, Expirations: st.Expired,
		Bytes: st.Bytes, MaxBytes: st.Limit.Bytes, Policy: EvictionPolicy(st.Limit.Policy),
		Seq: st.Seq, Followers: st.Feeds, Backlog: st.Backlog, Disk: s.DiskStats(),
	}
	for db := range st.Keys {
		stats.Keys, stats.ExpiringKeys = stats.Keys+st.Keys[db], stats.ExpiringKeys+st.Timed[db]
	}
	return stats, nil
}

package simdisk

import (
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
)

// Kill returns the disk that the next process would find if this one were
// killed now: all is still there, and what was not synced still is not.
func (d *Disk) Kill() *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	copies := map[*node]*node{}
	copyOf := func(n *node) *node {
		if copies[n] == nil {
			copies[n] = &node{dir: n.dir, data: slices.Clone(n.data), durable: n.durable, changes: slices.Clone(n.changes)}
		}
		return copies[n]
	}
	next := New()
	for path, n := range d.names {
		next.names[path] = copyOf(n)
	}
	for path, n := range d.durable {
		next.durable[path] = copyOf(n)
	}
	for _, l := range d.links {
		next.links = append(next.links, link{l.from, l.to, copyOf(l.node)})
	}
	return next
}

// PowerCut returns one of the disks that could be found if the power failed now.
func (d *Disk) PowerCut(r *rand.Rand) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	// The chance that an unsynced thing survives. The extremes are as telling as the middle.
	chance := func() float64 { return []float64{0, 0.5, 0.9, 1}[r.IntN(4)] }

	names, kept := maps.Clone(d.durable), chance()
	for _, l := range d.links {
		if r.Float64() < kept {
			l.apply(names)
		}
	}
	next := New()
	for _, path := range slices.Sorted(maps.Keys(names)) {
		if n := names[path]; isDir(names, filepath.Dir(path)) {
			data := n.survivor(r, chance())
			next.names[path] = &node{dir: n.dir, data: slices.Clone(data), durable: data}
		}
	}
	next.durable = maps.Clone(next.names)
	return next
}

// survivor returns what a power cut leaves of a file.
func (n *node) survivor(r *rand.Rand, kept float64) []byte {
	if len(n.changes) == 0 {
		return n.durable
	}
	// Sectors far smaller than a real disk's tear even the small records of a test.
	sector := []int{16, 64, 512}[r.IntN(3)]
	data := slices.Clone(n.durable)
	for _, c := range n.changes {
		if c.data == nil && r.Float64() < kept {
			data = c.apply(data)
		}
		for done := 0; done < len(c.data); {
			at := c.offset + done
			part := c.data[done:min(len(c.data), done+sector-at%sector)]
			done += len(part)
			if r.Float64() < kept {
				data = change{at, part}.apply(data)
			} else if kept > 0 && r.IntN(4) == 0 {
				data = scramble(r, data, at, part)
			}
		}
	}
	return data
}

// scramble leaves noise or zeros where a write was under way. A byte that the write would not have changed keeps its value.
func scramble(r *rand.Rand, data []byte, at int, part []byte) []byte {
	data = resize(data, max(len(data), at+len(part)))
	mask := byte(0xff * r.IntN(2))
	for i, b := range part {
		if data[at+i] != b {
			data[at+i] = byte(r.Uint32()) & mask
		}
	}
	return data
}

package ranktree

// Build returns a tree of the given entries, which must be distinct and in
// order. It takes linear time, and allocates each node once, at its final size.
func Build(entries []Entry) *Tree {
	t := &Tree{n: len(entries)}
	var level branch // all nodes of one height, as if under a single parent
	for from, to := 0, 0; from < len(entries); from = to {
		bytes := entrySize(entries[from].Member)
		for to++; to < min(from+maxEntries, len(entries)) && bytes+entrySize(entries[to].Member) <= maxLeafBytes; to++ {
			bytes += entrySize(entries[to].Member)
		}
		var separator Entry
		if from > 0 {
			separator = separate(entries[from-1], entries[from])
		}
		c := child{from: separator.Member, leaf: newLeaf(0, bytes)}
		for i, e := range entries[from:to] {
			c.leaf.insert(i, e)
		}
		level.push(separator.Score, to-from, c)
		t.size += c.size()
	}
	for len(level.children) > maxChildren {
		level = t.parentsOf(&level)
	}
	if t.n > 0 {
		t.root = t.newBranch(level.scores, level.counts, level.children)
	}
	return t
}

// parentsOf gathers the nodes of one level under full branches.
func (t *Tree) parentsOf(level *branch) (parents branch) {
	for i := 0; i < len(level.children); i += maxChildren {
		end := min(i+maxChildren, len(level.children))
		b := t.newBranch(level.scores[i:end], level.counts[i:end], level.children[i:end])
		parents.push(b.scores[0], sum(b.counts), child{from: b.children[0].from, branch: b})
		b.children[0].from = ""
	}
	return parents
}

func (b *branch) push(score float64, count int, c child) {
	b.scores = append(b.scores, score)
	b.counts = append(b.counts, count)
	b.children = append(b.children, c)
}

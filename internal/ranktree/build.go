package ranktree

import "iter"

// Build returns a tree of the given entries, which must be distinct and in
// order. It takes linear time, and allocates each node once, at its final size.
func Build(entries iter.Seq2[string, float64]) *Tree {
	t := new(Tree)
	var (
		level   branch // all nodes of one height, as if under a single parent
		last    key
		filling = newLeaf(0, maxLeafBytes)
	)
	add := func(l leaf) {
		var separator key
		if t.n > 0 {
			separator = separate(last, l.key(0))
		}
		c := child{from: separator.member, leaf: l}
		level.push(separator.score, l.len(), c)
		last = l.key(l.len() - 1)
		t.n += l.len()
		t.size += c.size()
	}
	flush := func() {
		if filling.n > 0 {
			add(filling.copy(0, 0))
			filling.n, filling.tail = 0, 0
		}
	}
	for member, score := range entries {
		bytes := entrySize(member)
		if !filling.admits(bytes) {
			flush()
		}
		if bytes <= maxLeafBytes {
			filling.insert(filling.len(), key{score, member})
			continue
		}
		alone := newLeaf(0, bytes)
		alone.insert(0, key{score, member})
		add(alone)
	}
	flush()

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

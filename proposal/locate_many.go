package proposal

const (
	// Up to maxDirect texts are quicker to look for one by one than with a matcher.
	maxDirect = 32
	// maxBatchText bounds a matcher's memory, which is about 28 bytes for each
	// byte of text. A proposal has room for 16 such batches, so no file is read
	// more often than that.
	maxBatchText = 1 << 20
)

// locateAll returns what Locate gives for the old text of each edit, without a
// pass over content for each.
func locateAll(content []byte, edits []Edit) ([]int, error) {
	offsets := make([]int, 0, len(edits))
	for len(edits) > 0 {
		batch := firstBatch(edits)
		edits = edits[len(batch):]
		var found map[int]int
		if len(batch) > maxDirect {
			found = findUnique(content, batch)
		}
		for i, e := range batch {
			at, ok := found[i]
			if !ok {
				// Locate also words the error for a text that is not unique.
				var err error
				if at, err = Locate(content, e.Old); err != nil {
					return nil, err
				}
			}
			offsets = append(offsets, at)
		}
	}
	return offsets, nil
}

func firstBatch(edits []Edit) []Edit {
	size := 0
	for i, e := range edits {
		if size >= maxBatchText {
			return edits[:i]
		}
		size += len(e.Old)
	}
	return edits
}

// findUnique maps the index of each edit whose old text occurs exactly once in
// content to its offset.
func findUnique(content []byte, edits []Edit) map[int]int {
	size := 1
	for _, e := range edits {
		size += len(e.Old)
	}
	m := &matcher{nodes: make([]node, 1, size)}
	ends := make([]int32, len(edits))
	for i, e := range edits {
		ends[i] = m.add(e.Old)
	}
	m.scan(content)
	found := make(map[int]int, len(edits))
	for i, end := range ends {
		if n := m.nodes[end]; end != root && n.count == 1 {
			found[i] = n.end - len(edits[i].Old)
		}
	}
	return found
}

// A matcher counts the occurrences of many texts in one pass, by the method of
// Aho and Corasick.
type matcher struct {
	nodes  []node
	starts [256]int32 // the root's children, which most bytes of a file ask for
}

// root is the node of the empty text. As a child or a sibling, it means that there is
// none.
const root = 0

// A node stands for the start of one or more of the texts.
type node struct {
	end            int // the offset after one of its occurrences
	child, sibling int32
	suffix         int32 // the longest other node that this one ends with
	last           byte
	count          uint8 // of occurrences; counting stops at 2
}

// add returns the node of the whole text.
func (m *matcher) add(text string) int32 {
	at := int32(root)
	for _, b := range []byte(text) {
		next := m.child(at, b)
		if next == root {
			next = int32(len(m.nodes))
			m.nodes = append(m.nodes, node{last: b, sibling: m.nodes[at].child})
			m.nodes[at].child = next
			if at == root {
				m.starts[b] = next
			}
		}
		at = next
	}
	return at
}

func (m *matcher) child(parent int32, b byte) int32 {
	if parent == root {
		return m.starts[b]
	}
	child := m.nodes[parent].child
	for child != root && m.nodes[child].last != b {
		child = m.nodes[child].sibling
	}
	return child
}

// next returns the longest node that the text of at, followed by b, ends with.
func (m *matcher) next(at int32, b byte) int32 {
	for {
		if child := m.child(at, b); child != root || at == root {
			return child
		}
		at = m.nodes[at].suffix
	}
}

// linkSuffixes sets each node's suffix, and returns the nodes, shortest first.
func (m *matcher) linkSuffixes() []int32 {
	order := make([]int32, 1, len(m.nodes))
	for i := 0; i < len(order); i++ {
		parent := order[i]
		for child := m.nodes[parent].child; child != root; child = m.nodes[child].sibling {
			if parent != root {
				m.nodes[child].suffix = m.next(m.nodes[parent].suffix, m.nodes[child].last)
			}
			order = append(order, child)
		}
	}
	return order
}

func (m *matcher) scan(content []byte) {
	order := m.linkSuffixes()
	at := int32(root)
	for i, b := range content {
		at = m.next(at, b)
		m.nodes[at].occurs(1, i+1)
	}
	// Wherever a node occurs, so does its suffix.
	for i := len(order) - 1; i > 0; i-- {
		if n := m.nodes[order[i]]; n.count > 0 {
			m.nodes[n.suffix].occurs(n.count, n.end)
		}
	}
}

func (n *node) occurs(times uint8, end int) {
	n.count = min(n.count+times, 2)
	n.end = end
}

package reply

import (
	"slices"
	"strconv"
	"strings"

	"countersign/internal/diff"
)

const (
	// maxCells bounds the pairs of rows that are compared in one window, which
	// keeps the whole work linear.
	maxCells = 1 << 19
	// Changes this near each other share a window, since the rows between them
	// may have matched by chance.
	nearRows = 10
	// Two rows that are less alike than this are not versions of one line.
	sameLine = 0.5
)

// A step of an alignment is the rows of each text up to the next line of code
// that both have, changed or not. The last step has no such line.
type step struct {
	old, new []row // the rows above that line, in each text
	was, is  row   // the line itself, in each text
}

// changesLine reports whether the code of the step's line changes.
func (s step) changesLine() bool { return s.was.code() != s.is.code() }

// changesGap reports whether code comes or goes before the step's line.
func (s step) changesGap() bool {
	return slices.ContainsFunc(s.old, row.isCode) || slices.ContainsFunc(s.new, row.isCode)
}

// likeness returns how alike the two versions of the step's line are.
func (s step) likeness() float64 { return bagOfWords(s.was.words).likeness(bagOfWords(s.is.words)) }

// joined returns some steps as one, in which only the last line is paired.
func joined(steps []step) step {
	var all step
	for i, s := range steps {
		if i > 0 {
			all.old, all.new = append(all.old, all.was), append(all.new, all.is)
		}
		all = step{append(all.old, s.old...), append(all.new, s.new...), s.was, s.is}
	}
	return all
}

// A pair is the index of a row in each text.
type pair struct{ old, new int }

// align finds what became of each line of code, and marks the new comments.
func align(old, now []row) []step {
	var steps []step
	var next pair
	add := func(p pair) {
		steps = append(steps, step{old[next.old:p.old], now[next.new:p.new], old[p.old], now[p.new]})
		next = pair{p.old + 1, p.new + 1}
	}
	end := pair{len(old), len(now)}
	var at pair
	for _, w := range append(windows(old, now), window{end, end}) {
		for ; at.old < w.from.old; at = (pair{at.old + 1, at.new + 1}) {
			if old[at.old].isCode() {
				add(at)
			}
		}
		for _, p := range pairUp(old[w.from.old:w.to.old], now[w.from.new:w.to.new]) {
			add(pair{w.from.old + p.old, w.from.new + p.new})
		}
		at = w.to
	}
	return append(steps, step{old: old[next.old:], new: now[next.new:]})
}

// A window is a stretch of both texts, outside which they are the same.
type window struct{ from, to pair }

func (w window) cells() int { return (w.to.old - w.from.old) * (w.to.new - w.from.new) }

// mayGrowTo reports whether the next window is near enough to join w, and small enough.
func (w window) mayGrowTo(next window) bool {
	isNear := next.from.old-w.to.old <= nearRows
	return isNear && window{w.from, next.to}.cells() <= maxCells
}

func windows(old, now []row) []window {
	var all []window
	for _, c := range diff.Lines(rowKeys(old), rowKeys(now)) {
		from := pair{c.Old.Line - 1, c.New.Line - 1}
		w := window{from, pair{from.old + c.Old.Count, from.new + c.New.Count}}
		if n := len(all) - 1; n >= 0 && all[n].mayGrowTo(w) {
			all[n].to = w.to
		} else {
			all = append(all, w)
		}
	}
	return all
}

// rowKeys returns a text with a line for each row, in which only changes that matter show.
func rowKeys(rows []row) string {
	var text strings.Builder
	for _, r := range rows {
		if r.isCode() {
			text.WriteString(strconv.Itoa(r.level.indent+r.level.brackets) + " " + r.code())
		}
		text.WriteString("\x01" + r.comment + "\n")
	}
	return text.String()
}

// pairUp pairs the rows of code in a window, in order, so that the pairs are most alike.
// Where there is a choice, it leaves the old rows at a new comment unpaired, since the
// comment may stand for them.
func pairUp(old, now []row) []pair {
	markNewComments(old, now)
	a, b := codeIndexes(old), codeIndexes(now)
	if cells := len(a) * len(b); cells == 0 || cells > maxCells {
		return nil
	}
	likeness := likenesses(old, now)
	dropCost := dropCosts(now, b)
	// best[i][j] is the score of the best pairing of a[i:] with b[j:].
	best := make([][]float32, len(a)+1)
	best[len(a)] = make([]float32, len(b)+1)
	for i := len(a) - 1; i >= 0; i-- {
		best[i] = make([]float32, len(b)+1)
		best[i][len(b)] = best[i+1][len(b)] - dropCost[len(b)]
		for j := len(b) - 1; j >= 0; j-- {
			best[i][j] = max(best[i][j+1], best[i+1][j]-dropCost[j])
			if gain := likeness(a[i], b[j]); gain > 0 {
				best[i][j] = max(best[i][j], best[i+1][j+1]+gain)
			}
		}
	}
	var pairs []pair
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch gain := likeness(a[i], b[j]); {
		case gain > 0 && best[i][j] == best[i+1][j+1]+gain:
			pairs = append(pairs, pair{a[i], b[j]})
			i, j = i+1, j+1
		case best[i][j] == best[i][j+1]:
			j++
		default:
			i++
		}
	}
	return pairs
}

// markNewComments marks the rows of now whose comment old lacks.
func markNewComments(old, now []row) {
	known := map[string]int{}
	for _, r := range old {
		known[r.comment]++
	}
	for i, r := range now {
		known[r.comment]--
		now[i].hasNewComment = r.comment != "" && known[r.comment] < 0
	}
}

func codeIndexes(rows []row) []int {
	var indexes []int
	for i, r := range rows {
		if r.isCode() {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// dropCosts returns what it costs for an old row to vanish before each line of code, and
// after the last. It is free next to a new comment.
func dropCosts(rows []row, code []int) []float32 {
	costs := make([]float32, len(code)+1)
	from := 0
	for j, to := range append(slices.Clip(code), len(rows)-1) {
		if !slices.ContainsFunc(rows[from:to+1], func(r row) bool { return r.hasNewComment }) {
			costs[j] = 0.07
		}
		from = to
	}
	return costs
}

// likenesses returns a measure of how well two rows pair. It is 0 if they do not.
func likenesses(old, now []row) func(i, j int) float32 {
	bags := func(rows []row) []bag {
		const longest = 64
		all := make([]bag, len(rows))
		for i, r := range rows {
			all[i] = bagOfRow(r, longest)
		}
		return all
	}
	a, b := bags(old), bags(now)
	return func(i, j int) float32 {
		score := a[i].likeness(b[j])
		same := score == 1
		sameLevel := old[i].level == now[j].level
		if sameLevel && old[i].words[0].key == now[j].words[0].key {
			score += 0.2
		}
		if score < sameLine {
			return 0
		}
		if sameLevel {
			score += 0.1
		}
		if same {
			return float32(1 + score)
		}
		// Likeness is scaled down for inexact pairs, so that a placeholder's position decides between them.
		return float32(0.5 + 0.3*score)
	}
}

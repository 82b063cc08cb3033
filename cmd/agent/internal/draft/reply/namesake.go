package reply

import (
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/linetext"
)

// A query asks which function of the files a block's function stands for.
type query struct {
	*piece
	block  *outline
	fn     syntax.Func
	alone  bool // it is the reply's only code, so it is meant to change something
	places []Place
}

// A candidate is a function of a file that has the name of the block's function.
type candidate struct {
	rewrite
	file     *outline
	rank     int // the index of the first place that shows it, or len(places)
	distance int // how many words differ from the block's function
	shared   int // how many lines it has in common with the block's function
}

// namesake returns the function of the files that the block's function stands for. It returns
// the zero rewrite if there is none, and an error if it cannot tell which is meant.
func (q query) namesake(files []*target) (rewrite, error) {
	all := q.candidates(files)
	shown := func(c candidate) bool { return c.rank < len(q.places) }
	// A model may write its own main to show the fix at work. That must not replace the real one.
	if q.fn.Name == "main" && !q.alone {
		own := len(linetext.Split(q.block.slice(q.fn.Range)))
		all = slices.DeleteFunc(all, func(c candidate) bool { return !shown(c) && 3*c.shared < 2*own })
	}
	if len(all) == 1 {
		return all[0].rewrite, nil
	}
	if len(all) == 0 {
		return rewrite{}, nil
	}
	// prefer keeps the candidates that pass a test, if any does.
	prefer := func(test func(candidate) bool) {
		if slices.ContainsFunc(all, test) {
			all = slices.DeleteFunc(all, func(c candidate) bool { return !test(c) })
		}
	}
	// First come the clues in the block itself.
	prefer(func(c candidate) bool {
		return binding(c.file, c.old) == binding(q.block, q.fn) && q.fn.Node.Plays(syntax.Value)
	})
	prefer(func(c candidate) bool { return c.old.Name == q.fn.Name })
	prefer(func(c candidate) bool {
		return q.fn.Owner != "" && classHeading(c.file, c.old) == classHeading(q.block, q.fn)
	})
	prefer(func(c candidate) bool {
		if q.isMethod(q.fn) { // the fault may be that the old one is not written as a method
			return q.isMethod(c.old) || c.old.Node.Enclosing(syntax.Class) != nil
		}
		return !q.isMethod(c.old)
	})
	prefer(func(c candidate) bool { return c.target == q.named && strings.Contains(q.Label, c.target.Path) })
	prefer(q.overloadAmong(all))
	// An exact copy is a quotation, unless it is all that the reply has to offer.
	prefer(func(c candidate) bool { return q.isCopyOf(c) != q.alone })
	// A function that was shown comes next, unless another shares far more lines with the block.
	mostShown := 0
	for _, c := range all {
		if shown(c) {
			mostShown = max(mostShown, c.shared)
		}
	}
	if slices.ContainsFunc(all, shown) {
		prefer(func(c candidate) bool { return c.shared > max(2*mostShown, mostShown+1) })
	}
	prefer(shown)
	// Last, the prose round the block may name the class.
	const near = 2000 // bytes of prose
	said := q.Lead[max(len(q.Lead)-near, 0):] + "\n" + q.Trail[:min(len(q.Trail), near)] + "\n" + q.commentAbove()
	words := wordsOf(said)
	for _, selector := range []string{".", "::", "#"} {
		prefer(func(c candidate) bool {
			return words[c.old.Owner] && strings.Contains(said, c.old.Owner+selector+c.old.Name)
		})
	}
	prefer(func(c candidate) bool { return words[c.old.Owner] })
	return q.mostAlike(all)
}

func (q query) candidates(files []*target) []candidate {
	var all []candidate
	code := q.block.slice(q.fn.Range)
	words := codeBag(q.block, q.fn)
	lines := set{}
	for _, line := range linetext.Trimmed(linetext.Split(code)) {
		lines[line] = true
	}
	for _, t := range files {
		file := t.parsed()
		for _, old := range file.funcs[q.fn.Name] {
			if q.fn.Owner != "" && q.fn.Owner != old.Owner {
				continue
			}
			c := candidate{rewrite: rewrite{q.fn, t, old}, file: file, distance: words.distance(codeBag(file, old))}
			c.rank = slices.IndexFunc(q.places, func(p Place) bool { return p.Path == t.Path && p.overlaps(old) })
			if c.rank < 0 {
				c.rank = len(q.places)
			}
			counted := set{}
			for _, line := range linetext.Trimmed(linetext.Split(file.slice(old.Range))) {
				isNewlyShared := lines[line] && !counted[line]
				if isNewlyShared && len(line) > 1 {
					c.shared++
					counted[line] = true
				}
			}
			all = append(all, c)
		}
	}
	return all
}

// codeBag returns the words of a function without comments and docstrings, which a model often drops.
func codeBag(o *outline, fn syntax.Func) bag {
	var words []word
	for i := fn.Node.Lo; i < fn.Node.Hi; i++ {
		if !o.NodeAt(i).Parent.IsBareString() {
			words = append(words, word{key: o.At(i).Text})
		}
	}
	return bagOfWords(words)
}

// isCopyOf reports whether the block's function is a candidate, unchanged.
func (q query) isCopyOf(c candidate) bool {
	if c.distance > 0 {
		return false
	}
	lines := linetext.Split(q.block.slice(q.fn.Range))
	return hasCopy(linetext.Split(c.file.slice(c.old.Range)), linetext.Join(lines))
}

func (p Place) overlaps(fn syntax.Func) bool { return p.Line <= fn.EndLine && fn.Line <= p.EndLine }

// binding returns what a function is assigned to.
func binding(o *outline, fn syntax.Func) string {
	if bound := fn.Node.Parent.Kid(syntax.Target); bound != nil && fn.Node.Plays(syntax.Value) {
		return o.tokens(bound.Span)
	}
	return ""
}

// classHeading returns the tokens that open the class that a function is in, such as "impl Debug for A".
func classHeading(o *outline, fn syntax.Func) string {
	class := fn.Node.Enclosing(syntax.Class)
	if class.Kid(syntax.Body) == nil {
		return ""
	}
	return o.tokens(syntax.Span{Lo: class.Lo, Hi: class.Kid(syntax.Body).Lo})
}

func (q query) isMethod(fn syntax.Func) bool {
	if test := q.block.language.IsMethod; test != nil {
		return test(fn.Node)
	}
	return fn.Node.Kid(syntax.Receiver) != nil
}

// overloadAmong returns a test that picks between the overloads in one scope. It passes those
// that agree best with the attributes and the signature of the block's function.
func (q query) overloadAmong(all []candidate) func(candidate) bool {
	marks := func(o *outline, fn syntax.Func) (above, signature string) {
		for _, attribute := range attributes(fn.Node) {
			above += o.tokens(attribute.Span)
		}
		return above, o.tokens(syntax.Span{Lo: fn.Node.Lo, Hi: fn.Node.Kid(syntax.Body).Lo})
	}
	above, signature := marks(q.block, q.fn)
	agreement := func(c candidate) (n int) {
		theirs, theirSignature := marks(c.file, c.old)
		if above != "" && theirs == above {
			n++
		}
		if theirSignature == signature {
			n++
		}
		return n
	}
	type scope struct {
		block *syntax.Node
		owner string
	}
	best := map[scope]int{}
	for _, c := range all {
		at := scope{c.old.Node.Parent, c.old.Owner}
		best[at] = max(best[at], agreement(c))
	}
	return func(c candidate) bool { return agreement(c) == best[scope{c.old.Node.Parent, c.old.Owner}] }
}

// commentAbove returns the line before the function, where a model may say whose it is.
func (q query) commentAbove() string {
	before := strings.TrimRight(q.block.Text[:q.block.wholeLines(q.fn.Node).Start], " \t\n")
	if line := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:]); q.block.language.CommentSigns.Start(line) {
		return line
	}
	return ""
}

// mostAlike takes the candidates that share most lines with the block's function, and returns
// the one that differs least. One that was shown earlier wins if it differs in just one more word.
func (q query) mostAlike(all []candidate) (rewrite, error) {
	const oneWord = 2
	most := slices.MaxFunc(all, func(a, b candidate) int { return a.shared - b.shared }).shared
	all = slices.DeleteFunc(all, func(c candidate) bool { return c.shared < most })
	slices.SortStableFunc(all, func(a, b candidate) int { return a.distance - b.distance })
	best := all[0]
	for _, c := range all {
		if c.rank < best.rank && c.distance <= all[0].distance+oneWord {
			best = c
		}
	}
	var equals []string
	for _, c := range all {
		ties := c.distance == best.distance && c.rank == best.rank
		if ties && !q.isCopyOf(c) {
			equals = append(equals, fmt.Sprintf("%s:%d", c.target.Path, c.old.Line)+strings.TrimSuffix(" in "+c.old.Owner, " in "))
		}
	}
	if len(equals) > 1 {
		const listed = 4
		cause := fmt.Errorf("%s could be any of %d functions (%s)", q.fn.Name, len(equals), strings.Join(equals[:min(len(equals), listed)], ", "))
		return rewrite{}, advice.With(cause, "write it inside its class or type, and put its file's path on the line before the block")
	}
	return best.rewrite, nil
}

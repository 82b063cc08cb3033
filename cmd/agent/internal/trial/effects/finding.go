package effects

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"countersign/internal/safetext"
	"countersign/proposal"
)

// maxText bounds a call or a value as it is shown, in characters.
const maxText = 120

// A Finding is what came of a comparison.
type Finding struct {
	// Shown are a few effects, the simplest first. It is nil if there are none, and not all was compared.
	Shown []proposal.Effect

	// Of the calls that no test makes, Tried were made, and Changed differ.
	Tried, Changed int
	// Broken are the effects in which a call that worked now ends in an error, the simplest first.
	Broken []proposal.Effect

	// Pinned are the tests' calls that the patch changes, though it changes none that has a slightly different argument.
	Pinned []proposal.Effect
	// EqualsAnything says that a test got a result that is equal to every other value.
	EqualsAnything bool
}

// A record is one line from a helper: a call that a test made, and perhaps how it and its variants went.
type record struct {
	Function       int
	Call           string
	Tried          []row // the call itself comes first
	EqualsAnything bool
}

// A row is one call that was made with both versions.
type row struct {
	Path, How string // which value was varied, and in what way
	Works     bool   // a version gave a result
	Unsteady  bool   // the versions differ only in what changes from run to run
	// These are set only if the versions differ.
	Call, Before, After string
	Failed, Fails       bool

	function int
	isAside  bool // the patch does not change the test's call that it comes from
}

func (r row) differs() bool { return r.Call != "" }

// Read makes a finding of what the helpers wrote. It leaves out each effect that has a text for which isSecret is true.
func (p *Plan) Read(output []byte, isSecret func(string) bool) *Finding {
	f := &Finding{}
	made := map[string]bool{}
	compared := map[int]bool{}
	var variants []row
	seesChange := !p.mends // else the comparison is blind to what the patch does, such as to a file or a global
	for line := range bytes.Lines(output) {
		var r record
		if json.Unmarshal(line, &r) != nil || r.Function < 0 || r.Function >= len(p.functions) {
			continue // the patch's own code can write here too
		}
		made[r.Call] = true
		f.EqualsAnything = f.EqualsAnything || r.EqualsAnything
		for _, tried := range r.Tried {
			compared[r.Function] = compared[r.Function] || tried.Works || tried.differs()
			seesChange = seesChange || tried.differs() || tried.Unsteady
			tried.function, tried.isAside = r.Function, !r.Tried[0].differs()
			if tried.Path != "" {
				variants = append(variants, tried)
			}
		}
		if isPinned(r.Tried) {
			f.Pinned = append(f.Pinned, r.Tried[0].effect())
		}
	}
	variants = slices.DeleteFunc(variants, func(r row) bool { return r.differs() && made[r.Call] })
	changed := slices.DeleteFunc(slices.Clone(variants), func(r row) bool { return !r.differs() })
	f.Tried, f.Changed = len(variants), len(changed)
	safe := slices.DeleteFunc(changed, func(r row) bool { return slices.ContainsFunc([]string{r.Call, r.Before, r.After}, isSecret) })
	slices.SortStableFunc(safe, bySimplicity)
	for _, r := range safe {
		if r.Fails && !r.Failed {
			f.Broken = append(f.Broken, r.effect())
		}
	}
	for _, r := range ofDifferentKinds(safe) {
		f.Shown = append(f.Shown, r.effect())
	}
	isWhole := !p.isPartial && f.Tried > 0
	isWhole = isWhole && seesChange
	for i := range p.functions {
		isWhole = isWhole && compared[i]
	}
	if f.Changed == 0 && isWhole {
		f.Shown = []proposal.Effect{}
	}
	return f
}

// isPinned reports whether a call's change goes away with each variant of one of its values.
func isPinned(tried []row) bool {
	const enough = 4
	if len(tried) == 0 || !tried[0].differs() {
		return false
	}
	steady, moves := map[string]int{}, map[string]bool{}
	for _, r := range tried[1:] {
		if r.Works && r.How != "borrowed" {
			steady[r.Path]++
			moves[r.Path] = moves[r.Path] || r.differs()
		}
	}
	for path, count := range steady {
		if count >= enough && !moves[path] {
			return true
		}
	}
	return false
}

// bySimplicity puts a varied field late, since the object may be one that cannot exist.
func bySimplicity(a, b row) int {
	const perField = 30
	cost := func(r row) int {
		return 2*len(r.Call) + min(len(r.Before)+len(r.After), 2*maxText) + perField*strings.Count(r.Path, ".")
	}
	return cmp.Compare(cost(a), cost(b))
}

// changedState matches how a helper tells of a difference in an argument or a field.
var changedState = regexp.MustCompile(`^\w[^ ]* = `)

// ofDifferentKinds picks the first row of each kind, by ever finer kinds, and keeps their order.
func ofDifferentKinds(rows []row) (picked []row) {
	type kind struct {
		function               int
		failed, fails, isAside bool
		isState                bool
		path, how              string
	}
	var places []int
	for fineness := range 3 {
		kindOf := func(r row) kind {
			k := kind{function: r.function, failed: r.Failed, fails: r.Fails, isAside: r.isAside, isState: changedState.MatchString(r.Before)}
			if fineness > 0 {
				k.path = r.Path
			}
			if fineness > 1 {
				k.how = r.How
			}
			return k
		}
		for i, r := range rows {
			isLike := func(at int) bool {
				other := rows[at]
				saysTheSame := other.Before == r.Before && other.After == r.After && other.Path == r.Path && other.How == r.How
				return kindOf(other) == kindOf(r) || other.Call == r.Call || saysTheSame
			}
			if len(places) < proposal.MaxEffects && !slices.ContainsFunc(places, isLike) {
				places = append(places, i)
			}
		}
	}
	slices.Sort(places)
	for _, at := range places {
		picked = append(picked, rows[at])
	}
	return picked
}

func (r row) effect() proposal.Effect {
	before, after := safetext.CutAtDifference(r.Before, r.After, maxText)
	return proposal.Effect{Call: safetext.Cut(r.Call, 2*maxText), Before: before, After: after}
}

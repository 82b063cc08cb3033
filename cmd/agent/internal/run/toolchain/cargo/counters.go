package cargo

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

// counterFile names the file to which each counter adds its number, the first time
// that it is passed.
const counterFile = "COUNTERSIGN_COUNTERS"

// counterFunction stands inside each function that has counters. It is given how many
// there are, and the number of the first.
const counterFunction = `#[allow(warnings)] fn countersign_ran(n: usize) {
	extern crate std;
	const NO: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
	static PASSED: [std::sync::atomic::AtomicBool; %[1]d] = [NO; %[1]d];
	if PASSED[n].swap(true, std::sync::atomic::Ordering::Relaxed) { return; }
	let name = std::env::var_os("` + counterFile + `").unwrap_or_default();
	let number = (%[2]d + n as u32).to_le_bytes();
	let file = std::fs::OpenOptions::new().append(true).open(name);
	let _ = file.and_then(|mut file| std::io::Write::write_all(&mut file, &number));
}`

// A counter stands before a statement, and tells that its lines have run. Rust's own
// coverage needs LLVM's tools, which few machines have.
type counter struct {
	path  string
	lines []int
}

// counters are those of all files, by number.
type counters []counter

// addTo returns a file's text with counters in it. Every line keeps its number. A
// function that holds one of the troubled places gets no counters.
func (all *counters) addTo(f *syntax.File, troubled []testrun.Place) string {
	inserts := map[int]string{}
	end := 0
	for _, fn := range f.Funcs {
		isTroubled := slices.ContainsFunc(troubled, func(p testrun.Place) bool {
			inFunction := fn.Line <= p.Line && p.Line <= fn.EndLine
			return p.Path == f.Path && inFunction
		})
		if fn.Start >= end { // an inner function has the counters of the outer one
			end = fn.End
			if !isTroubled && !isConstant(f, fn.Node) {
				all.addToFunction(f, fn.Node, inserts)
			}
		}
	}
	var text strings.Builder
	next := 0
	for _, at := range slices.Sorted(maps.Keys(inserts)) {
		text.WriteString(f.Text[next:at] + inserts[at])
		next = at
	}
	return text.String() + f.Text[next:]
}

func isConstant(f *syntax.File, fn *syntax.Node) bool {
	for i := fn.Op - 1; f.At(i).Kind == syntax.Keyword || f.At(i).Kind == syntax.String; i-- {
		if f.Is(i, "const") {
			return true
		}
	}
	return false
}

func (all *counters) addToFunction(f *syntax.File, fn *syntax.Node, inserts map[int]string) {
	body := fn.Kid(syntax.Body)
	if !f.Is(body.Lo, "{") || len(body.Kids) == 0 {
		return
	}
	first := len(*all)
	numbers := map[*syntax.Node]int{fn: len(*all)}
	for n := range body.Walk {
		isArm := n.Plays(syntax.Value) && n.Parent.Is(syntax.Case)
		isStatement := n.IsStatement() && !n.Is(syntax.Case)
		isInBraces := isStatement && f.Is(n.Parent.Lo, "{")
		switch call := fmt.Sprintf("countersign_ran(%d); ", len(*all)-first); {
		case !isArm && !isInBraces, isInMacro(f, n, fn):
			continue
		case isArm:
			inserts[f.At(n.Lo).Offset] += "{ " + call
			inserts[f.At(n.Hi-1).End()] += " }"
		case n.Sibling(-1).Is(syntax.Attribute): // nothing may come between the two
			numbers[n] = numbers[n.Sibling(-1)]
			continue
		default:
			inserts[f.At(n.Lo).Offset] += call
		}
		numbers[n] = len(*all)
		if isArm {
			numbers[n.Parent] = len(*all)
		}
		*all = append(*all, counter{path: f.Path})
	}
	if len(*all) == first {
		return
	}
	at := f.At(body.Lo).End()
	inserts[at] = strings.ReplaceAll(fmt.Sprintf(counterFunction, len(*all)-first, first), "\n", " ") + inserts[at]
	for line := fn.Line(); line <= fn.EndLine(); line++ {
		for n := f.NodeAt(f.OnLine(line).Lo); n != nil && f.OnLine(line).Size() > 0; n = n.Parent {
			if number, has := numbers[n]; has {
				(*all)[number].lines = append((*all)[number].lines, line)
				break
			}
		}
	}
}

// isInMacro reports whether a node is among a macro's arguments, which need not be code.
func isInMacro(f *syntax.File, n, fn *syntax.Node) bool {
	for n = n.Parent; n != fn; n = n.Parent {
		isMacroCall := n.Is(syntax.Call) && n.Kid(syntax.Subject).Is(syntax.Label)
		isMacroClause := n.Is(syntax.Clause) && f.Is(n.Lo+1, "!")
		if isMacroCall || isMacroClause {
			return true
		}
	}
	return false
}

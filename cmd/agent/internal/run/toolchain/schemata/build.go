package schemata

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
	"countersign/workspace"
)

// maxBuilds bounds the tries at one request. A compiler finds some faults only
// once others are gone.
const maxBuilds = 6

// A width is how much of a function is written out for each of its edits.
type width int

const (
	statements width = iota
	wholeBody        // an edit has caused a complaint outside its own lines
	refused          // even with the whole body written out, there was such a complaint
)

// A builder makes programs that hold many edits.
type builder struct {
	*Compiler
	files   map[string]*syntax.File // as they were at the start
	widths  map[*syntax.Node]width  // by function
	written map[string][]origin     // the files that have switches in them

	numbers map[string]int          // of the edits in the programs, by key
	states  map[string]worker.State // of those edits, by key
}

func key(e worker.Edit) string { return fmt.Sprint(e) }

func (b *builder) file(name string) *syntax.File {
	if _, known := b.files[name]; !known {
		b.files[name] = nil
		data, _ := os.ReadFile(name) // a file that cannot be read has no function
		if text, err := workspace.Decode(data); err == nil && path.Ext(name) == b.Extension {
			b.files[name] = lang.Parse(name, strings.TrimSuffix(text.String(), "\n")+"\n")
		}
	}
	return b.files[name]
}

// ensureBuilt builds, unless the latest programs hold all the edits.
func (b *builder) ensureBuilt(edits []worker.Edit) error {
	isNew := func(e worker.Edit) bool { return e.Hunks != nil && b.states[key(e)] == "" }
	if b.states != nil && !slices.ContainsFunc(edits, isNew) {
		return nil
	}
	b.numbers = map[string]int{}
	b.states = map[string]worker.State{}
	left := map[int]worker.Edit{}
	for i, e := range edits {
		if isNew(e) {
			left[i+1] = e
			b.numbers[key(e)] = i + 1
			b.states[key(e)] = worker.Ran
		}
	}
	drop := func(number int, state worker.State) {
		b.states[key(edits[number-1])] = state
		delete(left, number)
	}
	for tries := 1; ; tries++ {
		if err := b.writeFiles(left, drop); err != nil {
			return err
		}
		complaints, built := b.Build(slices.Sorted(maps.Keys(b.written)))
		switch {
		case built:
			return nil
		case len(left) == 0:
			return errors.New("the project does not build as it is")
		case tries == maxBuilds || !b.dropUnbuildable(complaints, drop):
			for number := range left {
				drop(number, worker.Unable)
			}
		}
	}
}

// dropUnbuildable drops the edits that do not compile, and reports whether anything was learned.
func (b *builder) dropUnbuildable(complaints []Complaint, drop func(int, worker.State)) bool {
	faultyEdits, troubled := b.blame(complaints)
	explained := map[*syntax.Node]bool{}
	for number, at := range faultyEdits {
		// Where the switch itself is at fault, its branches may be too.
		strayLine, isTroubled := troubled[at.function]
		mayCauseStray := b.Infers && at.line < strayLine
		if !isTroubled || mayCauseStray {
			explained[at.function] = true
			drop(number, worker.Unbuilt)
		}
	}
	for function := range troubled {
		if !explained[function] {
			b.widths[function]++
		}
	}
	return len(faultyEdits)+len(troubled) > 0
}

// A fault is where in the written file an edit is first complained of.
type fault struct {
	function *syntax.Node
	line     int
}

// blame returns the edits that are complained of, and for each function the first
// line of a complaint that lies in no edit.
func (b *builder) blame(complaints []Complaint) (faultyEdits map[int]fault, troubled map[*syntax.Node]int) {
	faultyEdits = map[int]fault{}
	troubled = map[*syntax.Node]int{}
	for _, complaint := range complaints {
		places := slices.DeleteFunc(slices.Clone(complaint), func(p testrun.Place) bool { return p.Line < 1 || p.Line > len(b.written[p.Path]) })
		if len(places) == 0 {
			continue
		}
		originOf := func(p testrun.Place) origin { return b.written[p.Path][p.Line-1] }
		place := places[max(slices.IndexFunc(places, func(p testrun.Place) bool { return originOf(p).edit != 0 }), 0)]
		switch from := originOf(place); {
		case from.edit != 0:
			faultyEdits[from.edit] = fault{from.function, min(place.Line, cmp.Or(faultyEdits[from.edit].line, place.Line))}
		case from.function != nil:
			troubled[from.function] = min(place.Line, cmp.Or(troubled[from.function], place.Line))
		}
	}
	return faultyEdits, troubled
}

// writeFiles puts the edits in the workspace, in place of any earlier ones.
func (b *builder) writeFiles(edits map[int]worker.Edit, drop func(int, worker.State)) (err error) {
	regions := map[string][]*region{}
	for _, number := range slices.Sorted(maps.Keys(edits)) {
		if own := b.regionsOf(number, edits[number]); own != nil {
			regions[edits[number].Path] = append(regions[edits[number].Path], own...)
		} else {
			drop(number, worker.Unable)
		}
	}
	for name := range b.written {
		if regions[name] == nil {
			err = errors.Join(err, os.WriteFile(name, []byte(b.files[name].Text), 0o600))
			delete(b.written, name)
		}
	}
	for name, own := range regions {
		f := b.files[name]
		w := &writer{Compiler: b.Compiler, file: f, lines: slices.Collect(strings.Lines(f.Text)), edits: edits, regions: nest(own)}
		for _, r := range own {
			w.prepared = append(w.prepared, r.function)
		}
		w.write(1, len(w.lines))
		b.written[name] = w.origins
		// The file may be read-only.
		err = errors.Join(err, os.Remove(name), os.WriteFile(name, []byte(w.text.String()), 0o600))
	}
	return err
}

// regionsOf returns nil for an edit that cannot stand behind a switch.
func (b *builder) regionsOf(number int, edit worker.Edit) (regions []*region) {
	f := b.file(edit.Path)
	if f == nil {
		return nil
	}
	for _, hunk := range edit.Hunks {
		r := regionOf(f, hunk, b.Declares, func(function *syntax.Node) bool { return b.widths[function] >= wholeBody })
		if r == nil || b.widths[r.function] >= refused {
			return nil
		}
		code := syntax.Span{Lo: f.OnLine(r.first).Lo, Hi: f.OnLine(r.last).Hi}
		if b.Refuses != nil && b.Refuses(f.Source(code)) {
			return nil
		}
		r.edits = []int{number}
		regions = append(regions, r)
	}
	return regions
}

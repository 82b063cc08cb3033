package schemata

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/lang"
	"countersign/cmd/agent/internal/syntax"
	"countersign/cmd/agent/internal/testrun/worker"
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
	refused          // and did so even then
)

// A builder makes programs that hold many edits.
type builder struct {
	*Compiler
	files   map[string]*syntax.File // as they were at the start
	widths  map[*syntax.Node]width
	written map[string][]origin // the files that are not as they were

	numbers map[string]int // of the edits in the programs, by key
	states  map[string]worker.State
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

// ensure builds, unless the latest programs hold all the edits.
func (b *builder) ensure(edits []worker.Edit) error {
	isNew := func(e worker.Edit) bool { return e.Hunks != nil && b.states[key(e)] == "" }
	if b.states != nil && !slices.ContainsFunc(edits, isNew) {
		return nil
	}
	b.numbers, b.states = map[string]int{}, map[string]worker.State{}
	left := map[int]worker.Edit{}
	for i, e := range edits {
		if isNew(e) {
			left[i+1], b.numbers[key(e)], b.states[key(e)] = e, i+1, worker.Ran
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
		case tries == maxBuilds || !b.heed(complaints, drop):
			for number := range left {
				drop(number, worker.Unable)
			}
		}
	}
}

// heed drops the edits that do not compile, and reports whether anything was learned.
func (b *builder) heed(complaints []Complaint, drop func(int, worker.State)) bool {
	guilty, troubled := map[int]*syntax.Node{}, map[*syntax.Node]bool{}
	for _, complaint := range complaints {
		var origins []origin
		for _, place := range complaint {
			if lines := b.written[place.Path]; 0 < place.Line && place.Line <= len(lines) {
				origins = append(origins, lines[place.Line-1])
			}
		}
		if i := slices.IndexFunc(origins, func(o origin) bool { return o.edit != 0 }); i >= 0 {
			guilty[origins[i].edit] = origins[i].function
		} else if len(origins) > 0 && origins[0].function != nil {
			troubled[origins[0].function] = true
		}
	}
	for number, function := range guilty {
		// Where the switch itself is at fault, its branches may be too.
		if !troubled[function] {
			drop(number, worker.Unbuilt)
		}
	}
	for function := range troubled {
		b.widths[function]++
	}
	return len(guilty)+len(troubled) > 0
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
		if code := (syntax.Span{Lo: f.OnLine(r.first).Lo, Hi: f.OnLine(r.last).Hi}); b.Refuses != nil && b.Refuses(f.Source(code)) {
			return nil
		}
		r.edits = []int{number}
		regions = append(regions, r)
	}
	return regions
}

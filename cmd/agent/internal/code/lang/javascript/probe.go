package javascript

import (
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// oldSuffix ends the name of a variable that has its old value.
const oldSuffix = "$old"

// probe gives each function both its bodies, and each variable a twin with its old value.
func probe(v spec.Versions, first int) (all []spec.Insertion) {
	if !onlyAddsElsewhere(v) {
		return nil
	}
	for _, variable := range v.Variables {
		statement := variable.New.Enclosing(syntax.Simple)
		isField := statement.Enclosing(syntax.Class, syntax.Function).Is(syntax.Class)
		if statement == nil || isField {
			return nil
		}
		end := v.New.Bytes(statement.Span).End
		twin := fmt.Sprintf("\n;var %s%s = %s;", variable.Name, oldSuffix, asOld(v, variable.Old.Kid(syntax.Value)))
		all = append(all, spec.Insertion{Range: syntax.Range{Start: end, End: end}, Text: twin})
	}
	for i, fn := range v.Funcs {
		call := callOfHelper(v.New, fn.New, first+i)
		if call == "" || parametersOf(fn.Old.Node) != parametersOf(fn.New.Node) {
			return nil
		}
		// The new body stays in its place, so that a function inside it can have its own insertions.
		body := fn.New.Node.Kid(syntax.Body)
		at := v.New.Bytes(body.Span)
		opening, closing := blockRound(body)
		oldOpening, oldClosing := blockRound(fn.Old.Node.Kid(syntax.Body))
		old := oldOpening + asOld(v, fn.Old.Node.Kid(syntax.Body)) + oldClosing
		all = append(all,
			spec.Insertion{Range: syntax.Range{Start: at.Start, End: at.Start}, Text: "{ if (" + call + ") " + old + " else " + opening},
			spec.Insertion{Range: syntax.Range{Start: at.End, End: at.End}, Text: closing + "}"})
	}
	if at := firstCodeLine(v.New); strings.Contains(v.New.Path[strings.LastIndexByte(v.New.Path, '.'):], "ts") {
		all = append(all, spec.Insertion{Range: syntax.Range{Start: at, End: at}, Text: "// @ts-nocheck\n"})
	}
	return all
}

func firstCodeLine(f *syntax.File) int {
	if strings.HasPrefix(f.Text, "#!") {
		return strings.IndexByte(f.Text, '\n') + 1
	}
	return 0
}

func blockRound(body *syntax.Node) (opening, closing string) {
	if body.Is(syntax.Block) {
		return "", ""
	}
	return "{ return (", "); }"
}

func parametersOf(fn *syntax.Node) (text string) {
	for _, parameter := range fn.KidsIn(syntax.Parameter) {
		for _, part := range parameter.Kids {
			if !part.Plays(syntax.Annotation) {
				text += part.Text() + ","
			}
		}
	}
	return text
}

// asOld returns old code that uses the variables' old values.
func asOld(v spec.Versions, n *syntax.Node) string {
	text, start := n.Text(), v.Old.At(n.Lo).Offset
	for i := n.Hi - 1; i >= n.Lo; i-- {
		word := v.Old.NodeAt(i)
		isChanged := slices.ContainsFunc(v.Variables, func(changed spec.VariableVersions) bool { return changed.Name == v.Old.At(i).Text })
		if !isChanged || !word.Is(syntax.Name, syntax.Binding) {
			continue
		}
		suffix := oldSuffix
		if word.Plays(syntax.Item) && word.Parent.Word() == "{" { // the object keeps its key
			suffix = ": " + word.Word() + oldSuffix
		}
		end := v.Old.At(i).End() - start
		text = text[:end] + suffix + text[end:]
	}
	return text
}

// onlyAddsElsewhere reports whether the new file has all that the old one had outside the changed functions and variables.
func onlyAddsElsewhere(v spec.Versions) bool {
	ends := map[int]int{}
	for _, fn := range v.Funcs {
		ends[fn.Old.Node.Lo] = fn.Old.Node.Hi
	}
	for _, variable := range v.Variables {
		ends[variable.Old.Lo] = variable.Old.Hi
	}
	at := 0
	for i := 0; i < v.Old.Len(); i++ {
		if ends[i] > 0 {
			i = ends[i] - 1
			continue
		}
		for at < v.New.Len() && v.New.At(at).Text != v.Old.At(i).Text {
			at++
		}
		if at++; at > v.New.Len() {
			return false
		}
	}
	return true
}

// callOfHelper returns the code that gives the helper a call's receiver, its arguments and the function. It may be "".
func callOfHelper(f *syntax.File, fn *syntax.Func, number int) string {
	n := fn.Node
	isArrow := f.Is(n.Kid(syntax.Body).Lo-1, "=>")
	receiver, arguments, itself, created := "this", "arguments", "null", "new.target"
	if isArrow {
		arguments, created = argumentsOfArrow(f, n), "undefined"
	}
	isFieldOfClass := n.Parent.Enclosing(syntax.Class, syntax.Function).Is(syntax.Class)
	switch {
	case fn.Name == "constructor": // it has no receiver before it calls super
		receiver = "undefined"
	case n.Parent.Is(syntax.Assign):
		itself = "() => " + n.Parent.Kid(syntax.Target).Text()
	case n.Parent.Is(syntax.Declaration) && !isFieldOfClass:
		itself = "() => " + fn.Name
	case n.Kid(syntax.Key) != nil && f.Find(n.Lo, "function", "(") >= 0 && f.Is(f.Find(n.Lo, "function", "("), "function"):
		itself = "() => " + n.Kid(syntax.Key).Word()
	}
	if arguments == "" {
		return ""
	}
	return fmt.Sprintf("globalThis.process?.countersignEnter?.(%d, %s, %s, %s, %s)", number, receiver, arguments, itself, created)
}

// argumentsOfArrow puts the arguments together again from the parameters. It returns "" if a pattern has lost some of that.
func argumentsOfArrow(f *syntax.File, fn *syntax.Node) string {
	var items []string
	for _, parameter := range fn.KidsIn(syntax.Parameter) {
		switch name := parameter.Kid(syntax.Target).Word(); {
		case f.Is(parameter.Lo, "..."):
			items = append(items, "..."+name)
		case f.Is(parameter.Lo, "{", "["):
			pattern := f.Source(syntax.Span{Lo: parameter.Lo, Hi: f.Next(parameter.Lo)})
			if strings.Contains(pattern, "=") {
				return ""
			}
			items = append(items, pattern)
		default:
			items = append(items, name)
		}
	}
	return "[" + strings.Join(items, ", ") + "]"
}

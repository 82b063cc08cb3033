package locate

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"countersign/cmd/agent/internal/code/syntax"
)

// renderedUse is how likely a component's code is to run where the component is used.
// Its markup calls it, so no test names it.
const renderedUse = 0.6

// isComponent reports whether the file holds markup round its code.
func (f *file) isComponent() bool { return f.src != nil && len(f.src.Markup()) > 0 }

// componentName returns the name that other files know a component by: that of its
// file, with "cart-total" written as "CartTotal".
func componentName(file string) string {
	var name strings.Builder
	for word := range words(strings.TrimSuffix(path.Base(file), path.Ext(file))) {
		first, size := utf8.DecodeRuneInString(word)
		name.WriteString(string(unicode.ToUpper(first)) + word[size:])
	}
	return name.String()
}

// holdsLogic reports whether a statement has a callback or a block in it. A component
// keeps much of its logic in those, outside any named function.
func holdsLogic(statement *syntax.Node) bool {
	for n := range statement.Walk {
		if n.Is(syntax.Function, syntax.Block) && !n.Parent.Is(syntax.Class) {
			return true
		}
	}
	return false
}

package monorepo

import "os"

func goLists(root, member string) (isRoot, listed bool) {
	text, ok := read(root, "go.work")
	if !ok || os.Getenv("GOWORK") == "off" {
		return false, false
	}
	var verb string
	inBlock := false
	for _, t := range tokens(text, slashComments) {
		switch {
		case t.is("("), t.is(")"):
			inBlock = t.is("(")
		case t.is("\n"):
			if !inBlock {
				verb = ""
			}
		case verb == "":
			verb = t.text
		case verb == "use" && isPath(root, t.text, member):
			return true, true
		}
	}
	return true, false
}

package monorepo

import (
	"path"
	"regexp"
	"strings"
)

// mavenLists counts the modules of every profile. It uses no XML parser, since
// Go's refuses the legacy encodings that many a pom.xml declares.
func mavenLists(root, member string) (isRoot, listed bool) {
	text, ok := read(root, "pom.xml")
	if !ok {
		return false, false
	}
	// A comment matches too, with an empty group, so that a module inside one is passed over.
	modules := regexp.MustCompile(`(?s)<!--.*?-->|<(?:module|subproject)>([^<]*)</`)
	for _, groups := range modules.FindAllStringSubmatch(text, -1) {
		module := strings.TrimSpace(groups[1])
		if strings.HasSuffix(module, ".xml") {
			module = path.Dir(module)
		}
		if isPath(root, module, member) {
			return true, true
		}
	}
	return true, false
}

package node

import (
	"path"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

// parseCommand uses Node's own parser, or the project's TypeScript for what Node
// cannot read. With neither, it is nil.
func parseCommand(p testrun.Project, file string) []string {
	if strings.HasSuffix(file, ".vue") || strings.HasSuffix(file, ".svelte") {
		return parseMarkupCommand(p, file)
	}
	if !scriptFile().MatchString(file) {
		return nil
	}
	k := openPackage(p, path.Dir(file))
	compiler := ""
	if !strings.HasSuffix(file, "js") || isTranspiled(k) {
		// Flow's types, and Babel's proposals, are not TypeScript's to judge.
		if compiler = k.installed("typescript/lib/typescript.js"); compiler == "" || strings.Contains(p.Text(file), "@flow") {
			return nil
		}
	}
	script := testrun.Helpers(helperFiles, "parse.cjs")["parse.cjs"]
	return []string{"node", "--experimental-vm-modules", "--no-warnings", "-e", string(script), "--", file, compiler}
}

// parseMarkupCommand has the project's own compiler read a component's template.
// Its script blocks are parsed apart, as files.
func parseMarkupCommand(p testrun.Project, file string) []string {
	framework := strings.TrimPrefix(path.Ext(file), ".")
	if openPackage(p, path.Dir(file)).installed(framework+"/package.json") == "" {
		return nil
	}
	script := testrun.Helpers(helperFiles, "parse-markup.cjs")["parse-markup.cjs"]
	return []string{"node", "--no-warnings", "-e", string(script), "--", file}
}

var transpiler = testrun.Pattern(`babel|^(?:react|preact|solid-js|next|flow-bin|@swc/core)$`)

// isTranspiled reports whether a folder's .js files may hold more than Node reads, such as JSX.
func isTranspiled(k pkg) bool {
	for name := range k.required() {
		if transpiler().MatchString(name) {
			return true
		}
	}
	return k.dir != "." && isTranspiled(openPackage(k.Project, path.Dir(k.dir)))
}

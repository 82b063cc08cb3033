package node

import (
	"path"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

// parseCommand returns a command that checks the file's syntax. It uses Node's own parser,
// or the project's TypeScript for what Node cannot read. It is nil if neither can judge the file.
func parseCommand(p testrun.Project, file string) []string {
	if strings.HasSuffix(file, ".vue") || strings.HasSuffix(file, ".svelte") {
		return parseMarkupCommand(p, file)
	}
	if !scriptFile().MatchString(file) {
		return nil
	}
	k := openPackage(p, path.Dir(file))
	compiler := "" // with none, parse.cjs uses Node's parser
	// The suffix covers .js, .cjs and .mjs.
	nodeCanRead := strings.HasSuffix(file, "js") && !isTranspiled(k)
	if !nodeCanRead {
		compiler = k.installed("typescript/lib/typescript.js")
		// TypeScript would take Flow's types for syntax errors.
		if compiler == "" || strings.Contains(p.Text(file), "@flow") {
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

// transpiler matches the name of a dependency that shows that sources are compiled before they run.
var transpiler = testrun.Pattern(`babel|^(?:react|preact|solid-js|next|flow-bin|@swc/core)$`)

// isTranspiled reports whether a folder's .js files may hold more than Node reads, such as JSX.
// It goes by the dependencies there and in each folder above, up to the project's root.
func isTranspiled(k pkg) bool {
	for name := range k.required() {
		if transpiler().MatchString(name) {
			return true
		}
	}
	return k.dir != "." && isTranspiled(openPackage(k.Project, path.Dir(k.dir)))
}

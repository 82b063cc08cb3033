// Package node is the JavaScript toolchain: Node's own test runner, Jest and Vitest,
// and the package scripts that start them.
package node

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/testrun"

	"countersign/cmd/agent/internal/sandbox"
)

//go:embed helpers
var helperFiles embed.FS

// Toolchain returns what is known of Node.js and its package managers.
func Toolchain() testrun.Toolchain {
	manager := testrun.Program{Guarded: guarded()}
	return testrun.Toolchain{
		Detect:    detect,
		Recognise: recognise,
		Programs: map[string]testrun.Program{
			"node":     {Install: "Node.js", Guarded: guarded(), RunsScripts: true},
			"npm":      {Install: "Node.js", Guarded: guarded()},
			"npx":      manager,
			"yarn":     manager,
			"pnpm":     manager,
			"tsc":      {Guarded: []string{"**/tsconfig*.json"}},
			"eslint":   {Guarded: []string{"**/{eslint.config.*,.eslintrc*,.eslintignore}"}},
			"prettier": {Guarded: []string{"**/{prettier.config.*,.prettierrc*,.prettierignore}"}},
			"biome":    {Guarded: []string{"**/biome.json{,c}"}},
		},
		Scripts:      savedScripts,
		Env:          []string{"npm_config_offline=true"},
		Dependencies: []string{"node_modules"},
		Needs:        needs,
	}
}

func guarded() []string {
	return []string{
		"**/{package.json,.npmrc,node.config.json,.babelrc,.mocharc.*,tsconfig*.json}", "**/node_modules/**",
		"**/{jest,vitest,vite,babel}.{config,setup,workspace,projects}.*",
	}
}

// manifest is what matters here of package.json.
type manifest struct {
	Scripts, Dependencies, DevDependencies map[string]string
}

func readManifest(p testrun.Project) (m manifest) {
	_ = json.Unmarshal([]byte(p.Text("package.json")), &m) // the tool will say what is wrong with it
	return m
}

var nodeTestFile = testrun.Pattern(`(^test/.*|[._-]test|(^|/)test(-[^/]*)?)\.[cm]?js$`)

func detect(p testrun.Project) *testrun.Runner {
	m := readManifest(p)
	if script := m.Scripts["test"]; script != "" && !strings.Contains(script, "no test specified") {
		argv := []string{"npm", "test"}
		if r := recognise(p, argv); r != nil {
			return r
		}
		r := p.AnyCommand(argv, "")
		if len(m.DevDependencies) > 0 && installed(p, "") == "" {
			r.Lacks = errors.New("there is no node_modules folder; run: npm install")
		}
		return r
	}
	for _, tool := range []string{"vitest", "jest"} {
		if m.DevDependencies[tool] != "" || m.Dependencies[tool] != "" {
			return recognise(p, []string{"npx", tool})
		}
	}
	deep := p.Has("package.json")
	files := p.Find(
		func(dir string) bool { return deep || testrun.InTestFolder(dir) },
		func(name string) bool { return strings.HasSuffix(name, "js") && nodeTestFile().MatchString(name) })
	if slices.ContainsFunc(files[:min(len(files), 20)], func(file string) bool { return strings.Contains(p.Text(file), "node:test") }) {
		return recognise(p, []string{"node", "--test"})
	}
	return nil
}

// recognise knows Node's own runner, Jest and Vitest, also behind npx or a package script.
func recognise(p testrun.Project, argv []string) *testrun.Runner {
	var r *testrun.Runner
	if script, args := scriptCall(argv); script != "" {
		r = scriptRunner(p, argv[0], script, args)
	} else {
		r = toolRunner(p, argv, launch{})
	}
	if r != nil {
		r.Command = argv
	}
	return r
}

// launch is how a package script starts its tool.
type launch struct {
	through []string // the package manager's command, if the script cannot be bypassed
	env     []string
	first   bool // no step comes before the tool's
}

func toolRunner(p testrun.Project, argv []string, l launch) *testrun.Runner {
	if testrun.ProgramName(argv[0]) == "npx" {
		i := 1 + slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
		argv = argv[i:]
	}
	if name := testrun.ProgramName(argv[0]); name == "c8" || name == "nyc" { // they only measure coverage
		argv = argv[max(0, slices.IndexFunc(argv, func(arg string) bool { return arg == "node" || arg == "jest" || arg == "vitest" })):]
	}
	node := []string{"node"}
	if testrun.ProgramName(argv[0]) == "node" {
		if slices.Contains(argv, "--test") {
			return nodeTest(p, argv, l)
		}
		if i := slices.IndexFunc(argv, func(arg string) bool { return strings.Contains(arg, "node_modules") }); i > 0 {
			node, argv = argv[:i], argv[i:]
		}
	}
	name := testrun.ProgramName(argv[0])
	switch strings.TrimSuffix(name, path.Ext(name)) {
	case "jest":
		return jest(p, node, argv[1:], l)
	case "vitest":
		return vitest(p, node, argv[1:], l)
	}
	return nil
}

// installed returns the path of a file in node_modules, which in a monorepo lies above the workspace.
func installed(p testrun.Project, name string) string {
	name = path.Join("node_modules", name)
	if p.Has(name) {
		return name
	}
	for range 4 {
		if name = "../" + name; p.Has(name) {
			return p.Abs(name)
		}
	}
	return ""
}

// packageRunner runs a tool from node_modules. more returns the arguments that go after the user's.
func packageRunner(p testrun.Project, tool, entry string, node, args []string, l launch, more func(*testrun.Run) []string) *testrun.Runner {
	r := &testrun.Runner{
		Name: tool, Program: node[0], Guarded: append(guarded(), namedConfigs(args)...),
		HoldsTests: holdsTests, Select: selectTests,
	}
	if entry = installed(p, path.Join(tool, entry)); entry == "" {
		r.Lacks = fmt.Errorf("%s is not installed in node_modules; run: npm install", tool)
	}
	r.Start = func(ctx context.Context, run *testrun.Run) error {
		return l.run(ctx, run, sandbox.Job{
			Argv:    slices.Concat(l.or(slices.Concat(node, []string{entry}, args)), more(run)),
			Helpers: testrun.Helpers(helperFiles, "events.cjs", tool+".cjs"),
		})
	}
	return r
}

// namedConfigs returns the files that args name as config, or to be loaded first.
func namedConfigs(args []string) (files []string) {
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if slices.Contains([]string{"-c", "--config", "-r", "--require", "--import"}, flag) {
			files = append(files, path.Clean(value))
		}
	}
	return files
}

func (l launch) or(direct []string) []string {
	if l.through != nil {
		return l.through
	}
	return direct
}

func (l launch) run(ctx context.Context, run *testrun.Run, job sandbox.Job) error {
	job.Env = slices.Concat(l.env, job.Env, []string{"npm_config_offline=true", "npm_config_update_notifier=false"})
	job.Collect = []string{testrun.EventsFile}
	if err := run.Exec(ctx, job); err != nil {
		return err
	}
	run.ReadEvents()
	if len(run.Result.Files[testrun.EventsFile]) == 0 && run.Result.ExitCode != 0 && !run.Result.TimedOut {
		run.BuildError = run.Printed() // a bad config, or an earlier step of the script
	}
	return nil
}

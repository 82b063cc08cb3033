package testrun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/sandbox"
)

func nodeGuards() []string {
	return []string{
		"**/{package.json,.npmrc,node.config.json,.babelrc,.mocharc.*,tsconfig*.json}", "**/node_modules/**",
		"**/{jest,vitest,vite,babel}.{config,setup,workspace,projects}.*",
	}
}

// manifest is what matters here of package.json.
type manifest struct {
	Scripts, Dependencies, DevDependencies map[string]string
}

func (p project) manifest() (m manifest) {
	_ = json.Unmarshal([]byte(p.text("package.json")), &m) // the tool will say what is wrong with it
	return m
}

var nodeTestFile = pattern(`(^test/.*|[._-]test|(^|/)test(-[^/]*)?)\.[cm]?js$`)

func detectNode(p project) *runner {
	m := p.manifest()
	if script := m.Scripts["test"]; script != "" && !strings.Contains(script, "no test specified") {
		argv := []string{"npm", "test"}
		if r := nodeFrom(p, argv); r != nil {
			return r
		}
		r := anyCommand(p, argv, "", nil)
		if len(m.DevDependencies) > 0 && p.installed("") == "" {
			r.lacks = errors.New("there is no node_modules folder; run: npm install")
		}
		return r
	}
	for _, tool := range []string{"vitest", "jest"} {
		if m.DevDependencies[tool] != "" || m.Dependencies[tool] != "" {
			return nodeFrom(p, []string{"npx", tool})
		}
	}
	deep := p.has("package.json")
	files := p.find(
		func(dir string) bool { return deep || inTestFolder(dir) },
		func(name string) bool { return strings.HasSuffix(name, "js") && nodeTestFile().MatchString(name) })
	if slices.ContainsFunc(files[:min(len(files), 20)], func(file string) bool { return strings.Contains(p.text(file), "node:test") }) {
		return nodeFrom(p, []string{"node", "--test"})
	}
	return nil
}

// nodeFrom knows Node's own runner, Jest and Vitest, also behind npx or a package script.
func nodeFrom(p project, argv []string) *runner {
	var r *runner
	if script, args := scriptCall(argv); script != "" {
		r = nodeScript(p, argv[0], script, args)
	} else {
		r = nodeTool(p, argv, launch{})
	}
	if r != nil {
		r.command = argv
	}
	return r
}

// launch is how a package script starts its tool.
type launch struct {
	through []string // the package manager's command, if the script cannot be bypassed
	env     []string
	first   bool // no step comes before the tool's
}

func nodeTool(p project, argv []string, l launch) *runner {
	if programName(argv[0]) == "npx" {
		i := 1 + slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
		argv = argv[i:]
	}
	if name := programName(argv[0]); name == "c8" || name == "nyc" { // they only measure coverage
		argv = argv[max(0, slices.IndexFunc(argv, func(arg string) bool { return arg == "node" || arg == "jest" || arg == "vitest" })):]
	}
	node := []string{"node"}
	if programName(argv[0]) == "node" {
		if slices.Contains(argv, "--test") {
			return nodeTest(p, argv, l)
		}
		if i := slices.IndexFunc(argv, func(arg string) bool { return strings.Contains(arg, "node_modules") }); i > 0 {
			node, argv = argv[:i], argv[i:]
		}
	}
	name := programName(argv[0])
	switch strings.TrimSuffix(name, path.Ext(name)) {
	case "jest":
		return jest(p, node, argv[1:], l)
	case "vitest":
		return vitest(p, node, argv[1:], l)
	}
	return nil
}

// installed returns the path of a file in node_modules, which in a monorepo lies above the workspace.
func (p project) installed(name string) string {
	name = path.Join("node_modules", name)
	if p.has(name) {
		return name
	}
	for range 4 {
		if name = "../" + name; p.has(name) {
			return p.abs(name)
		}
	}
	return ""
}

// packageRunner runs a tool from node_modules. more returns the arguments that go after the user's.
func (p project) packageRunner(tool, entry string, node, args []string, l launch, more func(*attempt) []string) *runner {
	r := &runner{name: tool, program: node[0], guarded: append(nodeGuards(), namedConfigs(args)...)}
	if entry = p.installed(path.Join(tool, entry)); entry == "" {
		r.lacks = fmt.Errorf("%s is not installed in node_modules; run: npm install", tool)
	}
	r.run = func(ctx context.Context, a *attempt) error {
		return l.run(ctx, a, sandbox.Job{
			Argv:    slices.Concat(l.or(slices.Concat(node, []string{entry}, args)), more(a)),
			Helpers: helpers("events.cjs", tool+".cjs"),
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

func (l launch) run(ctx context.Context, a *attempt, job sandbox.Job) error {
	job.Env = slices.Concat(l.env, job.Env, []string{"npm_config_offline=true", "npm_config_update_notifier=false"})
	job.Collect = []string{eventsFile}
	if err := a.exec(ctx, job); err != nil {
		return err
	}
	a.readEvents()
	if len(a.result.Files[eventsFile]) == 0 && a.result.ExitCode != 0 && !a.result.TimedOut {
		a.broken = a.readable() // a bad config, or an earlier step of the script
	}
	return nil
}

package node

import (
	"context"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/script"
	"countersign/cmd/agent/internal/run/testrun"
)

// maxDepth is how far a script is followed into those that it calls.
const maxDepth = 4

func isPackageManager(program string) bool {
	return slices.Contains([]string{"npm", "yarn", "pnpm"}, testrun.ProgramName(program))
}

// savedScripts returns what a package manager runs for a script's name.
func savedScripts(p testrun.Project, before, name string) []string {
	if !isPackageManager(before) && !slices.Contains([]string{"run", "run-script"}, before) {
		return nil
	}
	scripts := readManifest(p.Dir()).Scripts
	return []string{scripts["pre"+name], scripts[name], scripts["post"+name]}
}

// scriptCall returns the package script that argv may start, and the arguments for it.
func scriptCall(argv []string) (script string, args []string) {
	if len(argv) == 0 || !isPackageManager(argv[0]) {
		return "", nil
	}
	skip := func(words ...string) {
		for len(args) > 0 && slices.Contains(words, args[0]) {
			args = args[1:]
		}
	}
	args = argv[1:]
	skip("run", "run-script", "-s", "--silent")
	if len(args) == 0 {
		return "", nil
	}
	script = args[0]
	args = args[1:]
	skip("-s", "--silent", "--if-present")
	if testrun.ProgramName(argv[0]) == "npm" && startsWithOption(args) {
		return "", nil // an option of npm's own, such as --workspace
	}
	skip("--")
	return script, args
}

func startsWithOption(args []string) bool {
	if len(args) == 0 {
		return false
	}
	return args[0] != "--" && strings.HasPrefix(args[0], "-")
}

// steps lists what a script runs, with its pre and post scripts and those that it calls.
func (k pkg) steps(name string, args []string, depth int) (steps []step) {
	for _, script := range []string{"pre" + name, name, "post" + name} {
		if k.Scripts[script] == "" {
			continue
		}
		commands := splitSteps(k.Scripts[script])
		for i, command := range commands {
			s := parseStep(command)
			s.owner = k
			s.script = script
			takesArgs := script == name && i == len(commands)-1
			if takesArgs && s.argv != nil {
				s.argv = append(s.argv, args...)
			}
			if depth < maxDepth {
				steps = append(steps, k.follow(s, depth+1)...)
			} else {
				steps = append(steps, s)
			}
		}
	}
	return steps
}

// follow returns the steps of the scripts that s calls, or else s.
func (k pkg) follow(s step, depth int) (steps []step) {
	if script := k.fanOut(s.argv); script != "" {
		for _, member := range k.members() {
			steps = append(steps, member.steps(script, nil, depth)...)
		}
	} else if script, args := scriptCall(s.argv); k.Scripts[script] != "" {
		steps = k.steps(script, args, depth)
	} else if len(s.argv) > 0 && slices.Contains([]string{"run-s", "run-p", "npm-run-all"}, s.argv[0]) {
		steps = []step{s} // it may do more than these
		for _, script := range s.argv[1:] {
			steps = append(steps, k.steps(script, nil, depth)...)
		}
		return steps
	}
	if steps == nil {
		return []step{s}
	}
	for i := range steps {
		steps[i].env = slices.Concat(s.env, steps[i].env)
		steps[i].formatted = steps[i].formatted || s.formatted
	}
	return steps
}

// scriptCommand returns the command that runs a script of the package from the root.
func (k pkg) scriptCommand(manager, name string, args []string) []string {
	argv := []string{manager}
	isNpm := testrun.ProgramName(manager) == "npm"
	if k.dir != "." {
		folderFlag := "--cwd"
		if isNpm {
			folderFlag = "--prefix"
		}
		argv = append(argv, folderFlag, "./"+k.dir)
	}
	argv = append(argv, "run", name)
	if isNpm {
		argv = append(argv, "--silent", "--")
	}
	return append(argv, args...)
}

// typed returns a script's command as a person would type it.
func typed(manager, name string) []string {
	if name == "test" {
		return []string{manager, name}
	}
	return []string{manager, "run", name}
}

// testRunner returns the runner of a script, whether or not its tools are known.
func (k pkg) testRunner(name string) *testrun.Runner {
	manager := k.scriptManager()
	r := k.scriptRunner(manager, name, nil)
	r.Command = typed(manager, name)
	return r
}

// scriptRunner returns the runner of a script that the package has.
func (k pkg) scriptRunner(manager, name string, args []string) *testrun.Runner {
	hasHooks := k.hasScript("pre"+name) || k.hasScript("post"+name)
	runsAsWritten := len(args) == 0 && !hasHooks
	if called := k.fanOut(parseStep(k.Scripts[name]).argv); called != "" && runsAsWritten {
		if r := workspaceRunner(k, called); r != nil {
			return r
		}
	}
	steps := k.steps(name, args, 0)
	whole := k.scriptCommand(manager, name, args)
	l, reports := k.planLaunch(manager, name, steps)
	var build []string
	l.whole = whole
	l.commands, l.built, build = k.withBuilds(manager, k.commands(manager, name, args, 0))
	if build != nil {
		l.bypass = false
		l.first = false
	}
	// Arguments reach a tool only through the package manager, and so does Plug'n'Play.
	appendsArguments := reports && l.appended
	needsManager := appendsArguments || k.isPlugAndPlay()
	if needsManager || !isSeveral(l.commands) {
		l.commands = nil
		build = nil
	}
	var r *testrun.Runner
	if reports {
		r = l.runner()
	} else {
		r = k.byOutput(whole, l.commands, strings.Join(append(typed(manager, name), args...), " "))
	}
	r.Built = l.built
	r.Build = build
	if reports && l.bypass {
		return r
	}
	r.Program = manager
	r.Guarded = append(r.Guarded, k.CommandGuards([]string{manager, "run", name})...)
	if r.Lacks == nil {
		r.Lacks = lacksStep(steps)
	}
	return r
}

// planLaunch finds the steps that run tests. It is not ok if none of them can be made to report.
func (k pkg) planLaunch(manager, name string, steps []step) (l launch, ok bool) {
	l.pkg = k
	for i, s := range steps {
		if s.owner.dir != k.dir || s.changesFolder() {
			l.moved = true
		}
		c, isTest := parseCall(s.argv)
		if !isTest {
			continue
		}
		isOnlyStep := len(steps) == 1 && !l.moved
		needsWholeCommand := c.wrapped || s.needsShellFor(c.tool)
		l.bypass = isOnlyStep && !needsWholeCommand
		isFirstTool := l.calls == nil && !l.moved
		l.first = i == 0 && isFirstTool
		// A step that sets NODE_OPTIONS shuts ours out, but the last one takes arguments.
		l.appended = s.sets("NODE_OPTIONS") && !l.bypass
		isLastStep := i == len(steps)-1 && s.script == name
		takesArguments := isLastStep && c.tool != nodeTestName
		canAppend := takesArguments && isFirstTool
		outputIsLost := s.formatted && !l.bypass
		cannotAttach := l.appended && !canAppend
		cannotReport := outputIsLost || cannotAttach
		if cannotReport || !canShareRun(l.calls, c) {
			return l, false
		}
		l.calls = append(l.calls, c)
		l.env = slices.Concat(k.scriptEnv(manager, s.script), s.env)
	}
	return l, len(l.calls) > 0
}

// canShareRun reports whether one run can collect the results of c as well as those of the others.
func canShareRun(others []call, c call) bool {
	return !slices.ContainsFunc(others, func(other call) bool {
		bothNode := other.tool == nodeTestName && c.tool == nodeTestName
		optionsDiffer := bothNode && nodeTestOptions(other) != nodeTestOptions(c)
		return other.printsTAP() != c.printsTAP() || optionsDiffer
	})
}

// byOutput returns the runner of a script whose tools are not known.
func (k pkg) byOutput(argv []string, commands []script.Command, name string) *testrun.Runner {
	if k.dir != "." {
		name = k.dir + " > " + name
	}
	r := k.AnyCommand(argv, "")
	r.Start = func(ctx context.Context, run *testrun.Run) error {
		run.UseScript(commands)
		err := run.ByOutput(ctx, k.CommandJob(argv), name, k.dir)
		k.findMissing(run, run.FailureText())
		return err
	}
	return r
}

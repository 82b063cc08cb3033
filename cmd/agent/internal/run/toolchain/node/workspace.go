package node

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"countersign/cmd/agent/internal/run/testrun"
)

// memberGlobs returns the patterns for the members of the workspace at an absolute root.
func memberGlobs(root string) (globs []string) {
	var listed struct{ Packages []string }
	if field := readManifest(root).Workspaces; json.Unmarshal(field, &globs) != nil {
		_ = json.Unmarshal(field, &listed) // with neither form, it has no members
	}
	if name := root + "/pnpm-workspace.yaml"; isFile(name) {
		data, _ := os.ReadFile(name)
		_ = yaml.Unmarshal(data, &listed) // pnpm will say what is wrong with it
	}
	return append(globs, listed.Packages...)
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// members returns the packages of the workspace whose root this is.
func (k pkg) members() (members []pkg) {
	globs := memberGlobs(k.Dir())
	if k.dir != "." || globs == nil {
		return nil
	}
	isMember := func(dir string) (is bool) {
		for _, glob := range globs {
			pattern, excludes := strings.CutPrefix(glob, "!")
			if doublestar.MatchUnvalidated(path.Clean(pattern), dir) {
				is = !excludes
			}
		}
		return is
	}
	var walk func(dir string)
	walk = func(dir string) {
		entries, _ := os.ReadDir(k.Abs(dir)) // an unreadable folder has no members to offer
		for _, entry := range entries {
			inner := path.Join(dir, entry.Name())
			isForeign := entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), ".")
			if !entry.IsDir() || isForeign {
				continue
			}
			if isMember(inner) && k.Has(inner+"/package.json") {
				members = append(members, openPackage(k.Project, inner))
			}
			if slices.ContainsFunc(globs, func(glob string) bool { return mayMatchBelow(glob, inner) }) {
				walk(inner)
			}
		}
	}
	walk(".")
	return members
}

func mayMatchBelow(glob, dir string) bool {
	base, _ := doublestar.SplitPattern(path.Clean(glob))
	nested := strings.HasPrefix(dir+"/", base+"/") || strings.HasPrefix(base+"/", dir+"/")
	onTheWay := base == "." || nested
	goesDeeper := strings.Contains(glob, "**") || strings.Count(path.Clean(glob), "/") > strings.Count(dir, "/")
	return onTheWay && goesDeeper
}

// fanOutForm matches a command that runs one script in every member. ALL is what fanOut puts
// in place of --workspaces, -r and their like. The one group that matches is the script.
var fanOutForm = testrun.Pattern(`^(?:npm(?: run| run-script)? (\S+) ALL|npm ALL(?: run)? (\S+)|npm run ALL (\S+)` +
	`|pnpm ALL(?: run)? (\S+)|pnpm run ALL (\S+)|pnpm(?: run)? (\S+) ALL` +
	`|yarn workspaces (?:foreach )?run (\S+)|lerna run (\S+)|turbo(?: run)? (\S+))$`)

// fanOut returns the script that argv runs in every member of the workspace, or "".
func (k pkg) fanOut(argv []string) string {
	if len(argv) == 0 || k.dir != "." {
		return ""
	}
	harmless := strings.Fields("--if-present -s --silent --stream --parallel --no-bail --continue --all -A -p -t -v -pt -Apt -At -Ap --topological --verbose")
	words := []string{testrun.ProgramName(argv[0])}
	for _, arg := range argv[1:] {
		if slices.Contains([]string{"--workspaces", "-ws", "--ws", "-r", "--recursive"}, arg) {
			words = append(words, "ALL")
		} else if !slices.Contains(harmless, arg) {
			words = append(words, arg)
		}
	}
	m := fanOutForm().FindStringSubmatch(strings.Join(words, " "))
	needsOtherTasks := words[0] == "turbo" && strings.Contains(k.Text("turbo.json"), "dependsOn")
	if m == nil || needsOtherTasks {
		return ""
	}
	return cmp.Or(m[1:]...)
}

// A memberRunner runs one member's tests.
type memberRunner struct {
	*testrun.Runner
	dir string
}

type memberRunners []memberRunner

// workspaceRunner runs a script in each member that has it. It is nil if none has.
func workspaceRunner(root pkg, script string) *testrun.Runner {
	r := &testrun.Runner{Name: "workspaces", Program: "node", Guarded: guarded()}
	r.Command = map[string][]string{
		"npm":  {"npm", "run", script, "--workspaces", "--if-present"},
		"pnpm": {"pnpm", "--recursive", "run", script},
		"yarn": {"yarn", "workspaces", "run", script},
	}[root.manager()]
	if root.manager() == "yarn" && root.Has(".yarnrc.yml", ".pnp.cjs") {
		r.Command = []string{"yarn", "workspaces", "foreach", "--all", "run", script}
	}
	var members memberRunners
	for _, member := range root.members() {
		if member.hasScript(script) {
			own := member.testRunner(script)
			members = append(members, memberRunner{own, member.dir})
			r.Built = append(r.Built, own.Built...)
			if r.Build == nil {
				r.Build = own.Build
			}
			r.Guarded = append(r.Guarded, own.Guarded...)
			r.Lacks = cmp.Or(r.Lacks, own.Lacks)
		}
	}
	if members == nil {
		return nil
	}
	slices.Sort(r.Guarded)
	r.Guarded = slices.Compact(r.Guarded)
	r.Start = members.start
	r.Select = selectTests
	r.HoldsTests = func(file string) bool { return members.ownerOf(file) != "" && holdsTests(file) }
	return r
}

// ownerOf returns the folder of the innermost member that holds a file, or "".
func (members memberRunners) ownerOf(file string) (dir string) {
	for _, m := range members {
		if strings.HasPrefix(file, m.dir+"/") && len(m.dir) > len(dir) {
			dir = m.dir
		}
	}
	return dir
}

// start runs every member, whatever those before it did, and keeps the worst of each ending.
func (members memberRunners) start(ctx context.Context, run *testrun.Run) error {
	only := run.Only
	if slices.ContainsFunc(only, func(t testrun.Test) bool { return members.ownerOf(t.Group) == "" }) {
		only = nil
	}
	var tests []testrun.Test
	var buildError, problem string
	output := testrun.Capture{Keep: testrun.MaxOutput}
	finished := true
	exitCode := 0
	for _, m := range members {
		run.Only = slices.DeleteFunc(slices.Clone(only), func(t testrun.Test) bool { return members.ownerOf(t.Group) != m.dir })
		if len(only) > 0 && len(run.Only) == 0 {
			continue
		}
		run.Tests = nil
		run.Finished = false
		run.Empty = false
		run.BuildError = ""
		run.Problem = ""
		run.Output.Forget()
		if err := m.Start(ctx, run); err != nil {
			return err
		}
		tests = append(tests, m.qualified(run.Tests)...)
		buildError = joinLines(buildError, run.BuildError)
		problem = joinLines(problem, run.Problem)
		output.Add(run.Output.String())
		finished = finished && run.Finished
		if !run.Empty {
			exitCode = cmp.Or(exitCode, run.Result.ExitCode)
		}
		if run.Missing != "" || run.Result.CutShort() {
			break
		}
	}
	run.Only = only
	run.Tests = tests
	run.Finished = finished
	run.Empty = false
	run.BuildError = buildError
	run.Problem = problem
	run.Result.ExitCode = exitCode
	run.Output.Forget()
	run.Output.Add(output.String())
	return nil
}

// qualified puts the member's folder before the names that have no file in them.
func (m memberRunner) qualified(tests []testrun.Test) []testrun.Test {
	for i, t := range tests {
		if t.Group == "" && !strings.HasPrefix(t.Name, m.dir+" > ") {
			tests[i].Name = m.dir + " > " + t.Name
		}
	}
	return tests
}

func joinLines(a, b string) string { return strings.TrimSpace(a + "\n" + b) }

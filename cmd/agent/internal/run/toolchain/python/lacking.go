package python

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"countersign/cmd/agent/internal/run/testrun"
)

var (
	unknownOption  = testrun.Pattern(`unrecognized arguments: (-[\w-]+)|Unknown config option: (\w+)`)
	requiredPlugin = testrun.Pattern(`Missing required plugins: ([\w.-]+)`)
	// Python has found a folder of that name, with no code in it.
	emptyPackage = testrun.Pattern(`cannot import name '\w+' from '([\w.]+)' \(unknown location\)`)
	// A settings class of pydantic's names the field, which a variable of that name sets.
	unsetSetting = testrun.Pattern(`validation errors? for \w*(?:Settings|Config)\w*\n(\w+)\n\s+[Ff]ield required`)
)

// lacking knows a missing plug-in or module, whether or not the project declares it.
func lacking(p testrun.Project, failure testrun.Test) (_ testrun.Lack, found bool) {
	text := failure.Message + "\n" + failure.Output
	python := interpreter(p, "python3")
	install := shown(p, python) + " -m pip install "
	for _, plugin := range pluginSigns() {
		isInstalled := func(record string) bool { return distributionOf(record) == plugin.distribution }
		if strings.Contains(text, plugin.sign) && !slices.ContainsFunc(inSitePackages(python, "*-info"), isInstalled) {
			return testrun.Lack{Text: fmt.Sprintf("pytest says %q, since its plug-in %s is not installed; run: %s", plugin.sign, plugin.distribution, install+plugin.distribution)}, true
		}
	}
	if m := requiredPlugin().FindStringSubmatch(text); m != nil {
		return testrun.Lack{Text: fmt.Sprintf("pytest's plug-in %s is not installed; run: %s", m[1], install+m[1])}, true
	}
	if m := unknownOption().FindStringSubmatch(text); m != nil && strings.Contains(text, "ERROR: ") {
		option := cmp.Or(m[1:]...)
		return testrun.Lack{Text: fmt.Sprintf("pytest does not know the option %s, so a plug-in is missing; run: %sNAME for the one that has it, or take the option out of pytest's config", option, install)}, true
	}
	if m := unsetSetting().FindStringSubmatch(text); m != nil && slices.Contains(failure.Libraries, "pydantic_settings") {
		return testrun.UnsetVariable(strings.ToUpper(m[1])), true
	}
	if m := emptyPackage().FindStringSubmatch(text); m != nil {
		if stub := strings.ReplaceAll(m[1], ".", "/") + "/__init__.pyi"; p.Has(stub, "src/"+stub) {
			return p.Unbuilt("the module "+m[1], m[1]), true
		}
	}
	if m := noModule().FindStringSubmatch(text); m != nil {
		return lackingModule(p, python, m[1])
	}
	return testrun.Lack{}, false
}

func lackingModule(p testrun.Project, python, module string) (_ testrun.Lack, found bool) {
	top, _, isInner := strings.Cut(module, ".")
	file := strings.ReplaceAll(module, ".", "/")
	for _, root := range []string{"", "src/"} {
		if root != "" && !p.Has(root+top) {
			continue
		}
		hasSource := p.Has(root+file+".pyx", root+file+".c", root+file+".cpp", root+strings.TrimSuffix(file, "_pb2")+".proto")
		isGenerated := isInner && p.Ignored(root+file+".py")
		if hasSource || isGenerated {
			return p.Unbuilt("the module "+module, module), true
		}
	}
	// A name of the project's own, or one that is nearly that, is a wrong import.
	isOwn := p.Find(func(string) bool { return true }, func(name string) bool {
		return isScript(name) && slices.ContainsFunc(strings.Split(strings.TrimSuffix(name, ".py"), "/"), func(part string) bool {
			return smetrics.WagnerFischer(part, top, 1, 1, 1) <= min(len(top)/3, 2) && !strings.HasPrefix(part, "test_")
		})
	}) != nil
	if isOwn || isInner { // Python names the first part that it cannot find, so an inner one is of an installed package
		return testrun.Lack{}, false
	}
	distribution := module
	for name, provided := range unlikeTheirModules() {
		if provided == module {
			distribution = name
		}
	}
	text := fmt.Sprintf("the module %s is not installed, and the project does not declare it; if the import is right, install its package, as with: %s -m pip install %s", module, shown(p, python), distribution)
	return testrun.Lack{Name: module, Text: text}, true
}

func buildCommand(p testrun.Project) string {
	if p.Has("setup.py") || p.TOML("pyproject.toml").Has("build-system") {
		return cmp.Or(syncCommand(p), shown(p, interpreter(p, "python3"))+" -m pip install -e .")
	}
	return ""
}

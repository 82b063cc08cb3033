package python

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

var noModule = testrun.Pattern(`No module named '([\w.]+)'`)

// findMissing tells a dependency that is not installed from an import that is wrong.
func findMissing(p testrun.Project, python string, run *testrun.Run, failures string) {
	if failures == "" {
		return
	}
	absent := uninstalled(p, python)
	lacks := func(name, distribution string) {
		if file := absent[distribution]; file != "" {
			run.Lacks(name, fmt.Sprintf("%s is declared in %s, but is not installed for %s; run: %s",
				distribution, file, shown(p, python), installCommand(p, python, file, distribution)))
		}
	}
	for _, module := range slices.Compact(firstGroups(noModule().FindAllStringSubmatch(failures, -1))) {
		if isUninstalledSource(p, run, module) {
			run.Lacks(module, fmt.Sprintf("%s is in src/, which is not on the import path of %s; %s", module, shown(p, python), sourceCure(p, python)))
		}
		if p.Has(module+".py", module+"/__init__.py") {
			continue
		}
		for _, distribution := range slices.Sorted(maps.Keys(absent)) {
			if provides(distribution, module) {
				lacks(module, distribution)
			}
		}
	}
	for _, plugin := range pluginSigns() {
		if strings.Contains(failures, plugin.sign) {
			lacks(plugin.sign, plugin.distribution)
		}
	}
}

// uninstalled returns the declared distributions that the Python has no record of.
func uninstalled(p testrun.Project, python string) map[string]string {
	declared := declaredIn(p)
	for _, record := range inSitePackages(python, "*-info") {
		delete(declared, distributionOf(record))
	}
	return declared
}

// distributionOf returns the name in a path like site-packages/NAME-1.0.dist-info.
func distributionOf(record string) string {
	name, _, _ := strings.Cut(strings.TrimSuffix(filepath.Base(record), ".egg-info"), "-")
	return normalised(name)
}

// provides reports whether a distribution, by its name, is where a module comes from.
func provides(distribution, module string) bool {
	for _, suffix := range []string{"-binary", "-headless", "-python", "-py"} {
		distribution = strings.TrimSuffix(distribution, suffix)
	}
	if unlikeTheirModules()[distribution] == module {
		return true
	}
	name := normalised(module)
	isNamespace := strings.Contains(module, ".") || slices.Contains([]string{"google", "azure", "zope", "ruamel", "jaraco"}, module)
	if isNamespace && strings.HasPrefix(distribution, name+"-") {
		return true
	}
	return slices.Contains([]string{name, "py" + name, "py-" + name, "python-" + name, "django-" + name}, distribution)
}

// unlikeTheirModules gives the module of each well-known distribution whose name does not show it.
func unlikeTheirModules() map[string]string {
	return map[string]string{
		"pillow": "PIL", "beautifulsoup4": "bs4", "scikit-learn": "sklearn", "scikit-image": "skimage", "opencv": "cv2",
		"attrs": "attr", "djangorestframework": "rest_framework", "protobuf": "google", "pycryptodome": "Crypto",
		"gitpython": "git", "mysqlclient": "MySQLdb", "dnspython": "dns", "grpcio": "grpc", "setuptools": "pkg_resources",
		"django-cors-headers": "corsheaders", "django-filter": "django_filters", "factory-boy": "factory",
		"websocket-client": "websocket", "pymupdf": "fitz", "psycopg2": "psycopg2", "pymongo": "bson",
		"pyyaml": "yaml", "python-dateutil": "dateutil", "python-dotenv": "dotenv", "pyjwt": "jwt",
	}
}

type pluginSign struct{ sign, distribution string }

// pluginSigns are what pytest says for want of a plug-in, which nothing imports.
func pluginSigns() []pluginSign {
	return []pluginSign{
		{"unrecognized arguments: --cov", "pytest-cov"},
		{"unrecognized arguments: -n", "pytest-xdist"},
		{"unrecognized arguments: --numprocesses", "pytest-xdist"},
		{"unrecognized arguments: --reruns", "pytest-rerunfailures"},
		{"unrecognized arguments: --asyncio-mode", "pytest-asyncio"},
		{"unrecognized arguments: --ds", "pytest-django"},
		{"fixture 'snapshot' not found", "syrupy"},
		{"fixture 'requests_mock' not found", "requests-mock"},
		{"fixture 'httpx_mock' not found", "pytest-httpx"},
		{"fixture 'freezer' not found", "pytest-freezer"},
		{"unrecognized arguments: --timeout", "pytest-timeout"},
		{"unrecognized arguments: --benchmark", "pytest-benchmark"},
		{"fixture 'benchmark' not found", "pytest-benchmark"},
		{"fixture 'mocker' not found", "pytest-mock"},
		{"fixture 'db' not found", "pytest-django"},
		{"settings are not configured", "pytest-django"},
		{"async def functions are not natively supported", "pytest-asyncio"},
	}
}

// isUninstalledSource reports whether a module is the project's own, in a src
// layout. If code in src/ ran, then that is within reach and the import is wrong.
func isUninstalledSource(p testrun.Project, run *testrun.Run, module string) bool {
	places := slices.Clone(run.Culprits)
	for _, t := range run.Tests {
		places = append(places, t.Frames...)
	}
	reached := slices.ContainsFunc(places, func(at testrun.Place) bool { return strings.HasPrefix(at.Path, "src/") })
	if reached || p.Has("src/__init__.py") {
		return false
	}
	return p.Has("src/"+module+".py") || len(glob(p.Abs("src/"+module), "*.py")) > 0
}

func sourceCure(p testrun.Project, python string) string {
	if p.Has("setup.py", "poetry.lock") || p.TOML("pyproject.toml").Has("project") {
		return "run: " + cmp.Or(syncCommand(p), shown(p, python)+" -m pip install -e .")
	}
	return "set PYTHONPATH=src"
}

// syncCommand returns how the project's own manager installs it, if it has one.
func syncCommand(p testrun.Project) string {
	switch {
	case p.Has("uv.lock"):
		return "uv sync --all-extras"
	case p.Has("poetry.lock") || p.TOML("pyproject.toml").Has("tool.poetry"):
		return "poetry install"
	case p.Has("pdm.lock"):
		return "pdm install"
	}
	return ""
}

func installCommand(p testrun.Project, python, file, distribution string) string {
	pip := shown(p, python) + " -m pip install "
	switch filepath.Ext(file) {
	case ".txt":
		return pip + "-r " + file
	case ".yml", ".yaml":
		return "conda env update -f " + file
	case ".toml":
		return cmp.Or(syncCommand(p), pip+distribution)
	case "":
		return "pipenv install --dev"
	}
	return pip + distribution
}

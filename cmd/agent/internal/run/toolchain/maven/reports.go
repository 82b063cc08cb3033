package maven

import (
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/jvm"
)

// readReports takes in Surefire's reports. ended lists the classes as they ended.
func readReports(run *testrun.Run, ended []string) {
	var reports []string // of each test
	run.ReadJUnit(func(report string, c testrun.JUnitCase) testrun.Test {
		reports = append(reports, report)
		return testOf(run, report, c)
	})
	run.Tests = withoutRerunFailures(run.Tests, reports, ended)
}

func testOf(run *testrun.Run, report string, c testrun.JUnitCase) testrun.Test {
	t, trace := c.Test()
	module := path.Dir(path.Dir(path.Dir(report)))
	jvm.Locate(run, &t, trace, jvm.SourceFolders(module))
	t.Short = jvm.Method(c.Name)
	// The class attribute may be a display name; the file's name is not.
	t.Key = jvm.TopClass(classOf(report))
	return t
}

func classOf(report string) string {
	return strings.TrimSuffix(strings.TrimPrefix(path.Base(report), "TEST-"), ".xml")
}

// withoutRerunFailures drops each failure that a later report has again. Where a class
// has nested ones, Surefire may file a test and its rerun under different ones.
func withoutRerunFailures(tests []testrun.Test, reports, ended []string) (kept []testrun.Test) {
	latestFirst := slices.Clone(ended)
	slices.Reverse(latestFirst)
	isLater := func(a, b string) bool {
		ageA, ageB := slices.Index(latestFirst, classOf(a)), slices.Index(latestFirst, classOf(b))
		if ageA < 0 || ageB < 0 {
			return a > b // a quiet log names none, but a class ends after those inside it
		}
		return ageA < ageB
	}
	type identity struct{ folder, class, name string }
	identify := func(i int) identity { return identity{path.Dir(reports[i]), tests[i].Key, tests[i].Name} }
	latest := map[identity]string{}
	for i := range tests {
		if known, ok := latest[identify(i)]; !ok || isLater(reports[i], known) {
			latest[identify(i)] = reports[i]
		}
	}
	for i, t := range tests {
		if t.Outcome != testrun.Fail || reports[i] == latest[identify(i)] {
			kept = append(kept, t)
		}
	}
	return kept
}

package maven

import (
	"encoding/xml"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/jvm"
	"countersign/cmd/agent/internal/run/worker"
)

const workerHelper = "--countersign-maven-worker"

// planWorker runs Maven once, to compile the project and to learn its class path.
func planWorker(argv []string, tests []testrun.Test) *worker.Plan {
	job := jobFor(argv, tests[:1])
	job.Argv = slices.Concat([]string{sandbox.Self, workerHelper, sandbox.Scratch, tests[0].Key}, job.Argv)
	job.Uses = argv[0]
	return &worker.Plan{Job: job, Alone: true, LeastTime: 300 * time.Millisecond, Grace: 20 * time.Second}
}

func serveWorker(args []string) error {
	if len(args) < 3 {
		return errors.New("the worker helper takes the scratch folder, a class of tests and a Maven command")
	}
	scratch := args[0]
	class := args[1]
	argv := args[2:]
	_ = exec.Command(argv[0], argv[1:]...).Run() // the tests fail, and a broken build leaves no report
	for _, module := range moduleGlobs() {
		reports, _ := filepath.Glob("." + module + "/target/*-reports/TEST-" + class + "*.xml")
		for _, report := range reports {
			if classPath := classPathIn(report); classPath != nil {
				return jvm.ServeWorker(os.Stdin, os.Stdout, scratch, filepath.Join(report, "../../.."), classPath)
			}
		}
	}
	return errors.New("no report of Surefire's has the class path")
}

func classPathIn(report string) []string {
	var suite struct {
		Properties []struct {
			Name  string `xml:"name,attr"`
			Value string `xml:"value,attr"`
		} `xml:"properties>property"`
	}
	const maxReportBytes = 64 << 20
	_ = xml.Unmarshal(sandbox.ReadSmall(report, maxReportBytes), &suite) // a broken one has no properties
	for _, property := range suite.Properties {
		if property.Name == "surefire.test.class.path" {
			return slices.DeleteFunc(filepath.SplitList(property.Value), func(entry string) bool { return entry == "" })
		}
	}
	return nil
}

package golang

import "countersign/cmd/agent/internal/run/testrun"

func checks(p testrun.Project) []testrun.Check {
	return p.InUse(
		testrun.Checker{Name: "vet", Command: "go vet ./...", Files: "go.mod"},
		testrun.Checker{Name: "golangci", Command: "golangci-lint run", Files: ".golangci.yml .golangci.yaml .golangci.toml .golangci.json"},
		testrun.Checker{Name: "staticcheck", Command: "staticcheck ./...", Files: "staticcheck.conf"},
	)
}

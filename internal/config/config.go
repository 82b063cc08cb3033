// Package config reads the user's config and the workspace's .countersign.yaml.
//
// A workspace may be a stranger's, so its file can only name test commands and checks,
// and tighten the rules. It is read into a Project, which has no field for any other
// key.
package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"countersign/internal/pathkind"
)

// FileName is the name of a workspace's own config.
const FileName = ".countersign.yaml"

// Project holds the keys that either file may set.
type Project struct {
	Test    Test               `yaml:"test"`
	Checks  map[string]Command `yaml:"checks"`  // run on a patch once its tests pass
	Protect Globs              `yaml:"protect"` // never patched
	Hide    Globs              `yaml:"hide"`    // never read
}

// Test says how the tests are run.
type Test struct {
	Command Command            `yaml:"command"`
	Timeout Duration           `yaml:"timeout"`
	JUnit   string             `yaml:"junit"` // the JUnit XML file that the command writes
	Scopes  map[string]Command `yaml:"scopes"`
}

// Config is both files together.
type Config struct {
	Project      `yaml:",inline"`
	Model        string   `yaml:"model"`
	Host         string   `yaml:"host"`
	Provider     string   `yaml:"provider"`
	APIKeyEnv    string   `yaml:"api_key_env"`
	Context      Number   `yaml:"context"`
	StallTimeout Duration `yaml:"stall_timeout"`
	Form         string   `yaml:"form"`
	Sandbox      Sandbox  `yaml:"sandbox"`
	Web          Web      `yaml:"web"`

	fromProject Project // what the workspace's own file says
}

// Sandbox opens or caps what a test run can reach.
type Sandbox struct {
	Level      string   `yaml:"level"`
	Read       []string `yaml:"read"`
	Write      []string `yaml:"write"`
	Env        []string `yaml:"env"`
	Network    bool     `yaml:"network"`
	Services   Services `yaml:"services"`
	MemoryMiB  Number   `yaml:"memory_mib"`
	Processes  Number   `yaml:"processes"`
	ScratchMiB Number   `yaml:"scratch_mib"`
}

// Web turns the web tools on.
type Web struct {
	Allow   []string `yaml:"allow"`   // hosts that web_fetch may reach
	Private []string `yaml:"private"` // private addresses or ranges that those may resolve to
	SearXNG string   `yaml:"searxng"` // the URL behind web_search
}

// UserPath returns the path of the user's config, or "" if the platform has no
// config folder.
func UserPath() string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		var err error
		if dir, err = os.UserConfigDir(); err != nil {
			return ""
		}
	}
	return filepath.Join(dir, "countersign", "config.yaml")
}

// Load reads the user's config at userPath and that of the workspace in dir.
// Either may be missing.
func Load(userPath, dir string) (*Config, error) {
	var c Config
	var fromProject Project
	if err := loadUser(userPath, &c); err != nil {
		return nil, err
	}
	if err := loadProject(dir, &fromProject); err != nil {
		return nil, err
	}
	c.fromProject = fromProject
	c.Protect = append(c.Protect, fromProject.Protect...)
	c.Hide = append(c.Hide, fromProject.Hide...)
	c.Test.Timeout = cmp.Or(fromProject.Test.Timeout, c.Test.Timeout, Duration(2*time.Minute))
	c.Test.JUnit = cmp.Or(fromProject.Test.JUnit, c.Test.JUnit)
	if fromProject.Test.Command != nil {
		c.Test.Command = fromProject.Test.Command
	}
	c.Test.Scopes = overlay(c.Test.Scopes, fromProject.Test.Scopes)
	for name, command := range c.Test.Scopes {
		badName := name == "" || name == "all"
		if badName || command == nil {
			return nil, fmt.Errorf(`test.scopes: %q needs a command and a name other than "all", which is test.command`, name)
		}
	}
	c.Checks = overlay(c.Checks, fromProject.Checks)
	for name, command := range c.Checks {
		if name == "" || command == nil {
			return nil, fmt.Errorf("checks: %q needs a name and a command, such as lint: [ruff, check, .]", name)
		}
	}
	return &c, nil
}

// overlay returns the commands of both files. The project's win where a name is in both.
func overlay(user, project map[string]Command) map[string]Command {
	all := map[string]Command{}
	maps.Copy(all, user)
	maps.Copy(all, project)
	return all
}

// FromWorkspace reports whether the workspace's own file names this command.
func (c *Config) FromWorkspace(argv []string) bool {
	same := func(command Command) bool { return slices.Equal(command, argv) }
	named := slices.AppendSeq(slices.Collect(maps.Values(c.fromProject.Test.Scopes)), maps.Values(c.fromProject.Checks))
	return same(c.fromProject.Test.Command) || slices.ContainsFunc(named, same)
}

// Protected says why the file at the real, relative path is never patched, or
// returns "" if it may be.
func (c *Config) Protected(path string) string {
	switch {
	case strings.EqualFold(filepath.Base(path), FileName):
		return "it is Countersign's own config"
	case pathkind.Matches(path, c.Protect):
		return "the config protects it"
	}
	return ""
}

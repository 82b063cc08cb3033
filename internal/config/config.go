// Package config reads the user's config and the workspace's .countersign.yaml.
//
// A workspace may be a stranger's. Its file can name test commands and checks, and tighten
// the rules, and nothing else: the other keys have no place in its type.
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

	theirs Project // as the workspace's file has it
}

// Sandbox opens or caps what a test run can reach.
type Sandbox struct {
	Level      string   `yaml:"level"`
	Read       []string `yaml:"read"`
	Write      []string `yaml:"write"`
	Env        []string `yaml:"env"`
	Network    bool     `yaml:"network"`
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
	var theirs Project
	if err := loadUser(userPath, &c); err != nil {
		return nil, err
	}
	if err := loadProject(dir, &theirs); err != nil {
		return nil, err
	}
	c.theirs = theirs
	c.Protect = append(c.Protect, theirs.Protect...)
	c.Hide = append(c.Hide, theirs.Hide...)
	c.Test.Timeout = cmp.Or(theirs.Test.Timeout, c.Test.Timeout, Duration(2*time.Minute))
	c.Test.JUnit = cmp.Or(theirs.Test.JUnit, c.Test.JUnit)
	if theirs.Test.Command != nil {
		c.Test.Command = theirs.Test.Command
	}
	scopes := map[string]Command{}
	maps.Copy(scopes, c.Test.Scopes)
	maps.Copy(scopes, theirs.Test.Scopes)
	c.Test.Scopes = scopes
	for name, command := range scopes {
		if name == "all" || name == "" || command == nil {
			return nil, fmt.Errorf(`test.scopes: %q needs a command and a name other than "all", which is test.command`, name)
		}
	}
	checks := map[string]Command{}
	maps.Copy(checks, c.Checks)
	maps.Copy(checks, theirs.Checks)
	c.Checks = checks
	for name, command := range checks {
		if name == "" || command == nil {
			return nil, fmt.Errorf("checks: %q needs a name and a command, such as lint: [ruff, check, .]", name)
		}
	}
	return &c, nil
}

// FromWorkspace reports whether the workspace's own file names this command.
func (c *Config) FromWorkspace(argv []string) bool {
	same := func(command Command) bool { return slices.Equal(command, argv) }
	named := slices.AppendSeq(slices.Collect(maps.Values(c.theirs.Test.Scopes)), maps.Values(c.theirs.Checks))
	return same(c.theirs.Test.Command) || slices.ContainsFunc(named, same)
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

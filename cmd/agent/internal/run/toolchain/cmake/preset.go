package cmake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox/mirror"
	"countersign/cmd/agent/internal/run/testrun"
)

const maxPresetFiles = 20

type preset struct {
	Name, ConfigurePreset, Configuration, BinaryDir string
	Inherits                                        any // a name, or a list of them
}

type presetFile struct {
	Include                       []string
	ConfigurePresets, TestPresets []preset
}

// usePreset has the plan configure as a test preset asks.
func (plan *plan) usePreset(p testrun.Project, name string) error {
	all := readPresets(p)
	test := resolve(all.TestPresets, name)
	if test.ConfigurePreset == "" {
		return fmt.Errorf("no test preset %q names a configure preset; list them with: ctest --list-presets", name)
	}
	plan.Preset = test.ConfigurePreset
	plan.Config = cmp.Or(plan.Config, test.Configuration)
	macros := strings.NewReplacer("${sourceDir}", ".", "${presetName}", plan.Preset)
	plan.Build = path.Clean(macros.Replace(resolve(all.ConfigurePresets, plan.Preset).BinaryDir))
	return nil
}

// resolve returns a preset with what it inherits.
func resolve(presets []preset, name string) (whole preset) {
	names := []any{name}
	for i := 0; i < min(len(names), 2*len(presets)); i++ {
		at := slices.IndexFunc(presets, func(p preset) bool { return names[i] == any(p.Name) })
		if at < 0 {
			continue
		}
		found := presets[at]
		whole.ConfigurePreset = cmp.Or(whole.ConfigurePreset, found.ConfigurePreset)
		whole.Configuration = cmp.Or(whole.Configuration, found.Configuration)
		whole.BinaryDir = cmp.Or(whole.BinaryDir, found.BinaryDir)
		if several, ok := found.Inherits.([]any); ok {
			names = append(names, several...)
		} else if one, ok := found.Inherits.(string); ok {
			names = append(names, one)
		}
	}
	return whole
}

func readPresets(p testrun.Project) (all presetFile) {
	files := []string{"CMakeUserPresets.json", "CMakePresets.json"}
	for i := 0; i < min(len(files), maxPresetFiles); i++ {
		var file presetFile
		if json.Unmarshal([]byte(p.Text(files[i])), &file) != nil {
			continue
		}
		all.ConfigurePresets = append(all.ConfigurePresets, file.ConfigurePresets...)
		all.TestPresets = append(all.TestPresets, file.TestPresets...)
		for _, included := range file.Include {
			files = append(files, path.Join(path.Dir(files[i]), included))
		}
	}
	return all
}

var buildFolderLine = testrun.Pattern(`(?m)^-- Build files have been written to: ([^\r\n]+)`)

// buildPreset builds where the preset says, which is where CTest will look. That is on
// top of the user's own build, as the run sees it.
func (plan plan) buildPreset(root, scratch string) (testDir string, err error) {
	build := filepath.Join(root, plan.Build)
	script, err := writeScript(scratch, carryOver(build, root))
	if err != nil {
		return "", err
	}
	if madeAt := readSettings(build).value(buildKey); madeAt != "" && filepath.Clean(madeAt) != build {
		if err := forgetBuild(build); err != nil {
			return "", err
		}
	}
	announce(configureStep)
	var printed bytes.Buffer
	cmake := command(plan.CMake, "--preset", plan.Preset, "-C", script)
	cmake.Stdout = io.MultiWriter(os.Stdout, &printed)
	cmake.Stderr = cmake.Stdout
	err = cmake.Run()
	m := buildFolderLine().FindSubmatch(printed.Bytes())
	if err != nil || m == nil {
		return "", cmp.Or(err, errors.New("cmake did not name its build folder"))
	}
	return root, plan.build(string(m[1]))
}

// forgetBuild removes what ties a build to the path that it was made at, and leaves
// what was downloaded into it.
func forgetBuild(build string) error {
	return filepath.WalkDir(build, func(name string, entry fs.DirEntry, err error) error {
		tiesBuild := err == nil && slices.Contains([]string{cacheFile, "CMakeFiles"}, entry.Name())
		if !tiesBuild {
			return err
		}
		if err := mirror.Remove(name); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}

package cmake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"countersign/cmd/agent/internal/testrun"
)

const maxPresetFiles = 20

type testPreset struct {
	Name, ConfigurePreset, Configuration string
	Inherits                             any // a name, or a list of them
}

// usePreset has the plan configure as a test preset asks.
func (plan *plan) usePreset(p testrun.Project, name string) error {
	presets := readPresets(p)
	for i, names := 0, []any{name}; i < min(len(names), 2*len(presets)); i++ {
		at := slices.IndexFunc(presets, func(preset testPreset) bool { return names[i] == any(preset.Name) })
		if at < 0 {
			continue
		}
		plan.Preset = cmp.Or(plan.Preset, presets[at].ConfigurePreset)
		plan.Config = cmp.Or(plan.Config, presets[at].Configuration)
		if several, ok := presets[at].Inherits.([]any); ok {
			names = append(names, several...)
		} else if one, ok := presets[at].Inherits.(string); ok {
			names = append(names, one)
		}
	}
	if plan.Preset == "" {
		return fmt.Errorf("no test preset %q names a configure preset; list them with: ctest --list-presets", name)
	}
	return nil
}

func readPresets(p testrun.Project) (presets []testPreset) {
	files := []string{"CMakeUserPresets.json", "CMakePresets.json"}
	for i := 0; i < min(len(files), maxPresetFiles); i++ {
		var file struct {
			Include     []string
			TestPresets []testPreset
		}
		if json.Unmarshal([]byte(p.Text(files[i])), &file) != nil {
			continue
		}
		presets = append(presets, file.TestPresets...)
		for _, included := range file.Include {
			files = append(files, path.Join(path.Dir(files[i]), included))
		}
	}
	return presets
}

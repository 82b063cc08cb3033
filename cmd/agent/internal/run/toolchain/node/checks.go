package node

import "countersign/cmd/agent/internal/run/testrun"

func checks(p testrun.Project) []testrun.Check {
	const eslintConfigs = "eslint.config.js eslint.config.mjs eslint.config.cjs eslint.config.ts .eslintrc .eslintrc.js .eslintrc.cjs .eslintrc.json .eslintrc.yml .eslintrc.yaml"
	return p.InUse(
		testrun.Checker{Name: "types", Command: "npx tsc --noEmit", Files: "tsconfig.json"},
		testrun.Checker{Name: "eslint", Command: "npx eslint .", Files: eslintConfigs, Sections: map[string]string{"package.json": `"eslintConfig"`}},
		testrun.Checker{Name: "biome", Command: "npx biome lint .", Files: "biome.json biome.jsonc"},
	)
}

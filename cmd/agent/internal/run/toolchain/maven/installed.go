package maven

import (
	"encoding/xml"
	"path"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

// versions names a dependency as group:artifact.
func versions(file, text string) map[string]string {
	if path.Base(file) != "pom.xml" {
		return nil
	}
	var pom struct {
		Properties struct {
			All []struct {
				XMLName xml.Name
				Value   string `xml:",chardata"`
			} `xml:",any"`
		} `xml:"properties"`
		Dependencies []struct {
			Group    string `xml:"groupId"`
			Artifact string `xml:"artifactId"`
			Version  string `xml:"version"`
		} `xml:"dependencies>dependency"`
	}
	_ = xml.Unmarshal([]byte(text), &pom) // a broken file names nothing
	found := map[string]string{}
	for _, d := range pom.Dependencies {
		for _, property := range pom.Properties.All {
			d.Version = strings.ReplaceAll(d.Version, "${"+property.XMLName.Local+"}", property.Value)
		}
		found[d.Group+":"+d.Artifact] = d.Version
	}
	return found
}

// installed has no source to offer. Code imports a library by its group, as a rule.
func installed(_ testrun.Project, name, _ string) testrun.Package {
	group, _, _ := strings.Cut(name, ":")
	return testrun.Package{Modules: []string{group}}
}

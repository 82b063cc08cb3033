package model

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ollama/ollama/api"
)

// These are the settings that Qwen advises for thinking about code. Decoded greedily, a model that
// thinks goes round in circles.
const (
	thinkingTemperature = 0.6
	thinkingTopP        = 0.95
	thinkingTopK        = 20
)

// thinkingSwitch is how a chat template asks whether thinking is wanted.
var thinkingSwitch = regexp.MustCompile(`\.Think\b|enable_thinking`)

// templateOpensThinking reports whether a chat template starts every reply
// inside the thinking.
func templateOpensThinking(template string) bool {
	return strings.LastIndex(template, thinkOpen) > strings.LastIndex(template, thinkClose) && !thinkingSwitch.MatchString(template)
}

// onlyThinks reports whether a model thinks whatever it is told. A new server
// says so of the models that it knows.
func onlyThinks(shown *api.ShowResponse) bool {
	if shown.Thinking.Valid() {
		return !shown.Thinking.Supports(false)
	}
	// A model whose prompt the server renders in code has no template to read.
	isRenderedThinking := strings.HasSuffix(shown.Renderer, "-thinking")
	isTunedToThink := strings.EqualFold(fmt.Sprint(shown.ModelInfo["general.finetune"]), "thinking")
	if isRenderedThinking || isTunedToThink {
		return true
	}
	return templateOpensThinking(shown.Template)
}

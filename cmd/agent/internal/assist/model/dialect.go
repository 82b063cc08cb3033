package model

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A dialect is what a service's refusals have taught about the requests that it
// takes. The zero value suits llama.cpp and vLLM.
type dialect struct {
	refused   []string // the keys that it does not take in a request, a message or a call
	maxTokens int      // the highest token limit that it allows, or 0

	noReasoning     bool // it takes tools only with reasoning_effort set to none
	wantsThinking   bool // each of the assistant's messages must carry its thinking, as text
	noSystem        bool // it has no system role
	noEmptyContent  bool // it refuses a message whose content is ""
	noUserAfterTool bool // it refuses a user's message straight after a tool's result
}

// optionalKeys are the keys that a request can do without, the least useful first.
// Each has the words by which a refusal may name it.
var optionalKeys = []struct {
	key   string
	words *regexp.Regexp
}{
	{"chat_template_kwargs", regexp.MustCompile(`chat_template_kwargs|enable_thinking`)},
	{"stream_options", regexp.MustCompile(`stream_options|include_usage`)},
	{"temperature", regexp.MustCompile(`temperature`)},
	{"max_tokens", regexp.MustCompile(`max_tokens`)},
	{"max_completion_tokens", regexp.MustCompile(`max_completion_tokens`)},
	{"stream", regexp.MustCompile(`\bstream(ing)?\b`)},
}

const (
	tokenLimit = `(max_?(\w+_?)?tokens|(completion|output) tokens)`
	tooMany    = `(too (large|high|big)|range|less.than|at most|exceed|between|maximum|<=| > )`
)

var (
	saysTooManyTokens   = regexp.MustCompile(tokenLimit + `.{0,80}` + tooMany + `|` + tooMany + `.{0,80}` + tokenLimit)
	saysReasoningEffort = regexp.MustCompile(`reasoning.effort`)
	saysThinking        = regexp.MustCompile(`reasoning|thinking`)
	saysNoSystem        = regexp.MustCompile(`system (role|message|prompt)|role.*['"]system['"]|developer instruction`)
	saysEmptyContent    = regexp.MustCompile(`content.*(empty|at least 1)|empty.*content`)
	saysUserAfterTool   = regexp.MustCompile(`user.* after .*tool`)
	number              = regexp.MustCompile(`\d+`)
)

func (d dialect) refuses(key string) bool { return slices.Contains(d.refused, key) }

func (d dialect) without(keys ...string) dialect {
	d.refused = slices.Concat(d.refused, keys)
	return d
}

// afterRefusal returns the dialect that may cure a refusal of the request, and whether
// there is one. It makes one change at a time, since a refusal that quotes the
// request names much that is not at fault.
func (d dialect) afterRefusal(refusal string, req Request) (dialect, bool) {
	refusal = strings.ToLower(refusal)
	body := d.body(req)
	if saysTooManyTokens.MatchString(refusal) {
		if lower := lowerLimit(refusal, d.limit(req)); lower > 0 {
			d.maxTokens = lower
			return d, true
		}
	}
	if _, sent := body["reasoning_effort"]; sent && saysReasoningEffort.MatchString(refusal) {
		return d.without("reasoning_effort"), true
	}
	quirks := []struct {
		has  *bool
		says *regexp.Regexp
	}{
		{&d.noReasoning, saysReasoningEffort},
		{&d.noSystem, saysNoSystem},
		{&d.noEmptyContent, saysEmptyContent},
		{&d.noUserAfterTool, saysUserAfterTool},
	}
	for _, quirk := range quirks {
		if !*quirk.has && quirk.says.MatchString(refusal) {
			*quirk.has = true
			return d, true
		}
	}
	for _, key := range d.echoedKeys(req) {
		if regexp.MustCompile(`\b` + regexp.QuoteMeta(strings.ToLower(key)) + `\b`).MatchString(refusal) {
			return d.without(key), true
		}
	}
	for _, optional := range optionalKeys {
		if _, sent := body[optional.key]; sent && optional.words.MatchString(refusal) {
			return d.without(optional.key), true
		}
	}
	if saysThinking.MatchString(refusal) {
		return d.withThinking(req)
	}
	return d, false
}

// withThinking returns the dialect that sends the model's thinking back, and whether
// that changes the request.
func (d dialect) withThinking(req Request) (dialect, bool) {
	if d.wantsThinking || !slices.ContainsFunc(req.Messages, func(m Message) bool { return m.Role == Assistant }) {
		return d, false
	}
	d.wantsThinking = true
	return d, true
}

// guess returns the next dialect to try after a refusal that names nothing, and
// whether there is one.
func (d dialect) guess(req Request) (dialect, bool) {
	if next, ok := d.withThinking(req); ok {
		return next, true
	}
	for _, key := range slices.Concat([]string{"chat_template_kwargs", "reasoning_effort"}, d.echoedKeys(req), []string{"stream_options"}) {
		isUnsent := key == "reasoning_effort" && d.body(req)[key] == nil
		if !d.refuses(key) && !isUnsent {
			return d.without(key), true
		}
	}
	return d, false
}

// lowerLimit returns the limit that a refusal gives, or else half of the one that
// was refused, or 0 if that is too few to be of use.
func lowerLimit(refusal string, refused int) int {
	const fewest = 512
	lower := 0
	for _, digits := range number.FindAllString(strings.ReplaceAll(refusal, ",", ""), -1) {
		if n, err := strconv.Atoi(digits); err == nil && n < refused {
			lower = max(lower, n)
		}
	}
	switch {
	case lower >= fewest:
		return lower
	case refused/2 >= fewest:
		return refused / 2
	}
	return 0
}

func (d dialect) limit(req Request) int {
	if d.maxTokens > 0 {
		return min(req.MaxTokens, d.maxTokens)
	}
	return req.MaxTokens
}

// echoedKeys returns the keys of the service's own that the request sends back.
func (d dialect) echoedKeys(req Request) []string {
	echoed := Echo{}
	for _, m := range req.Messages {
		maps.Copy(echoed, d.echo(m))
		for _, call := range m.Calls {
			maps.Copy(echoed, call.Echo)
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(echoed)), d.refuses)
}

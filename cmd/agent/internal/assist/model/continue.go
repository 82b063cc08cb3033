package model

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/ollama/ollama/api"
)

// maxLineTokens is more than a line of code needs.
const maxLineTokens = 48

// maxForks is how many of the likeliest tokens the server is asked for at each place.
const maxForks = 5

// An Opening is a text for the model to go on with, to the end of its line. No
// chat template is put round it, so even a model that only thinks answers at once.
type Opening struct {
	Text        string
	Temperature float64
	Seed        int // the same seed gives the same sample again
}

// A Line is the rest of an opening's last line.
type Line struct {
	Text      string
	Truncated bool
	// Forks are what else the model might have written. Not every server says.
	Forks                     []Fork
	PromptTokens, ReplyTokens int
}

// A Fork is another token that could have stood at some offset of a line.
type Fork struct {
	At          int
	Text        string
	Probability float64
}

// Continue has the model finish the opening's last line.
func (o *Ollama) Continue(ctx context.Context, opening Opening) (Line, error) {
	chat := o.request()
	options := chat.Options
	options["num_predict"] = maxLineTokens
	options["stop"] = []string{"\n"}
	options["temperature"] = opening.Temperature
	options["seed"] = opening.Seed
	req := &api.GenerateRequest{
		Model: chat.Model, Truncate: chat.Truncate, Shift: chat.Shift, Options: options,
		Prompt: opening.Text, Raw: true, Stream: new(false), Think: &api.ThinkValue{Value: false},
		Logprobs: true, TopLogprobs: maxForks,
	}
	var line Line
	err := o.call(ctx, o.Stall, func(ctx context.Context) error {
		return o.client.Generate(ctx, req, func(whole api.GenerateResponse) error {
			line = Line{
				Text: whole.Response, Truncated: whole.DoneReason == "length", Forks: forksIn(whole.Response, whole.Logprobs),
				PromptTokens: whole.PromptEvalCount, ReplyTokens: whole.EvalCount,
			}
			return nil
		})
	})
	return line.stopped(), err
}

// stopped cuts a line at its end, since some servers ignore the stop and write on.
func (l Line) stopped() Line {
	text, _, goesOn := strings.Cut(l.Text, "\n")
	if goesOn {
		l.Text = strings.TrimSuffix(text, "\r")
		l.Truncated = false
		l.Forks = slices.DeleteFunc(l.Forks, func(f Fork) bool { return f.At > len(l.Text) })
	}
	return l
}

func forksIn(text string, tokens []api.Logprob) (forks []Fork) {
	at := 0
	for _, chosen := range tokens {
		for _, other := range chosen.TopLogprobs {
			if other.Token != chosen.Token {
				forks = append(forks, Fork{At: at, Text: other.Token, Probability: math.Exp(other.Logprob)})
			}
		}
		if !strings.HasPrefix(text[at:], chosen.Token) {
			break // the token is the line break that ended the reply, or only a part of a character
		}
		at += len(chosen.Token)
	}
	return forks
}

// Continue has the model finish the opening's last line. Few hosted services can.
func (o *OpenAI) Continue(ctx context.Context, opening Opening) (Line, error) {
	line, err := o.complete(ctx, opening)
	if errors.Is(err, ErrServer) && !o.dialect.refuses("logprobs") {
		o.dialect = o.dialect.without("logprobs")
		return o.complete(ctx, opening)
	}
	return line, err
}

func (o *OpenAI) complete(ctx context.Context, opening Opening) (Line, error) {
	request := fields{
		"model": o.Model, "prompt": opening.Text, "stop": []string{"\n"}, "max_tokens": maxLineTokens,
		"temperature": opening.Temperature, "seed": opening.Seed,
	}
	if !o.dialect.refuses("logprobs") {
		request["logprobs"] = maxForks
	}
	body, err := json.Marshal(request)
	if err != nil {
		return Line{}, err
	}
	var whole struct {
		Choices [1]struct {
			Text     string `json:"text"`
			Finish   string `json:"finish_reason"`
			Logprobs struct {
				Content []api.Logprob `json:"content"` // llama.cpp's form, which is Ollama's too
			} `json:"logprobs"`
		} `json:"choices"`
		Usage struct {
			Prompt     int `json:"prompt_tokens"`
			Completion int `json:"completion_tokens"`
		} `json:"usage"`
	}
	err = o.call(ctx, o.Stall, func(ctx context.Context) error {
		return o.do(ctx, http.MethodPost, "completions", body, func(body io.Reader) error {
			return json.NewDecoder(io.LimitReader(body, maxReply)).Decode(&whole)
		})
	})
	choice := whole.Choices[0]
	return Line{
		Text: choice.Text, Truncated: choice.Finish == "length", Forks: forksIn(choice.Text, choice.Logprobs.Content),
		PromptTokens: whole.Usage.Prompt, ReplyTokens: whole.Usage.Completion,
	}.stopped(), err
}

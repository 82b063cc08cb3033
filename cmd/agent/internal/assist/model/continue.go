package model

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"net/http"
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
				Text: whole.Response, Truncated: whole.DoneReason == "length", Forks: forksIn(whole),
				PromptTokens: whole.PromptEvalCount, ReplyTokens: whole.EvalCount,
			}
			return nil
		})
	})
	return line, err
}

func forksIn(whole api.GenerateResponse) (forks []Fork) {
	at := 0
	for _, chosen := range whole.Logprobs {
		for _, other := range chosen.TopLogprobs {
			if other.Token != chosen.Token {
				forks = append(forks, Fork{At: at, Text: other.Token, Probability: math.Exp(other.Logprob)})
			}
		}
		if !strings.HasPrefix(whole.Response[at:], chosen.Token) {
			break // the token is the line break that ended the reply, or only a part of a character
		}
		at += len(chosen.Token)
	}
	return forks
}

// Continue has the model finish the opening's last line. Few hosted services can.
func (o *OpenAI) Continue(ctx context.Context, opening Opening) (Line, error) {
	body, err := json.Marshal(map[string]any{
		"model": o.Model, "prompt": opening.Text, "stop": []string{"\n"}, "max_tokens": maxLineTokens,
		"temperature": opening.Temperature, "seed": opening.Seed,
	})
	if err != nil {
		return Line{}, err
	}
	var whole struct {
		Choices [1]struct {
			Text   string `json:"text"`
			Finish string `json:"finish_reason"`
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
		Text: choice.Text, Truncated: choice.Finish == "length",
		PromptTokens: whole.Usage.Prompt, ReplyTokens: whole.Usage.Completion,
	}, err
}

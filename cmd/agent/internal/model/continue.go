package model

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/ollama/ollama/api"
)

// maxLineTokens is more than a line of code needs.
const maxLineTokens = 48

// An Opening is a text for the model to go on with, to the end of its line. No
// chat template is put round it, so even a model that only thinks answers at once.
type Opening struct {
	Text        string
	Temperature float64
	Seed        int // the same one gives the same sample again
}

// Continue returns the rest of the opening's last line.
func (o *Ollama) Continue(ctx context.Context, opening Opening) (Reply, error) {
	chat := o.request()
	options := chat.Options
	options["num_predict"], options["stop"] = maxLineTokens, []string{"\n"}
	options["temperature"], options["seed"] = opening.Temperature, opening.Seed
	req := &api.GenerateRequest{
		Model: chat.Model, Truncate: chat.Truncate, Shift: chat.Shift, Options: options,
		Prompt: opening.Text, Raw: true, Stream: new(false), Think: &api.ThinkValue{Value: false},
	}
	var reply Reply
	err := o.call(ctx, o.Stall, func(ctx context.Context) error {
		return o.client.Generate(ctx, req, func(whole api.GenerateResponse) error {
			reply = Reply{
				Text: whole.Response, Truncated: whole.DoneReason == "length",
				PromptTokens: whole.PromptEvalCount, ReplyTokens: whole.EvalCount,
			}
			return nil
		})
	})
	return reply, err
}

// Continue returns the rest of the opening's last line. Few hosted services can.
func (o *OpenAI) Continue(ctx context.Context, opening Opening) (Reply, error) {
	body, err := json.Marshal(map[string]any{
		"model": o.Model, "prompt": opening.Text, "stop": []string{"\n"}, "max_tokens": maxLineTokens,
		"temperature": opening.Temperature, "seed": opening.Seed,
	})
	if err != nil {
		return Reply{}, err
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
	return Reply{
		Text: choice.Text, Truncated: choice.Finish == "length",
		PromptTokens: whole.Usage.Prompt, ReplyTokens: whole.Usage.Completion,
	}, err
}

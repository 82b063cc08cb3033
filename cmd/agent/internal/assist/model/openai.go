package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
)

// maxChanges bounds how often one request is changed and sent again.
const maxChanges = 12

// OpenAI is a model on a server that speaks the OpenAI chat protocol.
type OpenAI struct {
	*server
	dialect dialect
}

// NewOpenAI returns the model that opts name. A host without a path gets /v1.
// It does not connect.
func NewOpenAI(opts Options) (*OpenAI, error) {
	s, err := newServer(opts)
	if err != nil {
		return nil, err
	}
	s.base.Path = cmp.Or(strings.TrimSuffix(s.base.Path, "/chat/completions"), "/v1")
	return &OpenAI{server: s}, nil
}

func (o *OpenAI) do(ctx context.Context, method, path string, body []byte, read func(io.Reader) error) error {
	req, err := http.NewRequestWithContext(ctx, method, o.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if o.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+o.APIKey)
	}
	resp, err := o.http.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return read(resp.Body)
}

// Describe checks that the server answers. The protocol does not say what a
// model can do, so tools are assumed until the server refuses them, and
// thinking is asked for in a way that other models ignore.
func (o *OpenAI) Describe(ctx context.Context) (Info, error) {
	var list struct {
		Data []struct {
			ID      string `json:"id"`
			Context int    `json:"max_model_len"` // vLLM's
		} `json:"data"`
	}
	err := o.call(ctx, min(o.Stall, probeTimeout), func(ctx context.Context) error {
		err := o.do(ctx, http.MethodGet, "models", nil, func(body io.Reader) error {
			return json.NewDecoder(io.LimitReader(body, maxReply)).Decode(&list)
		})
		if status, ok := errors.AsType[*statusError](err); ok && status.code == http.StatusNotFound {
			return nil // the list is optional
		}
		return err
	})
	var served []string
	for _, m := range list.Data {
		served = append(served, m.ID)
	}
	o.Model = o.candidates(served)[0]
	if len(o.Fallbacks) > 0 && len(served) == 1 {
		o.Model = cmp.Or(served[0], o.Model) // a server with one model uses it whatever name is asked for
	}
	info := Info{Name: o.Model, Tools: true, Thinking: true, Context: cmp.Or(o.Context, defaultContext), RemoteHost: cloudHost(o.Model)}
	for _, m := range list.Data {
		if m.ID == o.Model && m.Context > 0 {
			info.Context = min(info.Context, m.Context)
		}
	}
	return info, err
}

// Load does nothing: the protocol has no way to load a model early.
func (*OpenAI) Load(context.Context) error { return nil }

// Chat returns the model's next message. A refused request is changed as the
// refusal says and sent again. Changes that cure it hold from then on.
func (o *OpenAI) Chat(ctx context.Context, req Request) (Reply, error) {
	var r *eventReader
	err := o.call(ctx, o.Stall, func(ctx context.Context) error {
		d := o.dialect
		for changes := 0; ; changes++ {
			r = newEventReader(o.newReply(req, stallTimer(ctx).reset))
			err := o.post(ctx, d.body(req), r.read)
			if err == nil || errors.Is(err, ErrEnough) {
				o.dialect = d
				return nil
			}
			if r.started() || changes == maxChanges {
				return err
			}
			next, found := cure(d, req, err)
			if !found {
				return err
			}
			d = next
		}
	})
	reply := o.finish(r.replyBuilder)
	reply.Echo = r.echo()
	return reply, err
}

func (o *OpenAI) post(ctx context.Context, body fields, read func(io.Reader) error) error {
	body["model"] = o.Model
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return o.do(ctx, http.MethodPost, "chat/completions", encoded, read)
}

// cure returns the dialect to try after a failure, and whether there is one.
func cure(d dialect, req Request, failure error) (dialect, bool) {
	refusal, ok := errors.AsType[*statusError](failure)
	if !ok {
		return d, false
	}
	invalid := refusal.code == http.StatusBadRequest || refusal.code == http.StatusUnprocessableEntity
	// A gateway passes a refusal on as its own fault, or inside a stream.
	relayed := refusal.code == http.StatusInternalServerError || refusal.code == http.StatusOK
	kind := kindOfText(refusal.text)
	isRefusal := invalid || relayed
	isAboutContent := errors.Is(kind, ErrTooLong) || errors.Is(kind, ErrBadCall) // no dialect mends that
	if !isRefusal || isAboutContent {
		return d, false
	}
	if next, ok := d.afterRefusal(refusal.text, req); ok {
		return next, true
	}
	if invalid && kind == nil {
		return d.guess(req)
	}
	return d, false
}

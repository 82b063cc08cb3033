package main

import (
	"context"
	"errors"
	"fmt"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/assist/tools"
)

// minContext is the fewest tokens that hold the tools, a read and a reply.
const minContext = 2048

// A backend is a model on a server.
type backend interface {
	chat.Model
	Describe(context.Context) (model.Info, error)
	Load(context.Context) error
	Address() string
	Local() bool
}

func newBackend(s settings) (backend, error) {
	if s.provider == "openai" {
		return model.NewOpenAI(s.model)
	}
	return model.NewOllama(s.model)
}

// A probe is the server's answer about the model, perhaps still on its way.
type probe func() (model.Info, error)

// startProbe asks the server about the model, without sending any code. With
// load it then has the model loaded, until ctx ends.
func (s *session) startProbe(ctx context.Context, load bool) probe {
	if s.connected {
		return func() (model.Info, error) { return s.chat.Info, nil }
	}
	var info model.Info
	var err error
	done := make(chan struct{})
	go func() {
		info, err = s.backend.Describe(ctx)
		close(done)
		if err == nil && load {
			_ = s.backend.Load(ctx) // the first call meets the same fault, and reports it
		}
	}()
	return func() (model.Info, error) {
		defer s.console.Wait("asking the model server").Done()
		<-done
		s.nameModel(info)
		return info, err
	}
}

// nameModel has messages and proposals name the model that the server's answer picked.
func (s *session) nameModel(info model.Info) {
	s.model.Model, s.proposer.Name = info.Name, info.Name
}

// modelName asks the server first, if the choice of a model depends on it.
func (s *session) modelName(ctx context.Context) string {
	if s.model.Fallbacks != nil {
		_, _ = s.startProbe(ctx, false)() // the first question meets any fault again
	}
	return s.model.Model
}

// betterModel says how to get a model that need not think before it answers.
func (s *session) betterModel() string {
	switch {
	case s.provider == "openai":
		return "name a model that need not think with --model"
	case s.model.Fallbacks != nil:
		return fmt.Sprintf(`get a model that need not think with "ollama pull %s"`, defaultModel)
	}
	return "use a model that need not think, such as --model " + defaultModel
}

// connect makes the model ready to be sent code: it offers to pull one that is
// missing, and announces one that is not on this machine.
func (s *session) connect(ctx context.Context, answer probe) error {
	info, err := answer()
	if ollama, ok := s.backend.(*model.Ollama); ok && errors.Is(err, model.ErrNoModel) {
		info, err = s.offerPull(ctx, ollama, err)
	}
	if err != nil || s.connected {
		return err
	}
	if where := s.destination(info); where != "" {
		s.console.Notice("%s", where)
	}
	if info.AlwaysThinks && s.model.Fallbacks != nil {
		s.console.Notice("%s thinks at length before every reply; %s", info.Name, s.betterModel())
	}
	s.connected, s.chat.Info = true, info
	// One result may take about a quarter of the context.
	s.tools.Limit = min(tools.MaxResult, info.Context*5/4)
	return nil
}

// destination says where code goes, if that is not to this machine.
func (s *session) destination(info model.Info) string {
	switch {
	case info.RemoteHost != "":
		return fmt.Sprintf("%s is a cloud model: your code will be sent to %s, which is not this machine", s.model.Model, info.RemoteHost)
	case !s.backend.Local():
		return fmt.Sprintf("your code will be sent to the remote server %s, which is not this machine", s.backend.Address())
	}
	return ""
}

func (s *session) offerPull(ctx context.Context, ollama *model.Ollama, missing error) (model.Info, error) {
	yes, err := s.console.Confirm(ctx, "", fmt.Sprintf("Ollama does not have %s. Download it now?", s.model.Model))
	if err != nil {
		return model.Info{}, err
	} else if !yes {
		return model.Info{}, missing
	}
	wait := s.console.Wait("pulling " + s.model.Model)
	defer wait.Done()
	if err := ollama.Pull(ctx, func(done, total int64) {
		wait.Progress(done, total, fmt.Sprintf("%d of %d MB,", done/1e6, total/1e6))
	}); err != nil {
		return model.Info{}, fmt.Errorf("%w, and the download failed: %w", missing, err)
	}
	s.console.Step("model", "pulled "+s.model.Model)
	return s.startProbe(ctx, false)()
}

// changeModel goes on with another model of the same server. If that is not to be had,
// the old one stays.
func (s *session) changeModel(ctx context.Context, name string) error {
	if name == "" {
		s.console.Say("Talking to %s at %s. To change: /model NAME", s.modelName(ctx), s.backend.Address())
		return nil
	}
	settings, backend, connected := s.settings, s.backend, s.connected
	s.model.Model, s.model.Fallbacks, s.named, s.connected = name, nil, true, false
	var err error
	if s.backend, err = newBackend(s.settings); err == nil {
		err = s.explain(s.connect(ctx, s.startProbe(ctx, false)))
	}
	if err != nil {
		s.settings, s.backend, s.connected, s.proposer.Name = settings, backend, connected, settings.model.Model
		return err
	}
	s.chat.Use(s.backend)
	s.console.Say("Now talking to %s. The conversation so far is kept.", s.model.Model)
	return nil
}

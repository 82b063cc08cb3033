package main

import (
	"context"
	"errors"
	"fmt"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/assist/tools"
	"countersign/cmd/agent/internal/console"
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

func newBackend(s *settings) (backend, error) {
	if s.provider == "openai" {
		return model.NewOpenAI(s.model)
	}
	return model.NewOllama(s.model)
}

// A modelLink is the way to the model: which one it is, and whether it is ready.
type modelLink struct {
	*settings
	*parts
	chat    *chat.Chat
	console *console.Console

	backend   backend
	connected bool
}

// A probe is the server's answer about the model, perhaps still on its way.
type probe func() (model.Info, error)

// startProbe asks the server about the model, without sending any code. With
// load it then has the model loaded, until ctx ends.
func (l *modelLink) startProbe(ctx context.Context, load bool) probe {
	if l.connected {
		return func() (model.Info, error) { return l.chat.Info, nil }
	}
	var info model.Info
	var err error
	done := make(chan struct{})
	go func() {
		info, err = l.backend.Describe(ctx)
		close(done)
		if err == nil && load {
			_ = l.backend.Load(ctx) // an error recurs in the first call, which reports it
		}
	}()
	return func() (model.Info, error) {
		defer l.console.Wait("asking the model server").Done()
		<-done
		l.nameModel(info)
		return info, err
	}
}

// nameModel has messages and proposals name the model that the server's answer picked.
func (l *modelLink) nameModel(info model.Info) {
	l.model.Model = info.Name
	l.proposer.Name = info.Name
}

// modelName asks the server first, if the choice of a model depends on it.
func (l *modelLink) modelName(ctx context.Context) string {
	if l.model.Fallbacks != nil {
		_, _ = l.startProbe(ctx, false)() // an error recurs with the first question, which reports it
	}
	return l.model.Model
}

// betterModel says how to get a model that need not think before it answers.
func (l *modelLink) betterModel() string {
	switch {
	case l.provider == "openai":
		return "name a model that need not think with --model"
	case l.model.Fallbacks != nil:
		return fmt.Sprintf(`get a model that need not think with "ollama pull %s"`, defaultModel)
	}
	return "use a model that need not think, such as --model " + defaultModel
}

// connect makes the model ready to be sent code: it offers to pull one that is
// missing, and announces one that is not on this machine.
func (l *modelLink) connect(ctx context.Context, answer probe) error {
	info, err := answer()
	if ollama, ok := l.backend.(*model.Ollama); ok && errors.Is(err, model.ErrNoModel) {
		info, err = l.offerPull(ctx, ollama, err)
	}
	if err != nil || l.connected {
		return err
	}
	if where := l.destination(info); where != "" {
		l.console.Notice("%s", where)
	}
	if info.AlwaysThinks && l.model.Fallbacks != nil {
		l.console.Notice("%s thinks at length before every reply; %s", info.Name, l.betterModel())
	}
	l.connected = true
	l.chat.Info = info
	// One result may take about a quarter of the context.
	l.tools.Limit = min(tools.MaxResult, info.Context*5/4)
	return nil
}

// destination says where code goes, if that is not to this machine.
func (l *modelLink) destination(info model.Info) string {
	switch {
	case info.RemoteHost != "":
		return fmt.Sprintf("%s is a cloud model: your code will be sent to %s, which is not this machine", l.model.Model, info.RemoteHost)
	case !l.backend.Local():
		return fmt.Sprintf("your code will be sent to the remote server %s, which is not this machine", l.backend.Address())
	}
	return ""
}

func (l *modelLink) offerPull(ctx context.Context, ollama *model.Ollama, missing error) (model.Info, error) {
	yes, err := l.console.Confirm(ctx, "", fmt.Sprintf("Ollama does not have %s. Download it now?", l.model.Model))
	if err != nil {
		return model.Info{}, err
	} else if !yes {
		return model.Info{}, missing
	}
	wait := l.console.Wait("pulling " + l.model.Model)
	defer wait.Done()
	if err := ollama.Pull(ctx, func(done, total int64) {
		wait.Advance(done, total, fmt.Sprintf("%d of %d MB", done/1e6, total/1e6))
	}); err != nil {
		return model.Info{}, fmt.Errorf("%w, and the download failed: %w", missing, err)
	}
	l.console.Step("model", "pulled "+l.model.Model)
	return l.startProbe(ctx, false)()
}

// changeModel obeys /model.
func (l *modelLink) changeModel(ctx context.Context, name string) error {
	if name == "" {
		l.console.Say("Talking to %s at %s. To change: /model NAME", l.modelName(ctx), l.backend.Address())
		return nil
	}
	err := l.useModel(ctx, name)
	if err == nil {
		l.console.Say("Now talking to %s. The conversation so far is kept.", l.model.Model)
	}
	return err
}

// useModel goes on with another model of the same server. If that is not to be had,
// the old one stays.
func (l *modelLink) useModel(ctx context.Context, name string) error {
	oldSettings, oldLink := *l.settings, *l
	l.model.Model = name
	l.model.Fallbacks = nil
	l.named = true
	l.connected = false
	var err error
	if l.backend, err = newBackend(l.settings); err == nil {
		err = explain(l, l.connect(ctx, l.startProbe(ctx, false)))
	}
	if err != nil {
		*l.settings, *l = oldSettings, oldLink
		l.proposer.Name = l.model.Model
		return err
	}
	l.chat.Use(l.backend)
	l.chat.ChosenModel = name
	return nil
}

package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"countersign/cmd/agent/internal/assist/model"
)

// The tokens of a usual request of agent fix.
const (
	fixReads  = 1300
	fixWrites = 200
	fixThinks = 4000 // a guess: thinking varies from hundreds to tens of thousands
)

// timedReply asks for a reply that is long enough to time, and takes about ten
// seconds on a slow machine.
func (c *checkup) timedReply(ctx context.Context, withTool bool) (model.Reply, error) {
	if c.provider == "openai" {
		// Here the stream is timed, and the first one may wait for the model to load.
		hello := model.Request{Messages: []model.Message{{Role: model.User, Content: "Say OK."}}, MaxTokens: 16}
		if reply, err := c.link.backend.Chat(ctx, hello); err != nil {
			return reply, err
		}
	}
	// A server does not read again what it has cached. So whichever part the
	// template puts first starts with a word that is new.
	fresh := rand.Text()[:6]
	text := fresh + strings.Repeat(" This sentence is only here to be read.", 10) + "\nCount from 1 to 100."
	req := model.Request{Messages: []model.Message{{Role: model.User, Content: text}}, MaxTokens: 32}
	if withTool {
		schema := json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}}}`)
		req.Tools = []model.Spec{{Name: "note_" + fresh, Description: "Not needed here.", Parameters: schema}}
	}
	return c.link.backend.Chat(ctx, req)
}

// saySpeed gives the model's speed, and what one request of a fix will take.
func (c *checkup) saySpeed(speed model.Speed, thinks bool) {
	const slow = 2 * time.Minute
	if speed.Reading == 0 || speed.Writing == 0 {
		c.say("ok", "speed", "not measured: the reply was too short to time", "")
		if thinks {
			c.say("warn", "fix", "the model thinks at length before every reply", c.link.betterModel())
		}
		return
	}
	c.say("ok", "speed", fmt.Sprintf("reads %s tokens a second, and writes %s", rate(speed.Reading), rate(speed.Writing)), "")
	written := float64(fixWrites)
	if thinks {
		written += fixThinks
	}
	took := time.Duration((fixReads/speed.Reading + written/speed.Writing) * float64(time.Second))
	finding := "one request will take about " + roughly(took)
	cure := "use a smaller model, or a faster server with --host"
	if thinks {
		finding += fmt.Sprintf(", if it thinks for %d tokens: this model always thinks", fixThinks)
		cure = c.link.betterModel()
	}
	if took > slow {
		c.say("warn", "fix", finding, cure)
	} else {
		c.say("ok", "fix", finding, "")
	}
}

func rate(perSecond float64) string {
	if perSecond < 10 {
		return fmt.Sprintf("%.1f", perSecond)
	}
	return fmt.Sprintf("%.0f", perSecond)
}

func roughly(d time.Duration) string {
	if d < 2*time.Minute {
		return fmt.Sprintf("%.0f s", max(d.Seconds(), 1))
	}
	return fmt.Sprintf("%.0f minutes", d.Minutes())
}

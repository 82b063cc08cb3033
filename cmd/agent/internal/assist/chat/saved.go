package chat

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/internal/state"
)

const (
	savedName    = "conversation.json"
	savedVersion = 1
)

// saved is a conversation as it is kept in the state folder.
type saved struct {
	Version  int               `json:"version"`
	Messages []model.Message   `json:"messages"`
	Seen     map[string]string `json:"seen,omitempty"`
	Proposal string            `json:"proposal,omitempty"`
	Model    string            `json:"model,omitempty"`
}

// Save keeps the conversation as the workspace's last one, with the ID of its
// pending proposal, if any.
func (c *Chat) Save(proposalID string) error {
	s := saved{Version: savedVersion, Messages: c.history.messages, Seen: c.Tools.Guard.Seen(), Proposal: proposalID, Model: c.ChosenModel}
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return state.WriteFile(c.State.Path(savedName), data)
}

// Resume takes up the workspace's last conversation, and returns how many
// messages it has, which is 0 if there is none, and the ID of its proposal.
func (c *Chat) Resume() (messages int, proposalID string, err error) {
	data, err := os.ReadFile(c.State.Path(savedName))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, "", nil
	} else if err != nil {
		return 0, "", err
	}
	var s saved
	err = json.Unmarshal(data, &s)
	switch {
	case s.Version > savedVersion:
		return 0, "", fmt.Errorf("the last conversation has format version %d, and this program knows only up to %d", s.Version, savedVersion)
	case err != nil:
		return 0, "", fmt.Errorf("the last conversation is damaged: %w", err)
	}
	c.history = transcript{messages: s.Messages}
	c.Tools.Guard.SetSeen(s.Seen)
	c.ChosenModel = s.Model
	return len(s.Messages), s.Proposal, nil
}

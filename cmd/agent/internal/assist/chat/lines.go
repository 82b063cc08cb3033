package chat

import "countersign/internal/audit"

// smallModel is the count of parameters below which a model is asked for single
// lines first. Such a model mostly copies a function that it is shown.
const smallModel = 3e9

// IsSmall reports whether the model is known to be a very small one.
func (c *Chat) IsSmall() bool { return c.Info.Parameters > 0 && c.Info.Parameters < smallModel }

// IsLaptopSized reports whether the model is known to be local, of a size that a laptop runs, and able to answer with no thinking.
func (c *Chat) IsLaptopSized() bool {
	const mostParameters = 10e9
	isLocalAndSmall := c.Info.Parameters > 0 && c.Info.Parameters < mostParameters && c.Info.RemoteHost == ""
	return isLocalAndSmall && !c.Info.AlwaysThinks
}

// HasCallsLeft reports whether the turn allows another call.
func (c *Chat) HasCallsLeft() bool { return c.Usage.Calls < c.MaxSteps }

// BeginLines must precede a round of requests for single lines, whose shared text has this size.
func (c *Chat) BeginLines(bytes int) error {
	if !c.HasCallsLeft() {
		return ErrNoCallsLeft
	}
	return c.Tools.Audit.Write(audit.Entry{Event: "shown", Bytes: bytes, Detail: "the suspects, line by line"})
}

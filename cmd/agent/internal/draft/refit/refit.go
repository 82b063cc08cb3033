// Package refit fits a diff or a proposal to the files as they now are.
package refit

import "countersign/cmd/agent/internal/draft"

// The types of a fit.
type (
	ConflictError = draft.ConflictError
	Diff          = draft.Diff
	Fitted        = draft.Fitted
)

// The functions of a fit.
var (
	DiffOf      = draft.DiffOf
	FitDiff     = draft.FitDiff
	FitProposal = draft.FitProposal
	ReadDiff    = draft.ReadDiff
)

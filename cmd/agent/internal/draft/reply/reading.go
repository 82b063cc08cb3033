package reply

import (
	"context"
	"slices"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/linetext"
)

// readings makes drafts of the targets' new texts.
func (m *merger) readings(ctx context.Context) (Merged, error) {
	for _, p := range m.pieces {
		if !p.placed {
			m.leaveOut(p, p.Code, "which is like no code that can be changed")
		}
	}
	if !slices.ContainsFunc(m.pieces, func(p *piece) bool { return p.placed }) {
		return Merged{}, ErrNoPlace
	}
	careful, literal := m.base, m.base
	doubtful := m.FormCounts
	var kept []Gap
	for _, t := range m.targets {
		if t.isDeleted {
			careful, literal = careful.Delete(t.File), literal.Delete(t.File)
			continue
		}
		if t.text == t.NewText && !t.isCreated {
			continue
		}
		if err := ctx.Err(); err != nil {
			return Merged{}, err
		}
		r := readingOf(t.Path, t.NewText, t.text)
		kept = append(kept, r.kept...)
		doubtful = doubtful || r.doubtful
		var err error
		if careful, err = careful.Rewrite(t.File, r.careful); err != nil {
			return Merged{}, err
		}
		if literal, err = literal.Rewrite(t.File, r.literal); err != nil {
			return Merged{}, err
		}
	}
	// An edit names just what it changes. If it changes only a comment, that is meant.
	onlyEdits := !slices.ContainsFunc(m.pieces, func(p *piece) bool { return p.placed && !p.isEdit })
	baseKey, carefulKey, literalKey := m.base.Key(), careful.Key(), literal.Key()
	bothWorthTrying := doubtful && carefulKey != literalKey
	switch {
	case carefulKey != baseKey && bothWorthTrying:
		return Merged{Drafts: []draft.Draft{careful, literal}, Kept: kept}, nil
	case carefulKey != baseKey, literalKey == baseKey:
		return Merged{Drafts: []draft.Draft{careful}, Kept: kept}, nil
	case doubtful || onlyEdits:
		return Merged{Drafts: []draft.Draft{literal}}, nil
	}
	return Merged{}, errOnlyCosmetic
}

// A reading is the two texts that a reply may mean for one file.
type reading struct {
	careful  string // has the old code at each likely placeholder, and the old spacing and comments
	literal  string // takes the reply at its word, but for unmistakable placeholders
	kept     []Gap  // the gaps that careful fills
	doubtful bool   // the two may well behave differently
}

func readingOf(path, old, text string) (r reading) {
	if old == "" {
		return reading{careful: text, literal: text}
	}
	text = restoreCertain(path, old, text)
	found := findElisions(path, old, text)
	literal, _ := found.restore(certain)
	r.literal = linetext.EndedAs(text, literal)
	careful, kept := found.restore(likely)
	r.careful, r.doubtful = withoutCosmeticChanges(path, old, linetext.EndedAs(text, careful))
	r.kept = kept
	if kept != nil && !r.doubtful {
		r.literal, _ = withoutCosmeticChanges(path, old, r.literal)
	}
	r.doubtful = r.doubtful || kept != nil
	return r
}

package engine

import (
	"context"
	"errors"
	"iter"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"countersign/cmd/agent/internal/trial"
)

type engineFunc func(Offer) error

func (f engineFunc) Drafts(_ context.Context, task *Task) iter.Seq2[Draft, error] {
	return task.Offering(f)
}

func TestAnEngineLearnsWhatCameOfEachDraft(t *testing.T) {
	refused, last := errors.New("refused"), errors.New("no more")
	var learned []error
	twoDrafts := engineFunc(func(offer Offer) error {
		for _, tentative := range []bool{true, false} {
			_, err := offer(Draft{Tentative: tentative})
			learned = append(learned, err)
		}
		return last
	})
	err := Drive(t.Context(), twoDrafts, &Task{}, func(_ context.Context, d Draft) (*trial.TriedPatch, error) {
		if d.Tentative {
			return nil, refused
		}
		return &trial.TriedPatch{}, nil
	})
	if !errors.Is(err, last) || !slices.Equal(learned, []error{refused, nil}) {
		t.Errorf("ended with %v, having learned %v", err, learned)
	}

	learned = nil
	for range twoDrafts.Drafts(t.Context(), &Task{}) {
		break
	}
	if !slices.Equal(learned, []error{ErrStopped, ErrStopped}) {
		t.Errorf("once stopped, it learned %v", learned)
	}
}

func TestWorkSideBySideIsChargedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := &Budget{Total: time.Minute}
		stop := budget.Charge()
		ctx, stopToo := budget.Spend(t.Context(), 0.75)
		<-ctx.Done()
		stop()
		stopToo()
		time.Sleep(time.Hour)
		if left := budget.Left(0); left != 45*time.Second {
			t.Errorf("%s is left", left)
		}
	})
}

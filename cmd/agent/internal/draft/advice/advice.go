// Package advice is an error that also says what to do next.
//
// A model is told both parts. A log or a line of progress has room only for the
// cause.
package advice

import (
	"errors"
	"fmt"
)

// An Error is a cause with the next step.
type Error struct {
	Cause error
	Next  string
}

func (e *Error) Error() string { return e.Cause.Error() + "; " + e.Next }

func (e *Error) Unwrap() error { return e.Cause }

// With adds the next step to cause.
func With(cause error, format string, args ...any) error {
	return &Error{Cause: cause, Next: fmt.Sprintf(format, args...)}
}

// Cause returns what went wrong, without any next step.
func Cause(err error) string {
	if advised, ok := errors.AsType[*Error](err); ok {
		return Cause(advised.Cause)
	}
	return err.Error()
}

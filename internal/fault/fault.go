// Package fault classifies errors, so that errors.Is gives the same answer on the rank that
// made an error and on the ranks that were told of it.
package fault

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Code is a class of error. Its values are part of the wire format.
type Code uint8

// The classes. The public packages export them under their own names.
const (
	Other Code = iota
	Argument
	Range
	Rank
	Type
	Freed
	Epoch
	Mismatch
	NoMemory
	Budget
	Engine
	PeerFailed
	Protocol
	Canceled
	Deadline
	Singular
	File
	codeCount
)

var texts = [codeCount]string{
	Other:      "failed",
	Argument:   "invalid argument",
	Range:      "out of range",
	Rank:       "no such rank",
	Type:       "wrong element type",
	Freed:      "already freed",
	Epoch:      "wrong synchronisation",
	Mismatch:   "mismatched collective calls",
	NoMemory:   "out of memory",
	Budget:     "registration budget exhausted",
	Engine:     "no engine can serve",
	PeerFailed: "job failed",
	Protocol:   "protocol violation",
	Canceled:   "canceled",
	Deadline:   "deadline exceeded",
	Singular:   "singular matrix",
	File:       "unusable file",
}

func (c Code) Error() string {
	if c >= codeCount {
		return texts[Other]
	}
	return texts[c]
}

// Is matches the two codes that stand for the errors of package context.
func (c Code) Is(target error) bool {
	return c == Canceled && target == context.Canceled || c == Deadline && target == context.DeadlineExceeded
}

// Errorf returns an error of class c that reads "class: detail".
func (c Code) Errorf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", c, fmt.Errorf(format, args...))
}

// WithText returns an error of class c that reads exactly as text.
func (c Code) WithText(text string) error { return &relayed{c, text} }

type relayed struct {
	code Code
	text string
}

func (r *relayed) Error() string { return r.text }
func (r *relayed) Unwrap() error { return r.code }

// CodeOf returns the class of err.
func CodeOf(err error) Code {
	if code, ok := errors.AsType[Code](err); ok {
		return code
	}
	switch {
	case errors.Is(err, context.Canceled):
		return Canceled
	case errors.Is(err, context.DeadlineExceeded):
		return Deadline
	}
	return Other
}

// In prefixes err, if it is not nil, with the call that it came from.
func In(call string, err error) error {
	if err == nil {
		return nil
	}
	return prefixed(call, err)
}

//go:noinline
func prefixed(call string, err error) error { return fmt.Errorf("%s: %w", call, err) }

// Ints formats values as fmt would. Passing the slice to fmt would move the caller's copy to
// the heap even when nothing fails.
func Ints(values []int) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = strconv.Itoa(v)
	}
	return "[" + strings.Join(texts, " ") + "]"
}

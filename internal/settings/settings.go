// Package settings reads the PGAS_* and ARMCI_* variables.
//
// Each variable is one row of a table, with its name, type, default, meaning and
// effect. The rows drive parsing, the listing that "pgas info" and ARMCI_VERBOSE
// print, and docs/settings.md. The package never reads the process's
// environment itself, so jobs in one process can differ.
package settings

import (
	"errors"
	"fmt"
	"strings"
)

// Errors of this package, for use with [errors.Is].
var (
	// ErrValue means that a setting's value means nothing.
	ErrValue = errors.New("bad setting")
	// ErrName means that an override names no setting that code can give.
	ErrName = errors.New("unknown setting")
)

// An Override is a setting given in code, which beats the environment. The last
// for a name wins, and one with an empty value counts as not given.
type Override struct{ Name, Value string }

// A Source says where a setting's value came from.
type Source string

// The sources, weakest first.
const (
	FromDefault     Source = "default"
	FromEnvironment Source = "environment"
	FromCode        Source = "code"
)

// An Entry describes a setting in force.
type Entry struct {
	Name    string
	Value   string // in its standard spelling; a secret is hidden
	Source  Source
	Meaning string
}

// A role says what becomes of a setting's value.
type role int

const (
	active  role = iota // it is stored for the library to act on
	inert               // it is checked, but has nothing to control here
	joining             // it is only listed: the bootstrap reads it from the environment
)

// A setting is one row of a table.
type setting struct {
	name    string
	kind    kind
	initial string // the default, as a user would type it
	meaning string
	effect  string // what it does here, or why it does nothing
	role    role
}

// A table holds the settings that share a prefix.
type table struct {
	prefix   string
	settings []setting
	// foreign reports whether a name with the prefix is known to be for something
	// else, and so is no typing mistake.
	foreign func(name string) bool
}

// given is the text for a setting, and where it came from.
type given struct {
	text   string
	source Source
}

// load parses every setting of t into its destination. It reports all the
// faults it finds, not only the first.
func (t table) load(environ []string, overrides []Override) (entries []Entry, warnings []string, err error) {
	values, warnings := t.readEnvironment(environ)
	var errs []error
	for _, o := range overrides {
		if err := t.checkOverride(o.Name); err != nil {
			errs = append(errs, err)
		} else if text := clean(o.Value); text != "" {
			values[o.Name] = given{text, FromCode}
		}
	}
	for _, s := range t.settings {
		entry, err := s.apply(values[s.name])
		entries, errs = append(entries, entry), append(errs, err)
	}
	return entries, warnings, errors.Join(errs...)
}

// readEnvironment picks t's variables out of environ. As for a command that
// os/exec starts, the last entry for a name wins.
func (t table) readEnvironment(environ []string) (values map[string]given, warnings []string) {
	values = make(map[string]given)
	for _, entry := range environ {
		name, text, _ := strings.Cut(entry, "=")
		if _, known := t.lookup(name); known {
			values[name] = given{clean(text), FromEnvironment}
		} else if clean(text) != "" && t.mistyped(name) {
			warnings = append(warnings, fmt.Sprintf("%s is not a setting and is ignored; the nearest is %s",
				printable(name), t.nearest(name)))
		}
	}
	return values, warnings
}

func (t table) lookup(name string) (setting, bool) {
	for _, s := range t.settings {
		if s.name == name {
			return s, true
		}
	}
	return setting{}, false
}

func (t table) checkOverride(name string) error {
	switch s, known := t.lookup(name); {
	case !known:
		return fmt.Errorf("%w %q given in code: the nearest of the %s* settings is %s", ErrName, name, t.prefix, t.nearest(name))
	case s.role == joining:
		return fmt.Errorf("%w %q given in code: it is read only from the environment", ErrName, name)
	}
	return nil
}

// apply parses and stores what was given for s, or else its default.
func (s setting) apply(g given) (Entry, error) {
	if g.text == "" {
		g = given{s.initial, FromDefault}
	}
	entry := Entry{Name: s.name, Source: g.source, Meaning: s.meaning}
	if s.role == inert {
		entry.Meaning += " (no effect here)"
	}
	if g.text == "" {
		return entry, nil
	}
	var ok bool
	if entry.Value, ok = s.kind.set(g.text); !ok {
		return entry, fmt.Errorf("%w %s=%q (from %s): want %s", ErrValue, s.name, g.text, g.source, s.kind.accepts)
	}
	return entry, nil
}

// clean strips what job scripts and env files leave around a value: spaces,
// carriage returns and pairs of quotes.
func clean(text string) string {
	for {
		text = strings.TrimSpace(text)
		last := len(text) - 1
		if last < 1 || text[0] != text[last] || text[0] != '"' && text[0] != '\'' {
			return text
		}
		text = text[1:last]
	}
}

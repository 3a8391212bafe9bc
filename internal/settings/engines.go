package settings

import (
	"fmt"
	"strings"
)

// Engines is a set of the engines that may serve a window.
type Engines uint8

// The engines.
const (
	Shm   Engines = 1 << iota // the origin works in the target's mapped memory
	Pt2pt                     // the origin sends requests, and the target applies them

	allEngines = Shm | Pt2pt
)

const acceptsEngines = `shm, pt2pt, both as "shm,pt2pt", or all but one as "^shm" or "^pt2pt"`

// String spells the set as [ParseEngines] reads it.
func (e Engines) String() string {
	switch e {
	case Shm:
		return "shm"
	case Pt2pt:
		return "pt2pt"
	case allEngines:
		return "shm,pt2pt"
	case 0:
		return "none"
	}
	return fmt.Sprintf("Engines(%d)", uint8(e))
}

// ParseEngines reads a comma-separated list of engines, in any letter case. A
// leading ^ means all but those listed, as in Open MPI's component lists. A
// choice that leaves no engine is an error.
func ParseEngines(text string) (Engines, error) {
	e, ok := parseEngines(clean(text))
	if !ok {
		return 0, fmt.Errorf("%w %q for the engines: want %s", ErrValue, text, acceptsEngines)
	}
	return e, nil
}

func parseEngines(text string) (e Engines, ok bool) {
	list, exclude := strings.CutPrefix(text, "^")
	for _, name := range items(list) {
		switch name {
		case Shm.String():
			e |= Shm
		case Pt2pt.String():
			e |= Pt2pt
		default:
			return 0, false
		}
	}
	if exclude {
		e = allEngines &^ e
	}
	return e, e != 0
}

func engines(dst *Engines) kind { return kindOf(dst, acceptsEngines, parseEngines, Engines.String) }

// Package progress lets the examples and benchmarks show how far they are, in one line of a terminal.
package progress

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/go-pgas/pgas/internal/settings"
)

const (
	// interval is the least time between drawings, so a short run shows nothing.
	interval = 200 * time.Millisecond
	erase    = "\r\x1b[K"
)

// Line is a line of text that is redrawn in place. The zero Line shows nothing.
type Line struct {
	out   io.Writer
	drawn time.Time
	shown bool
}

// Start returns a line on standard error. Only rank 0's shows, and only on a terminal.
func Start(rank int) *Line {
	if rank != 0 || !watched(os.Stderr) {
		return new(Line)
	}
	return &Line{out: os.Stderr, drawn: time.Now()}
}

// watched reports whether a file leads to a terminal, itself or through the pipes of pgas run.
func watched(file *os.File) bool {
	if job, err := settings.LoadJob(os.Environ()); err == nil && job.Terminal {
		return true
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// Show replaces the text, unless the line was drawn a moment ago.
func (l *Line) Show(format string, args ...any) {
	if l.out != nil && time.Since(l.drawn) >= interval {
		fmt.Fprint(l.out, erase+fmt.Sprintf(format, args...))
		l.drawn, l.shown = time.Now(), true
	}
}

// Clear erases the text. Call it before printing anything else.
func (l *Line) Clear() {
	if l.shown {
		fmt.Fprint(l.out, erase)
		l.shown = false
	}
}

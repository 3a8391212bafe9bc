// Package iov lowers vector transfers, which are lists of separate segments, onto a window by one
// of ARMCI's methods. Every method gives the same result: overlapping segments act in list order,
// and a list with a bad segment changes nothing.
package iov

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/settings"
	"github.com/go-pgas/pgas/win"
)

// Segment pairs a local slice with as many remote elements, from Offset on.
type Segment[T win.Element] = win.Segment[T]

// Method is a value of ARMCI_IOV_METHOD.
type Method = settings.IOVMethod

// The methods.
const (
	// Auto is the fastest for the engine and shape: Direct, but with a lone segment sent as a
	// contiguous transfer and with single elements on many ranks sent as one operation.
	Auto         = settings.IOVAuto
	Direct       = settings.IOVDirect       // one operation for the whole list
	Batched      = settings.IOVBatched      // one operation a segment, flushed in batches
	Conservative = settings.IOVConservative // one operation a segment, each completed before the next
)

// Config picks a method and tunes it. The zero value is the default.
type Config struct {
	Method Method
	Limit  int // for Batched, the segments between flushes; 0 for no flushes
	Chunk  int // for Direct, the most segments in one operation; 0 for no limit
}

func (c *Config) orDefault() Config {
	if c == nil {
		return Config{}
	}
	return *c
}

func errNoWindow() error { return fault.Argument.Errorf("the vector transfer has no window") }

// Transfer is a vector transfer with one rank. It may be given its segments in several lists.
type Transfer[T win.Element] struct {
	Config *Config // nil for the default
	Window *win.Window[T]
	Op     win.Op
	Scale  T   // for win.ScaledSum
	Rank   int // the target

	unflushed int
}

// Check returns the error that Do would find in its arguments.
func (t *Transfer[T]) Check(segments []Segment[T]) error {
	if t.Window == nil {
		return errNoWindow()
	}
	return t.Window.CheckSegments(t.Op, segments, t.Rank)
}

// Do transfers segments, and returns when it has finished with their slices.
func (t *Transfer[T]) Do(segments []Segment[T]) error {
	return t.lower(segments,
		func(from, to int) error { return t.Window.DoSegments(t.Op, t.Scale, segments[from:to], t.Rank) },
		func(i int) error { return t.Window.Do(t.Op, t.Scale, segments[i].Local, t.Rank, segments[i].Offset) })
}

// Start begins a Do as a part of r, in the manner of [win.Window.Start].
func (t *Transfer[T]) Start(r *win.Request, segments []Segment[T]) error {
	return r.Keep(t.lower(segments,
		func(from, to int) error { return t.Window.StartSegments(r, t.Op, t.Scale, segments[from:to], t.Rank) },
		func(i int) error {
			return t.Window.Start(r, t.Op, win.Origin[T]{Data: segments[i].Local, Scale: t.Scale}, win.Target{Rank: t.Rank, Offset: segments[i].Offset})
		}))
}

// lower issues the segments by the method: in ranges through many, or singly through one.
func (t *Transfer[T]) lower(segments []Segment[T], many func(from, to int) error, one func(i int) error) error {
	c, n := t.Config.orDefault(), len(segments)
	switch {
	case t.Window == nil:
		return errNoWindow()
	case c.Method == Auto && n == 1 && len(segments[0].Local) > 0:
		return one(0)
	case c.Method == Auto || c.Method == Direct && (c.Chunk <= 0 || n <= c.Chunk):
		return many(0, n)
	}
	err := t.Check(segments)
	if c.Method == Direct {
		for from := 0; from < n && err == nil; from += c.Chunk {
			err = many(from, min(from+c.Chunk, n))
		}
		return err
	}
	for i := 0; i < n && err == nil; i++ {
		if len(segments[i].Local) > 0 {
			if err = one(i); err == nil {
				err = t.issued(&c)
			}
		}
	}
	return err
}

// issued counts a segment, and flushes when the method says so.
func (t *Transfer[T]) issued(c *Config) error {
	if t.unflushed++; c.Method != Conservative && t.unflushed != c.Limit {
		return nil
	}
	t.unflushed = 0
	return t.Window.Flush(t.Rank)
}

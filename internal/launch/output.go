package launch

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	readSize = 32 << 10
	// maxLine bounds the memory for one unfinished line. A longer one is
	// forwarded in pieces.
	maxLine = 64 << 20
	// maxDrain is the most that a pipe can hold, by Linux's default limit.
	maxDrain = 1 << 20
	// promptDelay is how long an unfinished line is kept from a terminal.
	promptDelay = 250 * time.Millisecond
	// eraseLine begins a line that redraws itself, such as a progress bar.
	eraseLine = "\r\x1b[K"
)

// A sink is a destination that several streams share, one line at a time.
type sink struct {
	mu     sync.Mutex // guards the rest, and is held while writing
	open   *stream    // the stream whose line is unfinished, if any
	ending string     // what ends that line
	err    error      // the first failure to write
}

// A stream forwards one source of text to a sink, and keeps its lines whole.
type stream struct {
	sink     *sink
	out      io.Writer
	terminal bool

	mu      sync.Mutex // guards the rest
	pending []byte     // the start of a line
	live    bool       // part of this line has been shown, so the rest follows at once
	prompt  *time.Timer
}

// emit writes text, first ending any line that another stream left unfinished.
// So a lone stream passes through unchanged.
func (s *stream) emit(text []byte) {
	if len(text) == 0 {
		return
	}
	k := s.sink
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.open != nil && k.open != s && k.err == nil {
		_, k.err = io.WriteString(s.out, k.ending)
	}
	if k.err == nil {
		_, k.err = s.out.Write(text)
	}
	switch unfinished := text[bytes.LastIndexByte(text, '\n')+1:]; {
	case len(unfinished) == 0:
		k.open = nil
	case bytes.Contains(unfinished, []byte(eraseLine)): // it will be drawn again
		k.open, k.ending = s, eraseLine
	default:
		k.open, k.ending = s, "\n"
	}
}

func (k *sink) failure() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.err
}

// write forwards the lines that text completes, and progress lines, which have
// a carriage return and may never be completed.
func (s *stream) write(text []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if end := bytes.LastIndexByte(text, '\n') + 1; end > 0 {
		s.pending = append(s.pending, text[:end]...)
		s.showPending()
		text, s.live = text[end:], false
	}
	s.pending = append(s.pending, text...)
	s.live = s.live || bytes.IndexByte(text, '\r') >= 0
	switch {
	case s.live || len(s.pending) > maxLine:
		s.showPending()
	case !s.terminal:
	case len(s.pending) == 0:
		if s.prompt != nil {
			s.prompt.Stop()
		}
	case s.prompt == nil:
		s.prompt = time.AfterFunc(promptDelay, s.flush)
	default:
		s.prompt.Reset(promptDelay)
	}
}

// flush forwards an unfinished line.
func (s *stream) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.showPending()
}

func (s *stream) showPending() {
	s.emit(s.pending)
	if s.pending = s.pending[:0]; cap(s.pending) > 2*readSize {
		s.pending = nil
	}
}

// forward copies from pipe until it ends or its read deadline passes, and
// closes it. What the pipe holds at the deadline is still forwarded.
func (s *stream) forward(pipe *os.File) {
	defer closeAll(pipe)
	defer s.flush()
	buf := make([]byte, readSize)
	for {
		n, err := pipe.Read(buf)
		s.write(buf[:n])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			s.drain(pipe, buf)
		}
		if err != nil {
			return
		}
	}
}

// drain forwards what can be read from the non-blocking pipe without waiting.
func (s *stream) drain(pipe *os.File, buf []byte) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) { // fails only on a closed file
		for total := 0; total < maxDrain; {
			n, _ := syscall.Read(int(fd), buf)
			if n <= 0 {
				return
			}
			s.write(buf[:n])
			total += n
		}
	})
}

// An output is one of the launcher's own standard files.
type output struct {
	file     *os.File
	sink     *sink
	terminal bool
}

// newOutputs gives stdout and stderr one sink if they lead to the same place.
func newOutputs(stdout, stderr *os.File) (out, errs output) {
	out, errs = output{stdout, new(sink), isTerminal(stdout)}, output{stderr, new(sink), isTerminal(stderr)}
	a, errA := stdout.Stat()
	b, errB := stderr.Stat()
	if errA == nil && errB == nil && os.SameFile(a, b) {
		errs.sink = out.sink
	}
	return out, errs
}

func (o output) newStream() *stream { return &stream{sink: o.sink, out: o.file, terminal: o.terminal} }

// closeAll closes pipes and sockets, which hold no unwritten data.
func closeAll[C io.Closer](closers ...C) {
	for _, c := range closers {
		_ = c.Close()
	}
}

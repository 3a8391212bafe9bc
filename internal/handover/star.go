package handover

import (
	"context"
	"errors"
	"maps"
	"net"
	"os"
	"slices"
	"sync"
)

// A star is one rank's connections: a leader's to its members, or a member's to its leader. It
// owns the files that arrive on them.
type star struct {
	report   func(rank int)          // Config.Lost
	fail     context.CancelCauseFunc // ends the exchange
	watchers sync.WaitGroup
	losing   sync.Mutex // held for all of lose

	mu          sync.Mutex // guards what follows
	spokes      map[int]*spoke
	established bool // the exchange has succeeded, so a loss is reported and no longer fails it
	closed      bool
}

// A spoke is the connection with one rank.
type spoke struct {
	rank     int
	conn     *net.UnixConn
	isLeader bool          // whether that rank is this one's leader
	left     bool          // it has announced a clean exit; only its watcher looks
	files    []*os.File    // received from it; guarded by star.mu
	progress chan struct{} // it has acknowledged some files, or has sent the last
}

func newStar(report func(int), fail context.CancelCauseFunc) *star {
	return &star{report: report, fail: fail, spokes: map[int]*spoke{}}
}

// add takes over a connection and its files, unless the rank already has one.
func (s *star) add(sp *spoke) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spokes[sp.rank] != nil {
		return false
	}
	sp.progress = make(chan struct{}, 1)
	s.spokes[sp.rank] = sp
	if !sp.isLeader {
		// Under the lock, so that it is the first frame. A failure shows in watch.
		_ = send(sp.conn, frame{kind: welcome})
	}
	s.watchers.Go(func() { s.watch(sp) })
	return true
}

// spoke returns the connection with a rank, or nil, and the files that have come from it.
func (s *star) spoke(rank int) (*spoke, []*os.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sp := s.spokes[rank]; sp != nil {
		return sp, sp.files
	}
	return nil, nil
}

func (s *star) all() []*spoke {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.spokes))
}

// watch handles a connection's frames until it ends.
func (s *star) watch(sp *spoke) {
	for {
		f, err := receive(sp.conn)
		if errors.Is(err, errNoDescriptors) {
			s.fail(err)
			return
		}
		if err != nil {
			if !sp.left {
				s.lose(sp.rank, !sp.isLeader)
			}
			return
		}
		s.handle(sp, f)
	}
}

func (s *star) handle(sp *spoke, f frame) {
	s.mu.Lock()
	sp.files = append(sp.files, f.files...)
	s.mu.Unlock()
	if f.kind == someFiles || f.kind == lastFiles {
		_ = send(sp.conn, frame{kind: received}) // a failure shows in watch
	}
	switch f.kind {
	case received, lastFiles:
		select {
		case sp.progress <- struct{}{}:
		default:
		}
	case leaving:
		sp.left = true
	case lost:
		s.lose(f.rank, false)
	}
}

// lose acts on a rank's death. A leader relays it first, so that its members learn the cause
// before they can see the leader itself give up. Losses are handled one at a time: a member that
// gives up on hearing the news must not overtake it as the cause.
func (s *star) lose(rank int, relay bool) {
	s.losing.Lock()
	defer s.losing.Unlock()
	s.mu.Lock()
	closed := s.closed
	s.mu.Unlock()
	if closed {
		return
	}
	if relay {
		s.broadcast(frame{kind: lost, rank: rank})
	}
	s.mu.Lock()
	established := s.established
	if !established {
		s.fail(&LostError{rank})
	}
	s.mu.Unlock()
	if established && s.report != nil {
		s.report(rank)
	}
}

// broadcast ignores failures: a rank that has gone needs no news, and watch reports it.
func (s *star) broadcast(f frame) {
	for _, sp := range s.all() {
		_ = send(sp.conn, f)
	}
}

// establish ends the exchange, unless it has failed.
func (s *star) establish(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.established = ctx.Err() == nil
	return context.Cause(ctx)
}

func (s *star) close() (err error) {
	s.mu.Lock()
	again := s.closed
	s.closed = true
	s.mu.Unlock()
	if again {
		return nil
	}
	spokes := s.all()
	for _, sp := range spokes {
		err = errors.Join(err, sp.conn.Close())
	}
	s.watchers.Wait()
	for _, sp := range spokes {
		err = errors.Join(err, closeFiles(sp.files))
	}
	return err
}

// await waits for the spoke's progress.
func (sp *spoke) await(ctx context.Context) error {
	select {
	case <-sp.progress:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

package pmi

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
)

// The limits that a Server announces, which are Hydra's and Slurm's. Each
// counts C's final NUL.
const (
	spaceMax = 256
	keyMax   = 64
	valueMax = 1024
)

// LauncherSpace is the name of a Server's key space, by which a client can
// tell it from other launchers.
const LauncherSpace = "pgas-run"

// An EventKind is a step in a rank's life that its launcher needs to know of.
type EventKind int

// The kinds of event.
const (
	Initialized  EventKind = iota // the rank has joined
	Finalized                     // it has finished in good order
	Aborted                       // it has reported its failure
	Disconnected                  // its connection has ended
	Missed                        // it has left, and others want it in a barrier
)

// An Event is something that a Server has learnt about a rank.
type Event struct {
	Kind EventKind
	Rank int
	Code int // the exit code, for Aborted
}

// A Server holds the key space and the barrier of one job.
type Server struct {
	size   int
	notify func(Event)

	mu      sync.Mutex // guards the rest
	values  map[string]string
	waiting []io.Writer // the ranks in the barrier
	left    int         // the first rank to leave, or -1
}

// NewServer returns a server for size ranks. It calls notify, from any
// goroutine, before any rank can see the effect of the event.
func NewServer(size int, notify func(Event)) *Server {
	return &Server{size: size, notify: notify, left: -1, values: map[string]string{
		// MPICH reads from this key that all ranks share a host.
		"PMI_process_mapping": fmt.Sprintf("(vector,(0,1,%d))", size),
	}}
}

// Serve answers one rank until its connection ends. It returns an error only
// if the rank broke the protocol.
func (s *Server) Serve(rank int, conn io.ReadWriter) error {
	defer s.Leave(rank)
	defer s.notify(Event{Kind: Disconnected, Rank: rank})
	for d := newDecoder(conn); ; {
		request, err := d.next()
		if err == nil {
			err = s.answer(rank, request, conn)
		}
		if errors.Is(err, ErrProtocol) {
			return err
		} else if err != nil {
			return nil
		}
	}
}

// Leave records that a rank will enter no more barriers, so that they fail
// rather than wait. A launcher calls it when the process exits, since a child
// of the process may keep its connection open.
func (s *Server) Leave(rank int) {
	s.mu.Lock()
	if s.left < 0 {
		s.left = rank
	}
	s.mu.Unlock()
	s.settleBarrier()
}

func (s *Server) answer(rank int, request message, conn io.Writer) error {
	var reply string
	switch request["cmd"] {
	case "init":
		rc := -1
		if request["pmi_version"] == "1" {
			rc = 0
			s.notify(Event{Kind: Initialized, Rank: rank})
		}
		reply = fmt.Sprintf("cmd=response_to_init rc=%d pmi_version=1 pmi_subversion=1", rc)
	case "get_maxes":
		reply = fmt.Sprintf("cmd=maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d", spaceMax, keyMax, valueMax)
	case "get_my_kvsname":
		reply = "cmd=my_kvsname rc=0 kvsname=" + LauncherSpace
	case "get_appnum":
		reply = "cmd=appnum rc=0 appnum=0"
	case "get_universe_size":
		reply = fmt.Sprintf("cmd=universe_size rc=0 size=%d", s.size)
	case "put":
		reply = "cmd=put_result " + s.put(request["key"], request["value"])
	case "get":
		reply = "cmd=get_result " + s.get(request["key"])
	case "barrier_in":
		s.mu.Lock()
		s.waiting = append(s.waiting, conn)
		s.mu.Unlock()
		s.settleBarrier()
		return nil
	case "finalize":
		s.notify(Event{Kind: Finalized, Rank: rank})
		s.Leave(rank)
		reply = "cmd=finalize_ack rc=0"
	case "abort":
		code, err := strconv.Atoi(request["exitcode"])
		if err != nil {
			code = 1
		}
		s.notify(Event{Kind: Aborted, Rank: rank, Code: code})
		s.Leave(rank)
		return nil
	default:
		return fmt.Errorf("%w: unknown command %.80q", ErrProtocol, request["cmd"])
	}
	_, err := io.WriteString(conn, reply+"\n")
	return err
}

func (s *Server) put(key, value string) string {
	if key == "" || len(key) >= keyMax || len(value) >= valueMax {
		return "rc=-1 msg=bad_key_or_value_length"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, taken := s.values[key]; taken {
		return "rc=-1 msg=duplicate_key"
	}
	s.values[key] = value
	return "rc=0"
}

func (s *Server) get(key string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value, ok := s.values[key]; ok {
		return "rc=0 value=" + value
	}
	return "rc=-1 msg=key_not_found"
}

// settleBarrier releases the waiting ranks if all have come or one never will.
func (s *Server) settleBarrier() {
	s.mu.Lock()
	waiting, left := s.waiting, s.left
	settled := len(waiting) >= s.size || left >= 0
	if settled {
		s.waiting = nil
	}
	s.mu.Unlock()
	if !settled || len(waiting) == 0 {
		return
	}
	reply := "cmd=barrier_out rc=0\n"
	if left >= 0 {
		s.notify(Event{Kind: Missed, Rank: left})
		reply = fmt.Sprintf("cmd=barrier_out rc=-1 absent=%d\n", left)
	}
	for _, conn := range waiting {
		_, _ = io.WriteString(conn, reply) // Serve notices a dead connection
	}
}

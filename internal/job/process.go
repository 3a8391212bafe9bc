package job

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/boot"
	"github.com/go-pgas/pgas/internal/handover"
	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/memory"
	"github.com/go-pgas/pgas/internal/race"
	"github.com/go-pgas/pgas/internal/settings"
)

// Process is a rank that has a process to itself.
type Process struct {
	*Rank
	host *handover.Host
}

// A rank's card begins with these numbers, of 8 bytes each. Its addresses follow.
const (
	cardRegion = iota // with the next two, the spot of its first piece
	cardRegionSize
	cardOffset
	cardStats // 1 if it was asked for statistics
	cardTrace // the length of its trace file's name
	cardBytes = 8 * iota
)

// Join joins the job that a launcher started. The job fails if ctx ends. The ranks talk over
// network, which Join takes over, or over TCP if that is nil.
func Join(ctx context.Context, session boot.Session, s settings.Job, network link.Link) (*Process, error) {
	race.AmongProcesses()
	file, err := memory.NewFile()
	if err != nil {
		return nil, err
	}
	// A neighbour may be lost before there is a rank to tell.
	var joined atomic.Pointer[Rank]
	var lostEarly atomic.Int64
	local, err := handover.Exchange(ctx, handover.Config{
		Rank: session.Rank(), Size: session.Size(), Secret: session.Secret(), Allgather: session.Allgather,
		HostKey: hostKey(s, session.Rank()), File: file.OS(),
		Lost: func(rank int) {
			if lostEarly.CompareAndSwap(0, int64(rank)+1); joined.Load() != nil {
				joined.Load().died(rank)
			}
		},
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	r, first, err := newRank(ctx, session.Rank(), s, file, local.MachineRanks, false)
	if err != nil {
		return nil, errors.Join(err, local.Close())
	}
	p := &Process{Rank: r, host: local}
	r.Launcher, r.leaders = session.Launcher(), local.Leaders
	r.Waiter.Crowded = crowded(local.MachineRanks, local.MachineCores)
	if network, err = p.meet(ctx, session, first, network); err != nil {
		if network != nil {
			err = errors.Join(err, network.Close())
		}
		return nil, errors.Join(err, local.Close(), r.release())
	}
	r.start(ctx, network)
	if joined.Store(r); lostEarly.Load() != 0 {
		r.died(int(lostEarly.Load()) - 1)
	}
	return p, nil
}

// hostKey is equal for the ranks that should try to share memory.
func hostKey(s settings.Job, rank int) string {
	if s.Engines&settings.Shm == 0 {
		return "alone " + strconv.Itoa(rank)
	}
	name, _ := os.Hostname() // only a hint
	return name + " " + s.Host
}

// meet exchanges cards, maps the neighbours' first pieces, and returns the link.
func (p *Process) meet(ctx context.Context, session boot.Session, first Spot, network link.Link) (link.Link, error) {
	var card []byte
	numbers := [cardBytes / 8]int64{cardTrace: int64(len(p.Settings.Trace))}
	copy(numbers[cardRegion:], first[:])
	if p.Settings.Stats {
		numbers[cardStats] = 1
	}
	for _, n := range numbers {
		card = binary.LittleEndian.AppendUint64(card, uint64(n))
	}
	var tcp *link.TCP
	if network == nil {
		var err error
		if tcp, err = p.listen(session.Secret(), !p.host.OneMachine); err != nil {
			return nil, err
		} else if tcp != nil {
			network, card = tcp, append(card, tcp.Card()...)
		}
	}
	cards, err := session.Allgather(ctx, card)
	if err != nil {
		return network, err
	}
	addresses := make([][]byte, len(cards))
	for rank, card := range cards {
		if len(card) < cardBytes {
			return network, fmt.Errorf("rank %d sent a card of %d bytes", rank, len(card))
		}
		addresses[rank] = card[cardBytes:]
	}
	if tcp != nil {
		tcp.SetPeers(addresses)
	}
	field := func(rank, i int) int64 { return int64(binary.LittleEndian.Uint64(cards[rank][8*i:])) }
	p.profileAsRankZero(field(0, cardStats) != 0, field(0, cardTrace) != 0)
	for rank, file := range p.host.Files {
		n := &neighbour{file: file}
		p.neighbours[rank] = n
		piece, err := n.reach(Spot{field(rank, cardRegion), field(rank, cardRegionSize), field(rank, cardOffset)}, firstPieceBytes)
		if err != nil {
			return network, fmt.Errorf("mapping the memory of rank %d: %w", rank, err)
		}
		n.attach(piece, false)
	}
	return network, nil
}

// profileAsRankZero makes the ranks agree, since a launcher may pass variables only to some hosts.
func (p *Process) profileAsRankZero(stats, trace bool) {
	if p.id != 0 {
		if p.Settings.Stats, p.Settings.Trace = stats, ""; trace {
			p.Settings.Trace = "the file of rank 0"
		}
	}
}

// listen opens the rank's TCP link. A job on one host does without if there is no network at all.
func (r *Rank) listen(secret []byte, spansMachines bool) (*link.TCP, error) {
	if len(r.leaders) == 1 {
		return nil, nil
	}
	tcp, err := link.ListenTCP(link.TCPConfig{
		Rank: r.id, Size: len(r.leaders), Secret: secret, SpansHosts: spansMachines,
		Interface: r.Settings.Interface, Silence: r.Settings.NetworkTimeout,
	})
	if err != nil && !errors.Is(err, link.ErrConfig) && r.nextHost() < 0 {
		return nil, nil
	}
	return tcp, err
}

// Share returns how many of the machine's cores fall to each of its ranks.
func (p *Process) Share() int { return p.host.MachineCores / p.host.MachineRanks }

// Finish leaves the job, failing it if cause is not nil, and releases everything.
func (p *Process) Finish(cause error) error {
	if cause = p.finish(cause); cause == nil {
		p.host.Leave()
	}
	return errors.Join(cause, p.host.Close(), p.release())
}

package handover

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"slices"
)

// An exchange is the state of one call of Exchange.
type exchange struct {
	cfg      Config
	star     *star
	listener *net.UnixListener // nil if this rank has nothing to share
}

func (e *exchange) run(ctx context.Context) (*Host, error) {
	var address string
	if e.cfg.File != nil && e.cfg.Size > 1 {
		stop, err := e.listen()
		if err != nil {
			return nil, fmt.Errorf("listening for local ranks: %w", err)
		}
		defer stop()
		address = e.listener.Addr().String()
	}
	encoded, err := e.allgather(ctx, newCard(e.cfg.HostKey, address).encode())
	if err != nil {
		return nil, err
	}
	cards, err := decodeCards(encoded)
	if err != nil {
		return nil, err
	}
	h := &Host{star: e.star}
	if h.Leaders, err = e.formHosts(ctx, cards); err != nil {
		return nil, err
	}
	h.describeMachine(cards, e.cfg.Rank)

	leader := h.Leaders[e.cfg.Rank]
	var others []int
	for rank := range h.Leaders {
		if h.Leaders[rank] == leader && rank != e.cfg.Rank {
			others = append(others, rank)
		}
	}
	var files []*os.File
	if leader == e.cfg.Rank {
		files, err = e.distribute(ctx, others)
	} else {
		files, err = e.collect(ctx, leader, len(others))
	}
	h.Files = make(map[int]*os.File, len(files))
	for i, file := range files {
		h.Files[others[i]] = file
	}
	return h, err
}

func (e *exchange) listen() (stop func(), err error) {
	address, remove, err := newAddress()
	if err != nil {
		return nil, err
	}
	if e.listener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: address}); err != nil {
		remove()
		return nil, err
	}
	return func() {
		_ = e.listener.Close()
		remove()
	}, nil
}

func (e *exchange) allgather(ctx context.Context, own []byte) ([][]byte, error) {
	if e.cfg.Size == 1 {
		return [][]byte{own}, nil
	}
	all, err := e.cfg.Allgather(ctx, own)
	if err != nil {
		return nil, fmt.Errorf("finding the local ranks: %w", err)
	}
	if len(all) != e.cfg.Size {
		return nil, fmt.Errorf("%w: Allgather returned %d parts in a job of %d", ErrConfig, len(all), e.cfg.Size)
	}
	return all, nil
}

// formHosts joins or leads a host, and returns every rank's leader.
func (e *exchange) formHosts(ctx context.Context, cards []card) ([]int, error) {
	leaders := make([]int, len(cards))
	if !anyMayShare(cards) {
		for rank := range leaders {
			leaders[rank] = rank
		}
		return leaders, nil
	}
	// A rank waits only for lower ones before it answers, so this cannot deadlock.
	own, err := e.findLeader(ctx, cards)
	if err != nil {
		return nil, err
	}
	if e.listener != nil {
		defer e.answerAll(ctx, own == e.cfg.Rank)()
	}
	choices, err := e.allgather(ctx, binary.AppendUvarint(nil, uint64(own)))
	if err != nil {
		return nil, err
	}
	for rank, choice := range choices {
		leader, n := binary.Uvarint(choice)
		if n <= 0 || leader > uint64(rank) {
			return nil, fmt.Errorf("%w: rank %d names no leader in %q", ErrConfig, rank, choice)
		}
		leaders[rank] = int(leader)
	}
	if leaders[e.cfg.Rank] != own {
		return nil, fmt.Errorf("%w: Allgather changed the part of rank %d", ErrConfig, e.cfg.Rank)
	}
	return leaders, nil
}

// distribute sends each member the other local ranks' files, and returns the members' files.
func (e *exchange) distribute(ctx context.Context, members []int) ([]*os.File, error) {
	spokes := make([]*spoke, len(members))
	files := []*os.File{e.cfg.File}
	for i, rank := range members {
		sp, own := e.star.spoke(rank)
		if sp == nil {
			return nil, fmt.Errorf("%w: rank %d names rank %d as its leader but has not joined it", ErrConfig, rank, e.cfg.Rank)
		}
		spokes[i], files = sp, append(files, own[0])
	}
	for i, sp := range spokes {
		if err := deliver(ctx, sp, slices.Concat(files[:i+1], files[i+2:])); err != nil {
			return nil, err
		}
	}
	return files[1:], nil
}

// deliver waits for each frame to be received, because the kernel counts all of a user's files in
// flight against one process's limit on open files.
func deliver(ctx context.Context, sp *spoke, files []*os.File) error {
	for len(files) > 0 {
		f := frame{kind: lastFiles, files: files}
		if len(files) > maxFiles {
			f = frame{kind: someFiles, files: files[:maxFiles]}
		}
		// A death is left to the spoke's watcher, which relays it before it ends the exchange.
		if err := send(sp.conn, f); err != nil && !disconnected(err) {
			return fmt.Errorf("handing memory to rank %d: %w", sp.rank, err)
		}
		if err := sp.await(ctx); err != nil {
			return err
		}
		files = files[len(f.files):]
	}
	return nil
}

// collect waits for the leader to send the other local ranks' files.
func (e *exchange) collect(ctx context.Context, leader, count int) ([]*os.File, error) {
	sp, _ := e.star.spoke(leader)
	if err := sp.await(ctx); err != nil {
		return nil, err
	}
	_, files := e.star.spoke(leader)
	if len(files) != count {
		return nil, fmt.Errorf("%w: rank %d sent %d files for %d ranks", ErrConfig, leader, len(files), count)
	}
	return files, nil
}

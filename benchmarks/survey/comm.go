package main

import (
	"cmp"
	"fmt"

	"github.com/go-pgas/pgas/comm"
)

func commGroups() (groups []group) {
	for _, n := range []int{1, 1000, 20_000, 1_000_000} {
		groups = append(groups,
			group{fmt.Sprint("Comm/Collective/", n), func(s *survey) { collectives(s, n) }},
			group{fmt.Sprint("Comm/Message/", n), func(s *survey) { messages(s, n) }})
	}
	return append(groups, group{"Comm/Group", subgroups})
}

// collectives times calls on n elements. In their bare loops a rank writes its elements once, as if
// to show them to the others, and then reads as many.
func collectives(s *survey, n int) {
	c, data, shown := s.rt.Comm(), filled(n, 0.0), filled(n, 0.0)
	integers, shownIntegers := filled[int32](n, 0), filled[int32](n, 0)
	reduce := func() { copy(shown, data); add(data, data, shown) }
	for _, op := range []comm.Op{comm.Sum, comm.Prod, comm.Max, comm.AbsMax} {
		s.together("Allreduce/float64/"+op.String(), func() error { return comm.Allreduce(c, op, data) }, reduce)
	}
	for _, op := range []comm.Op{comm.Sum, comm.Min, comm.BitOr, comm.LogicalAnd} {
		s.together("Allreduce/int32/"+op.String(), func() error { return comm.Allreduce(c, op, integers) }, func() {
			copy(shownIntegers, integers)
			add(integers, integers, shownIntegers)
		})
	}
	s.together("Broadcast", func() error { return comm.Broadcast(c, data, 0) }, func() { copy(shown, data) })
	gather := func() {
		all := make([]float64, n*c.Size())
		for rank := range c.Size() {
			copy(all[rank*n:], data)
		}
		copy(shown, all)
	}
	all := filled(n*c.Size(), 0.0)
	s.together("AllgatherInto", func() error { return comm.AllgatherInto(c, all, data) }, func() {
		for rank := range c.Size() {
			copy(all[rank*n:], data)
		}
		copy(shown, data)
	})
	s.together("Allgather", func() error { return failure(comm.Allgather(c, data)) }, gather)
	s.collective("AllgatherRagged", func() error { return failure(comm.AllgatherRagged(c, data)) }, gather)
}

// messages times traffic within pairs of ranks. A message's bare loop is a copy and a barrier.
func messages(s *survey, n int) {
	c, out, in := s.rt.Comm(), filled(n, 1.0), filled(n, 1.0)
	partner := min(c.Rank()^1, c.Size()-1)
	s.collective("PingPong", func() error {
		if c.Rank() <= partner {
			return cmp.Or(comm.Send(c, out, partner, 0), failure(comm.Recv(c, in, partner, 0)))
		}
		return cmp.Or(failure(comm.Recv(c, in, partner, 0)), comm.Send(c, out, partner, 0))
	}, func() { copy(in, out); copy(in, out) })
	s.together("Exchange", func() error {
		return comm.WaitAll(comm.StartRecv(c, in, partner, 0), comm.StartSend(c, out, partner, 0))
	}, func() { copy(in, out); copy(in, out) })
}

func subgroups(s *survey) {
	c := s.rt.Comm()
	freed := func(made *comm.Comm, err error) error {
		if err != nil {
			return err
		}
		return made.Free()
	}
	s.together("Barrier", c.Barrier, nil)
	s.together("DuplicateFree", func() error { return freed(c.Duplicate()) }, nil)
	s.together("SplitFree", func() error { return freed(c.Split(c.Rank()%2, 0)) }, nil)
}

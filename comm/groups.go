package comm

import (
	"cmp"
	"errors"
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
)

// Split divides c into one group for each colour, in which ranks are ordered by key and then by
// their order in c (MPI_Comm_split). A rank with a negative colour joins none and gets nil. It is
// collective.
func (c *Comm) Split(colour, key int) (*Comm, error) {
	call := Call{Name: "comm.Split"}
	all := make([]int, 2*c.Size())
	if err := c.group().Allgather(call, kernel.Mixed, kernel.Bytes([]int{colour, key}), kernel.Bytes(all)); err != nil {
		return nil, err
	}
	var ranks []int
	for rank := range c.Size() {
		if colour >= 0 && all[2*rank] == colour {
			ranks = append(ranks, rank)
		}
	}
	slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(all[2*a+1], all[2*b+1]) })
	return c.subgroup(call, ranks)
}

// Group makes a group of the listed ranks, in that order (MPI_Comm_create, ARMCI_Group_create).
// Ranks that are not listed get nil. It is collective over c, with the same list on all ranks.
func (c *Comm) Group(ranks []int) (*Comm, error) {
	call := Call{Name: "comm.Group", Detail: fault.Ints(ranks), Err: c.group().CheckList(ranks)}
	if err := c.Agree(call); err != nil {
		return nil, err
	}
	return c.subgroup(call, ranks)
}

// GroupAmong is [Comm.Group] called by the listed ranks alone (MPI_Comm_create_group).
func (c *Comm) GroupAmong(ranks []int) (*Comm, error) {
	call := Call{Name: "comm.GroupAmong"}
	err := c.group().CheckList(ranks)
	if err == nil && !slices.Contains(ranks, c.Rank()) {
		err = fault.Argument.Errorf("the caller, rank %d, is not among %s", c.Rank(), fault.Ints(ranks))
	}
	if err != nil {
		return nil, fault.In(call.Name, err)
	}
	sub, err := c.group().Subgroup(call, ranks)
	return (*Comm)(sub), err
}

// Duplicate makes a group of the same ranks, whose collectives and messages are apart from c's
// (MPI_Comm_dup). It is collective.
func (c *Comm) Duplicate() (*Comm, error) { return c.Split(0, 0) }

// subgroup makes the group that the caller is in, if any, or else no group on any rank of c.
func (c *Comm) subgroup(call Call, ranks []int) (*Comm, error) {
	var sub *Comm
	if slices.Contains(ranks, c.Rank()) {
		group, err := c.group().Subgroup(call, ranks)
		sub, call.Err = (*Comm)(group), err
	}
	err := c.Agree(call)
	if err == nil {
		return sub, nil
	}
	if sub != nil && !errors.Is(err, ErrJobFailed) {
		err = errors.Join(err, sub.Free())
	}
	return nil, err
}

// Free releases a group, after its windows and arrays (MPI_Comm_free). It is collective. The end
// of the job releases the groups that are left.
func (c *Comm) Free() error { return c.group().Free(Call{Name: "comm.Free"}) }

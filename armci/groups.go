package armci

import (
	"slices"
	"sync"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
)

// Split divides the ranks as [comm.Comm.Split] does, and returns a runtime with the same settings
// on the caller's part, or nil for a negative colour (ARMCIX_Group_split). It is collective.
func (rt *Runtime) Split(colour, key int) (*Runtime, error) {
	return rt.derive("armci.Split", func() (*comm.Comm, error) { return rt.comm.Split(colour, key) })
}

// Group returns a runtime with the same settings on the listed ranks, numbered in that order, or
// nil if the caller is not listed (ARMCI_Group_create, ARMCI_Group_create_child). It is collective,
// unless ARMCI_NONCOLLECTIVE_GROUPS is set: then only the listed ranks need call it.
func (rt *Runtime) Group(ranks []int) (*Runtime, error) {
	return rt.derive("armci.Group", func() (*comm.Comm, error) {
		switch {
		case !rt.settings.NoncollectiveGroups:
			return rt.comm.Group(ranks)
		case slices.Contains(ranks, rt.Rank()):
			return rt.comm.GroupAmong(ranks)
		}
		return nil, nil
	})
}

// GroupAmong is [Runtime.Group] called by the listed ranks alone, whatever the settings.
func (rt *Runtime) GroupAmong(ranks []int) (*Runtime, error) {
	return rt.derive("armci.GroupAmong", func() (*comm.Comm, error) { return rt.comm.GroupAmong(ranks) })
}

// derive starts a child runtime on the group that makeGroup returns, if the caller is in one.
func (rt *Runtime) derive(call string, makeGroup func() (*comm.Comm, error)) (*Runtime, error) {
	if err := rt.checkOpen(); err != nil {
		return nil, fault.In(call, err)
	}
	c, err := makeGroup()
	if err != nil || c == nil {
		return nil, fault.In(call, err)
	}
	child := newRuntime(c, rt.family, rt)
	rt.children.add(child)
	return child, nil
}

// children are the open runtimes on a group's sub-groups. Each may be closed by its own goroutine.
type children struct {
	mu   sync.Mutex
	open []*Runtime // oldest first
}

func (c *children) add(child *Runtime) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = append(c.open, child)
}

func (c *children) remove(child *Runtime) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = slices.DeleteFunc(c.open, func(other *Runtime) bool { return other == child })
}

// close closes them all. The order in which they were made cannot deadlock, however they overlap.
func (c *children) close() error {
	c.mu.Lock()
	open := slices.Clone(c.open)
	c.mu.Unlock()
	for _, child := range open {
		if err := child.Close(); err != nil {
			return err
		}
	}
	return nil
}

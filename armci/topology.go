package armci

// Topology says which ranks of a group share memory (the armci_domain_ calls). Hosts are numbered
// from 0 in the order of their first ranks.
type Topology struct {
	Host   int     // the caller's
	HostOf []int   // by rank
	Ranks  [][]int // by host, in ascending order
}

// Topology returns the layout of the runtime's group. It is not collective.
func (rt *Runtime) Topology() Topology {
	hostOf, hosts := rt.comm.Hosts()
	t := Topology{Host: hostOf[rt.Rank()], HostOf: hostOf, Ranks: make([][]int, hosts)}
	for rank, host := range hostOf {
		t.Ranks[host] = append(t.Ranks[host], rank)
	}
	return t
}

// HostGroup returns a runtime on the ranks of the caller's host (SCOPE_NODE). It is collective.
func (rt *Runtime) HostGroup() (*Runtime, error) { return rt.Split(rt.Topology().Host, 0) }

// LeaderGroup returns a runtime on the first rank of each host, and nil on the others
// (SCOPE_MASTERS). It is collective.
func (rt *Runtime) LeaderGroup() (*Runtime, error) {
	if t := rt.Topology(); t.Ranks[t.Host][0] != rt.Rank() {
		return rt.Split(-1, 0)
	}
	return rt.Split(0, 0)
}

// Tree returns the caller's neighbours in a binary tree whose root is rank 0, with -1 for those
// that it lacks (armci_msg_bintree).
func (rt *Runtime) Tree() (parent, left, right int) {
	present := func(rank int) int {
		if rank < rt.Size() {
			return rank
		}
		return -1
	}
	me := rt.Rank()
	return (me+1)/2 - 1, present(2*me + 1), present(2*me + 2)
}

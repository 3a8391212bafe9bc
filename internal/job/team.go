package job

// Team is the members of a group that share one piece of work.
type Team struct {
	Size, Seat int   // how many they are, and the caller's place among them
	members    []int // nil if they are the whole group
}

// Team returns all of the group, or only its members on the caller's host.
func (g *Group) Team(hostOnly bool) (t Team) {
	if !hostOnly {
		return Team{Size: len(g.members), Seat: g.me}
	}
	hostOf, _ := g.Hosts()
	for member, host := range hostOf {
		if member == g.me {
			t.Seat = t.Size
		}
		if host == hostOf[g.me] {
			t.members, t.Size = append(t.members, member), t.Size+1
		}
	}
	return t
}

// Member returns the member of the group that has a seat.
func (t Team) Member(seat int) int {
	if t.members == nil {
		return seat
	}
	return t.members[seat]
}

// Share returns the caller's part of n things.
func (t Team) Share(n int) (lo, hi int) {
	return PartStart(n, t.Seat, t.Size), PartStart(n, t.Seat+1, t.Size)
}

// PartStart returns where a part begins when n things are cut into nearly equal parts, the longer
// ones last. The part after the last begins at n.
func PartStart(n, part, parts int) int { return n/parts*part + max(part-parts+n%parts, 0) }

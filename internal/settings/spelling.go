package settings

import (
	"math"
	"strings"
)

// mistyped reports whether a name that is not in t was probably meant to be: it
// has t's prefix in some letter case, or is one slip away from a real name.
func (t table) mistyped(name string) bool {
	if t.foreign(name) {
		return false
	}
	name = strings.ToUpper(strings.TrimSpace(name))
	if strings.HasPrefix(name, t.prefix) {
		return true
	}
	// Here the slip can only be in the prefix, so the rest must match.
	for _, s := range t.settings {
		if strings.HasSuffix(name, s.name[len(t.prefix):]) && editDistance(name, s.name) <= 1 {
			return true
		}
	}
	return false
}

// nearest returns the real name that is fewest edits from name.
func (t table) nearest(name string) string {
	name = strings.ToUpper(strings.TrimSpace(name))
	nearest, least := "", math.MaxInt
	for _, s := range t.settings {
		if d := editDistance(name, s.name); d < least {
			nearest, least = s.name, d
		}
	}
	return nearest
}

// editDistance counts the insertions, deletions, replacements and swaps of
// adjacent bytes that turn a into b.
func editDistance(a, b string) int {
	beforeLast, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		beforeLast, last, row = last, row, beforeLast
		row[0] = i + 1
		for j := range len(b) {
			replace := last[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], beforeLast[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

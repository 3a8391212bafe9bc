package job

import (
	"fmt"
	"slices"
	"strings"
)

// Describe says what the rank's sleeping goroutines wait for.
func (r *Rank) Describe() string {
	if err := r.Waiter.Err(); err != nil {
		return fmt.Sprintf("rank %d has stopped: %v", r.id, err)
	}
	var waits []string
	for _, why := range r.Waiter.Asleep() {
		waits = append(waits, "in "+why.String())
	}
	if len(waits) == 0 {
		return fmt.Sprintf("rank %d is running, or waits outside the library", r.id)
	}
	slices.Sort(waits)
	return fmt.Sprintf("rank %d is %s", r.id, strings.Join(slices.Compact(waits), "; and "))
}

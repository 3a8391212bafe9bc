package torture

import (
	"fmt"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
)

// shareTasks is the episode that checks that a counter gives each task to one goroutine, before and
// after a reset.
func (t *team) shareTasks() error {
	counter, err := ga.NewCounter(t.Runtime)
	if err != nil {
		return err
	}
	draw := func() error { return t.drawTasks(counter, t.common.IntN(300)) }
	return inTurn(draw, counter.Reset, draw, counter.Destroy)
}

func (t *team) drawTasks(counter *ga.Counter, tasks int) error {
	const goroutines = 3
	drawn := make([]int, goroutines*tasks)
	draw := func(i int) error {
		if i == 0 {
			for task := range counter.RangeAhead(tasks) {
				drawn[task*goroutines]++
			}
			return counter.Err()
		}
		for task := range counter.Range(tasks) {
			drawn[task*goroutines+i]++
		}
		return counter.Err()
	}
	if err := together(t.Comm(), goroutines, draw); err != nil {
		return err
	}
	if err := comm.Allreduce(t.Comm(), comm.Sum, drawn); err != nil {
		return err
	}
	for task := range tasks {
		if times := sum(drawn[task*goroutines:][:goroutines]); times != 1 {
			return fmt.Errorf("%w: task %d was drawn %d times", ErrWrong, task, times)
		}
	}
	return nil
}

// elect is the episode that splits the team, and has each part select the rank with the least key.
func (t *team) elect() error {
	keys, parts := t.common.Perm(t.Size()), 1+t.common.IntN(3)
	part, err := t.Split(t.Rank()%parts, -t.Rank())
	if err != nil {
		return err
	}
	want := t.Rank()
	for rank := t.Rank() % parts; rank < t.Size(); rank += parts {
		if keys[rank] < keys[want] {
			want = rank
		}
	}
	record := []int{t.Rank()}
	if _, _, err := armci.Select(part, comm.Min, keys[t.Rank()], record, true); err != nil {
		return err
	}
	if record[0] != want {
		return fmt.Errorf("%w: rank %d was elected and not rank %d", ErrWrong, record[0], want)
	}
	return part.Close()
}

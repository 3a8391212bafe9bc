package profile

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"
)

// matrixSide is the most rows and columns of the traffic table. In larger jobs each stands for a
// run of ranks.
const matrixSide = 16

// stats sums the ranks' totals.
type stats struct {
	size, run int // ranks in the job, and in a row of traffic
	elapsed   time.Duration
	rows      map[string]*row
	traffic   [matrixSide][matrixSide]int // bytes, by source and destination
}

type row struct {
	total
	longest time.Duration // of any one rank
	slowest int           // that rank
}

func newStats(size int) *stats {
	return &stats{size: size, run: (size + matrixSide - 1) / matrixSide, rows: map[string]*row{}}
}

func (s *stats) add(rank int, rec *record) {
	s.elapsed = max(s.elapsed, rec.Elapsed)
	for name, t := range rec.Totals {
		r := s.rows[name]
		if r == nil {
			r = &row{slowest: rank}
			s.rows[name] = r
		}
		r.Calls, r.Bytes, r.Time = r.Calls+t.Calls, r.Bytes+t.Bytes, r.Time+t.Time
		if t.Time > r.longest {
			r.longest, r.slowest = t.Time, rank
		}
	}
	for peer, bytes := range rec.To {
		s.traffic[rank/s.run][peer/s.run] += bytes
	}
	for peer, bytes := range rec.From {
		s.traffic[peer/s.run][rank/s.run] += bytes
	}
}

func (s *stats) print(w io.Writer) {
	fmt.Fprintf(w, "pgas: statistics of a job of size %d that ran for %.3f s\n", s.size, s.elapsed.Seconds())
	s.printOperations(w)
	fmt.Fprintln(w, "\nBytes moved from the rank of each row to the rank of each column:")
	s.printTraffic(w)
}

func (s *stats) printOperations(w io.Writer) {
	names := slices.SortedFunc(maps.Keys(s.rows), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.rows[b].Time, s.rows[a].Time), cmp.Compare(a, b))
	})
	width := len("operation")
	for _, name := range names {
		width = max(width, len(name))
	}
	table := newTable(w)
	fmt.Fprintf(table, "%-*s\tcalls\tbytes\tseconds\tµs/call\tmost on a rank\tthat rank\t\n", width, "operation")
	for _, name := range names {
		r := s.rows[name]
		fmt.Fprintf(table, "%-*s\t%d\t%d\t%.6f\t%.2f\t%.6f\t%d\t\n", width, name, r.Calls, r.Bytes,
			r.Time.Seconds(), 1e6*r.Time.Seconds()/float64(r.Calls), r.longest.Seconds(), r.slowest)
	}
	_ = table.Flush() // w is a buffer
}

func (s *stats) printTraffic(w io.Writer) {
	var labels []string
	for first := 0; first < s.size; first += s.run {
		label := fmt.Sprint(first)
		if last := min(first+s.run, s.size) - 1; last > first {
			label += fmt.Sprint("-", last)
		}
		labels = append(labels, label)
	}
	table := newTable(w)
	fmt.Fprint(table, "\t")
	for _, label := range labels {
		fmt.Fprint(table, label, "\t")
	}
	for from, label := range labels {
		fmt.Fprint(table, "\n", label, "\t")
		for to := range labels {
			fmt.Fprintf(table, "%d\t", s.traffic[from][to])
		}
	}
	fmt.Fprintln(table)
	_ = table.Flush() // w is a buffer
}

func newTable(w io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
}

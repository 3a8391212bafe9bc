package main

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheFastestPeerCountsInEachCase(t *testing.T) {
	ours, first, second := &side{}, &side{name: "first"}, &side{name: "second"}
	ours.record("BenchmarkPut\t8\t10.0 ns/op\nnoise\nBenchmarkGet<\t8\t4000.0 ns/op\nBenchmarkAlone\t1\t1.0 ns/op\n")
	ours.record("BenchmarkPut\t8\t900.0 ns/op\nBenchmarkPut\t8\t20.0 ns/op\n")
	first.record("BenchmarkPut\t8\t160.0 ns/op\nBenchmarkGet<\t8\t9000.0 ns/op\n")
	second.record("BenchmarkGet<\t8\t2000.0 ns/op\n")

	rows := tabulate(ours, []*side{first, second})
	require.Equal(t, `| Case | pgas | Fastest peer | Speed-up | That peer |
|---|--:|--:|--:|---|
| Put | 20.0 ns | 160 ns | 8.00 | first |
| Get< | 4.00 µs | 2.00 µs | 0.50 | second |
| Geometric mean | | | 2.00 | |
`, table(rows))

	var chart struct {
		Texts []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(svg(rows, "a & b")), &chart))
	require.Subset(t, chart.Texts, []string{"a & b", "Get<", "0.50", "8×"})
}

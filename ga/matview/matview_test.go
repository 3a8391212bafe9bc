package matview_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/matview"
	"github.com/go-pgas/pgas/strided"
)

func ExampleDense() {
	err := comm.Run(2, func(c *comm.Comm) error {
		rt, err := armci.New(c)
		if err != nil {
			return err
		}
		a, err := ga.New[float64](rt, []int{2, 4}, ga.Ghosts(1, 1))
		if err != nil {
			return err
		}
		for box, data := range a.Local() {
			m, err := matview.Dense(data)
			if err != nil {
				return err
			}
			m.Apply(func(i, j int, _ float64) float64 { return float64(10*(box.Lo[0]+i) + box.Lo[1] + j) }, m)
		}
		if err := rt.Barrier(); err != nil || c.Rank() != 0 {
			return err
		}
		all := mat.NewDense(2, 4, nil)
		err = a.GetBlock(a.Bounds(), matview.Block(all))
		fmt.Println(all.RawRowView(0), all.RawRowView(1))
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [0 1 2 3] [10 11 12 13]
}

func TestViewsShareTheirData(t *testing.T) {
	reals, complexes := make([]float64, 5), make([]complex128, 6)
	v, err := matview.VecDense(strided.Block[float64]{Data: reals, Shape: []int{3}, Strides: []int{2}})
	require.NoError(t, err)
	v.SetVec(1, 7)
	require.Equal(t, []float64{0, 0, 7, 0, 0}, reals)

	m, err := matview.CDense(strided.Block[complex128]{Data: complexes, Shape: []int{2, 3}})
	require.NoError(t, err)
	m.Set(1, 0, 2i)
	require.Equal(t, []complex128{3: 2i, 5: 0}, complexes)
}

func TestWhatGonumCannotDescribeIsRefused(t *testing.T) {
	data := make([]float64, 6)
	for _, block := range []strided.Block[float64]{
		{Data: data, Shape: []int{6}},
		{Data: data, Shape: []int{0, 2}},
		{Data: data, Shape: []int{2, 3}, Strides: []int{1, 2}},
		strided.Matrix(data, 2, 3, 2),
	} {
		_, err := matview.Dense(block)
		require.ErrorIs(t, err, comm.ErrArgument)
	}
	_, err := matview.Dense(strided.Matrix(data, 2, 3, 4))
	require.ErrorIs(t, err, comm.ErrRange)
}

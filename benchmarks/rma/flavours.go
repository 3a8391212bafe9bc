package main

import (
	"strconv"

	"github.com/go-pgas/pgas/benchmarks/internal/timing"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/win"
)

// flavour is a way to make a window.
type flavour struct {
	name     string
	buffered bool // its memory is from win.Alloc
	create   func(data []int64) (*win.Window[int64], error)
}

func flavours(c *comm.Comm) []flavour {
	created := func(data []int64) (*win.Window[int64], error) { return win.Create(c, data) }
	dynamic := func([]int64) (*win.Window[int64], error) { return win.CreateDynamic[int64](c) }
	all := []flavour{
		{"Allocated", false, func([]int64) (*win.Window[int64], error) { return win.Allocate[int64](c, length) }},
		{"Created", false, created}, {"CreatedBuffer", true, created},
		{"Dynamic", false, dynamic}, {"DynamicBuffer", true, dynamic},
	}
	if _, hosts := c.Hosts(); hosts == 1 {
		all = append(all, flavour{"Shared", false, func([]int64) (*win.Window[int64], error) { return win.AllocateShared[int64](c, length) }})
	}
	return all
}

// open makes a window, in which all ranks are locked.
func (f flavour) open(c *comm.Comm) (s site, err error) {
	if s.own = make([]int64, length); f.buffered {
		buffer, err := win.Alloc[int64](c, length)
		if err != nil {
			return s, err
		}
		s.own = buffer.Data()
	}
	if s.Window, err = f.create(s.own); err != nil {
		return s, err
	}
	if s.Info().Flavour != win.Dynamic {
		s.own = s.Local()
		return s, s.LockAll()
	}
	address := []int{0}
	address[0], err = s.Attach(s.own)
	err = first(err, comm.Broadcast(c, address, 1))
	s.offset = address[0]
	return s, first(err, s.LockAll())
}

// cases returns rank 0's operations on rank 1, each with a flush, and the making of a window.
func (f flavour) cases(c *comm.Comm) ([]timing.Case, error) {
	s, err := f.open(c)
	if err != nil {
		return nil, err
	}
	var cases []timing.Case
	w, offset := s.Window, s.offset
	for _, n := range []int{1, length} {
		size, data, result := "/"+strconv.Itoa(8*n), ones(n), ones(n)
		cases = append(cases,
			s.timed(f.name+"/Put"+size, n, stored, func(times int) (err error) {
				for ; times > 0 && err == nil; times-- {
					err = first(w.Put(data, 1, offset), w.Flush(1))
				}
				return err
			}),
			s.timed(f.name+"/Get"+size, n, untouched, func(times int) (err error) {
				for ; times > 0 && err == nil; times-- {
					err = first(w.Get(result, 1, offset), w.Flush(1))
				}
				return first(err, expect(result[n-1], 0))
			}),
			s.timed(f.name+"/Acc"+size, n, added, func(times int) (err error) {
				for ; times > 0 && err == nil; times-- {
					err = first(w.Accumulate(win.Sum, data, 1, offset), w.Flush(1))
				}
				return err
			}))
	}
	var old, swaps int64
	return append(cases,
		s.timed(f.name+"/FetchAdd", 1, added, func(times int) (err error) {
			for ; times > 0 && err == nil; times-- {
				_, err = w.FetchAndOp(win.Sum, 1, 1, offset)
				err = first(err, w.Flush(1))
			}
			return err
		}),
		s.timed(f.name+"/CompareSwap", 1, added, func(times int) (err error) {
			for ; times > 0 && err == nil; times, swaps = times-1, swaps+1 {
				old, err = w.CompareAndSwap(swaps, swaps+1, 1, offset)
				err = first(err, w.Flush(1))
			}
			return first(err, expect(old, swaps-1))
		}),
		timing.Case{Name: f.name + "/MakeFree", Together: true, Loop: func(times int) error {
			for range times {
				made, err := f.create(s.own)
				if err != nil {
					return err
				}
				if err := made.Free(); err != nil {
					return err
				}
			}
			return nil
		}}), nil
}

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/npy"
)

func fileGroups() []group {
	return []group{
		{"File/Rows", files()},
		{"File/Columns", files(ga.Chunk(edge, 1))},
		{"File/Cyclic16", files(ga.BlockCyclic(16, 16))},
	}
}

// files works in a temporary folder of rank 0, which all ranks must see. In the bare loops each
// writes its share to a new file of its own and syncs it, or reads it.
func files(options ...ga.Option) func(*survey) {
	return func(s *survey) {
		var folder string
		var err error
		if s.rt.Rank() == 0 {
			folder, err = os.MkdirTemp("", "survey")
			defer func() { s.Keep(os.RemoveAll(folder)) }()
		}
		s.Keep(s.rt.Agree(comm.Call{Name: "making a folder", Err: err}))
		names, err := comm.AllgatherRagged(s.rt.Comm(), []byte(folder))
		if !s.Keep(err) {
			return
		}
		in := func(name any) string { return filepath.Join(string(names[0]), fmt.Sprint(name)) }
		a, bytes := array[float64](s, square(), options...), make([]byte, 8*s.share(edge*edge))
		path, own, checkpoint := in("a.npy"), in(s.rt.Rank()), in("checkpoint")
		write := func() {
			_ = os.Remove(own) // if it is there
			s.Keep(withFile(os.Create, own, func(f *os.File) error { return cmp.Or(failure(f.Write(bytes)), f.Sync()) }))
		}
		read := func() {
			s.Keep(withFile(os.Open, own, func(f *os.File) error { return failure(io.ReadFull(f, bytes)) }))
		}
		write()
		s.Keep(cmp.Or(npy.Save(path, a), npy.Checkpoint(s.rt, checkpoint, npy.Array("a", a))))
		s.collective("Save", func() error { return npy.Save(path, a) }, write)
		s.collective("Load", func() error { return npy.Load(path, a) }, read)
		s.collective("Checkpoint", func() error { return npy.Checkpoint(s.rt, checkpoint, npy.Array("a", a)) }, write)
		s.collective("Restore", func() error { return failure(npy.Restore(s.rt, checkpoint, npy.Array("a", a))) }, read)
	}
}

func withFile(open func(string) (*os.File, error), path string, use func(*os.File) error) error {
	f, err := open(path)
	if err != nil {
		return err
	}
	return cmp.Or(use(f), f.Close())
}

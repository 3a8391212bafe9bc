package npy

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
)

// Load fills an array or a patch from a file of the same type and shape (NDRA_Read). It reads all
// three versions of the format, in C or Fortran order and in either byte order. A file that is
// refused leaves the array as it was.
func Load[T ga.Number](path string, a *ga.Array[T]) error {
	return moveArray("npy.Load", false, path, nil, a)
}

// LoadSection fills an array or a patch from the part of a file that starts at the index corner
// (NDRA_Read_section).
func LoadSection[T ga.Number](path string, corner []int, a *ga.Array[T]) error {
	return moveArray("npy.LoadSection", false, path, append([]int{}, corner...), a)
}

// LoadNew makes an array with a file's shape and the options, and loads it.
func LoadNew[T ga.Number](rt *armci.Runtime, path string, options ...ga.Option) (*ga.Array[T], error) {
	k, err := begin(rt, "npy.LoadNew", path, "", nil)
	if err != nil {
		return nil, err
	}
	f, err := k.open(k.path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // it was only read
	if err := k.agree(fits(zeros{headerFor[T](f.Shape)}, f, nil)); err != nil {
		return nil, err
	}
	a, err := ga.New[T](rt, f.shape(), options...)
	if err != nil {
		return nil, fmt.Errorf("%s of %q: %w", k.call.Name, path, err)
	}
	if err := k.agree(distributed[T]{a}.move(rt, false, f, nil)); err != nil {
		return nil, errors.Join(err, a.Destroy())
	}
	return a, nil
}

// beginOn begins a call on an array's group.
func beginOn[T ga.Number](a *ga.Array[T], name, path string, corner []int) (*collective, error) {
	if a == nil {
		return nil, fault.In(name, a.Err())
	}
	detail := ", " + a.String()
	if corner != nil {
		detail += fmt.Sprint(" at ", corner)
	}
	return begin(a.Runtime(), name, path, detail, a.Err())
}

// moveArray reads or writes an existing file.
func moveArray[T ga.Number](name string, writing bool, path string, corner []int, a *ga.Array[T]) error {
	k, err := beginOn(a, name, path, corner)
	if err != nil {
		return err
	}
	flag, finish := os.O_RDONLY, (*os.File).Close
	if writing {
		flag, finish = os.O_RDWR, syncAndClose
	}
	f, err := k.open(k.path, flag)
	if err != nil {
		return err
	}
	c := distributed[T]{a}
	if err = fits(c, f, corner); err == nil {
		err = c.move(k.rt, writing, f, corner)
	}
	return k.agree(cmp.Or(err, finish(f.File)))
}

package npy

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
)

// Save writes an array or a patch to a file (NDRA_Write). It is atomic: the data goes to a new file
// in the same directory, which takes the old one's name and permissions only when it is whole and on
// disk. A symbolic link is followed. Ghosts are not saved.
func Save[T ga.Number](path string, a *ga.Array[T]) error {
	k, err := beginOn(a, "npy.Save", path, nil)
	if err != nil {
		return err
	}
	return k.replace(distributed[T]{a})
}

// Create makes a file of zeros for [SaveSection] to fill, atomically as [Save] does (NDRA_Create).
// It may be larger than memory. On most file systems it takes no space until it is written.
func Create[T ga.Number](rt *armci.Runtime, path string, shape []int) error {
	h := headerFor[T](shape)
	_, err := h.dataBytes()
	if err != nil {
		err = fault.Argument.Errorf("%w", err)
	} else if len(shape) < 1 || len(shape) > ga.MaxDims {
		err = fault.Argument.Errorf("%d dimensions: an array has 1 to %d", len(shape), ga.MaxDims)
	}
	k, err := begin(rt, "npy.Create", path, fmt.Sprintf(", %s %v", h.Type, shape), err)
	if err != nil {
		return err
	}
	return k.replace(zeros{h})
}

// SaveSection writes an array or a patch into an existing file, with its first element at the index
// corner (NDRA_Write_section). The section is on disk when it returns. It is not atomic: after a
// crash or a failed write the section may be partly old and partly new, though the header and all
// other elements are never written. Other groups may read or write other sections meanwhile.
func SaveSection[T ga.Number](path string, corner []int, a *ga.Array[T]) error {
	return moveArray("npy.SaveSection", true, path, append([]int{}, corner...), a)
}

// replace writes a new file and renames it to the call's path.
func (k *collective) replace(c contents) error {
	var target string
	var old fs.FileInfo
	draft, err := k.tell(func() (_ string, err error) {
		if target, err = followLinks(k.path); err == nil {
			old, err = replaceable(target)
		}
		dir, _ := filepath.Split(target)
		return dir + ".npy-" + rand.Text() + ".partial", err
	})
	if err != nil {
		return err
	}
	err = k.writeNew(draft, c, func(f *os.File) error {
		if old == nil {
			return nil
		}
		return f.Chmod(old.Mode().Perm())
	})
	if err == nil {
		return k.onRoot(func() error { return commit(draft, target) })
	}
	if k.rt.Rank() == 0 {
		_ = os.Remove(draft) // it may never have been made
	}
	_ = k.agree(nil) // so that no rank returns while the draft is there
	return fmt.Errorf("%w (%q is unchanged)", err, k.path)
}

// followLinks returns where a path leads, even if nothing is there yet.
func followLinks(path string) (string, error) {
	const mostLinks = 40 // as in Linux
	for range mostLinks {
		next, err := os.Readlink(path)
		if err != nil {
			return path, nil // not a link
		}
		if dir, _ := filepath.Split(path); !filepath.IsAbs(next) {
			next = dir + next
		}
		path = next
	}
	return "", unusable(path, "too many levels of symbolic links")
}

// replaceable describes the file at a path, if there is one. A rename would replace anything, so it
// refuses what the caller could not overwrite.
func replaceable(path string) (fs.FileInfo, error) {
	f, info, err := openRegular(path, os.O_WRONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return info, f.Close()
}

// commit renames a draft durably, or else removes it.
func commit(draft, target string) error {
	if err := os.Rename(draft, target); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	dir, _ := filepath.Split(target)
	return syncDirectory(dir)
}

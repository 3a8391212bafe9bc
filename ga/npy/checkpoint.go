package npy

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
)

// A checkpoint's directory has a generation, which is a directory of .npy files, and a symbolic
// link to it. Replacing the link is the one step that commits.
const (
	latest           = "latest"
	generationPrefix = ".npy-generation-"
)

// Item is a named part of a checkpoint. Its name, followed by ".npy", names its file.
type Item struct {
	name     string
	contents contents
	rt       *armci.Runtime // of an array
	label    string
	err      error
}

// Array is the item for an array or a patch.
func Array[T ga.Number](name string, a *ga.Array[T]) Item {
	if a == nil {
		return Item{name: name, err: a.Err()}
	}
	return Item{name: name, contents: distributed[T]{a}, rt: a.Runtime(), label: a.String(), err: a.Err()}
}

// Scalar is any type that [Value] and [Values] take. An int is stored as an int64.
type Scalar interface{ ga.Number | int }

// Value is the item for a variable that every rank has, such as a step number. A checkpoint keeps
// rank 0's value at that moment, and restoring sets the variable on all ranks.
func Value[T Scalar](name string, variable *T) Item {
	if variable == nil {
		return Item{name: name, err: fault.Argument.Errorf("the pointer is nil")}
	}
	return replicatedItem(name, headerFor[T](nil), kernel.BytesOf(variable))
}

// Values is [Value] for a slice, whose length on restoring must be the one saved.
func Values[T Scalar](name string, values []T) Item {
	return replicatedItem(name, headerFor[T]([]int{len(values)}), kernel.Bytes(values))
}

func replicatedItem(name string, h Header, bytes []byte) Item {
	return Item{name: name, contents: replicated{h, bytes}, label: fmt.Sprint(h.Type, h.Shape)}
}

// Checkpoint saves items in a directory, which it makes if need be, in place of the checkpoint that
// is there. After a crash or a full disk the directory has all of the old items or all of the new.
// Each is the file dir/latest/NAME.npy. Only one group at a time may use a directory.
func Checkpoint(rt *armci.Runtime, dir string, items ...Item) error {
	k, err := beginWith(rt, "npy.Checkpoint", dir, items)
	if err != nil {
		return err
	}
	generation, err := k.tell(func() (string, error) { return newGeneration(k.path) })
	if err != nil {
		return err
	}
	draft := k.path + "/" + generation
	for i := 0; i < len(items) && err == nil; i++ {
		err = k.writeNew(items[i].in(draft), items[i].contents, nil)
	}
	if err == nil {
		err = k.onRoot(func() error {
			link := draft + "/" + latest
			if err := cmp.Or(os.Symlink(generation, link), syncDirectory(draft), syncDirectory(k.path)); err != nil {
				return err
			}
			return commit(link, k.path+"/"+latest)
		})
	}
	if rt.Rank() == 0 {
		removeStale(k.path)
	}
	return cmp.Or(err, k.agree(nil))
}

// Restore loads items from the checkpoint in a directory, which may have others too. It reports
// false, and no error, if there is no checkpoint. It checks all the items' files before it changes
// any item.
func Restore(rt *armci.Runtime, dir string, items ...Item) (found bool, err error) {
	k, err := beginWith(rt, "npy.Restore", dir, items)
	if err != nil {
		return false, err
	}
	generation, err := k.tell(func() (string, error) {
		link := k.path + "/" + latest
		if _, err := os.Lstat(link); errors.Is(err, fs.ErrNotExist) {
			return "", nil
		}
		_, err := os.Stat(link) // a link that leads nowhere is a damaged checkpoint
		return link, err
	})
	if err != nil || generation == "" {
		return false, err
	}
	// The files are opened twice, so that no limit on descriptors bounds the number of items.
	for _, reading := range []bool{false, true} {
		for _, item := range items {
			f, err := k.open(item.in(generation), os.O_RDONLY)
			if errors.Is(err, fs.ErrNotExist) {
				return false, fault.In(k.call.Name, unusable(dir, "its checkpoint has no item %q: %w", item.name, fs.ErrNotExist))
			} else if err != nil {
				return false, err
			}
			if err = fits(item.contents, f, nil); err == nil && reading {
				err = item.contents.move(rt, false, f, nil)
			}
			if err = k.agree(cmp.Or(err, f.Close())); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

func (item *Item) in(dir string) string { return dir + "/" + item.name + ".npy" }

func beginWith(rt *armci.Runtime, name, dir string, items []Item) (*collective, error) {
	var detail strings.Builder
	var objection error
	seen := map[string]bool{}
	for _, item := range items {
		fmt.Fprintf(&detail, ", %q: %s", item.name, item.label)
		err, folded := item.err, strings.ToLower(item.name) // some file systems ignore case
		switch {
		case item.name == "" || strings.ContainsAny(item.name, "/\x00"):
			err = fault.Argument.Errorf("its name cannot be that of a file")
		case seen[folded]:
			err = fault.Argument.Errorf("another has that name, letter case apart")
		case rt != nil && item.rt != nil && item.rt.Comm() != rt.Comm():
			err = fault.Argument.Errorf("%s is on another group", item.label)
		}
		seen[folded], objection = true, cmp.Or(objection, fault.In(fmt.Sprintf("item %q", item.name), err))
	}
	return begin(rt, name, dir, detail.String(), objection)
}

// newGeneration makes an empty generation and returns its name.
func newGeneration(dir string) (string, error) {
	if err := makeDirectory(dir); err != nil {
		return "", err
	}
	link := dir + "/" + latest
	if info, err := os.Lstat(link); err == nil && info.Mode().Type() != fs.ModeSymlink {
		return "", unusable(link, "it is not a symbolic link, so a checkpoint cannot replace it")
	}
	removeStale(dir) // what a crash has left may be taking the space
	name := generationPrefix + rand.Text()
	return name, os.Mkdir(dir+"/"+name, 0o777)
}

// makeDirectory is os.MkdirAll whose result outlasts a power cut.
func makeDirectory(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent, _ := filepath.Split(strings.TrimRight(dir, "/"))
	if err := makeDirectory(parent); err != nil {
		return err
	}
	return cmp.Or(os.MkdirAll(dir, 0o777), syncDirectory(parent))
}

// removeStale removes the generations that are not the latest. Whatever it cannot remove does no
// harm, and the next checkpoint tries again.
func removeStale(dir string) {
	current, err := os.Readlink(dir + "/" + latest)
	// Until the link is known to be on disk, a power cut could bring back its old target.
	if err != nil && !errors.Is(err, fs.ErrNotExist) || syncDirectory(dir) != nil {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, generationPrefix) && name != filepath.Base(current) {
			_ = os.RemoveAll(dir + "/" + name)
		}
	}
}

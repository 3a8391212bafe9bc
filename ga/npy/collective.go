package npy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
)

// collective is a call in progress. Each of its steps has the same result on all ranks.
type collective struct {
	rt   *armci.Runtime
	call comm.Call
	path string // absolute
}

// begin completes the group's earlier operations, and checks that the ranks agree on the arguments.
func begin(rt *armci.Runtime, name, path, detail string, objection error) (*collective, error) {
	if rt == nil {
		return nil, fault.In(name, cmp.Or(objection, fault.Argument.Errorf("the runtime is nil")))
	}
	if path == "" {
		objection = cmp.Or(objection, fault.Argument.Errorf("the path is empty"))
	}
	k := &collective{rt: rt, call: comm.Call{Name: name, Detail: strconv.Quote(path) + detail}}
	err := k.agree(objection)
	if k.path = path; err == nil && !filepath.IsAbs(path) {
		var dir string
		dir, err = k.tell(os.Getwd)
		k.path = dir + "/" + path // not cleaned, since ".." may follow a symbolic link
	}
	return k, err
}

// agree is a barrier that fails on all ranks if any has an error.
func (k *collective) agree(err error) error {
	call := k.call
	call.Err = failure(err)
	return k.rt.Agree(call)
}

// onRoot does a step on rank 0 alone.
func (k *collective) onRoot(step func() error) (err error) {
	if k.rt.Rank() == 0 {
		err = step()
	}
	return k.agree(err)
}

// tell is onRoot for a step whose result all ranks need.
func (k *collective) tell(step func() (string, error)) (text string, err error) {
	if err := k.onRoot(func() error { text, err = step(); return err }); err != nil {
		return text, err
	}
	texts, err := comm.AllgatherRagged(k.rt.Comm(), []byte(text))
	if err != nil {
		return text, fault.In(k.call.Name, err)
	}
	return string(texts[0]), nil
}

// open opens a file on every rank, and checks that it is one and the same.
func (k *collective) open(path string, flag int) (*file, error) {
	f, err := openFile(path, flag)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err = k.agree(err); err == nil {
		err = k.checkShared(path, f)
	}
	switch {
	case err != nil && f != nil:
		return nil, errors.Join(err, f.Close())
	case err == nil && f == nil:
		return nil, fault.In(k.call.Name, missing(path))
	}
	return f, err
}

// checkShared compares the ranks' files, which are nil where they are missing. Another group may be
// writing a section meanwhile, so rank 0 looks both before and after the others, and the times count
// only if it sees no change.
func (k *collective) checkShared(path string, f *file) error {
	before, err := k.tell(f.describe)
	if err != nil {
		return err
	}
	mine, err := f.describe()
	if err := k.agree(err); err != nil {
		return err
	}
	after, err := k.tell(f.describe)
	if err != nil {
		return err
	}
	size, _, _ := strings.Cut(before, " ")
	if mine != before && (after == before || !strings.HasPrefix(mine, size+" ")) {
		err = notShared(path, fmt.Sprintf("rank 0 finds %s, and rank %d %s", before, k.rt.Rank(), mine))
	}
	return k.agree(err)
}

// describe returns a file's present size and time.
func (f *file) describe() (string, error) {
	if f == nil {
		return "no file", nil
	}
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d bytes written at %v", info.Size(), info.ModTime().UTC()), nil
}

func notShared(path, evidence string) error {
	return unusable(path, "the hosts do not share it: %s", evidence)
}

// writeNew makes a file at a path that no one has used, and returns when it is whole and durable.
// Rank 0 passes it to prepare, if that is not nil, before anything is in it.
func (k *collective) writeNew(path string, c contents, prepare func(*os.File) error) error {
	f := &file{Header: c.header()}
	head := f.encode()
	f.offset = len(head)
	err := k.onRoot(func() (err error) {
		if f.File, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
			return err
		}
		if prepare != nil {
			err = prepare(f.File)
		}
		if err == nil {
			_, err = f.Write(head)
		}
		return cmp.Or(err, f.Close())
	})
	if err != nil {
		return err
	}
	if f.File, err = os.OpenFile(path, os.O_WRONLY, 0); errors.Is(err, fs.ErrNotExist) {
		err = notShared(filepath.Dir(path), fmt.Sprintf("rank %d does not find the file that rank 0 made there", k.rt.Rank()))
	} else if err == nil {
		err = cmp.Or(c.move(k.rt, true, f, nil), syncAndClose(f.File))
	}
	return k.agree(err)
}

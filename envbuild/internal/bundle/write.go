package bundle

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/seq"
)

// stagingPrefix starts the name of the hidden folder that holds a bundle until all of it is on disk.
const stagingPrefix = ".rea-unfinished-"

// movingFile, in such a folder, lists the entries that are being moved out of it.
const movingFile = ".moving"

// leftovers returns the names of what unfinished builds have put in a directory.
func leftovers(directory string, entries []fs.DirEntry) (names []string) {
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), stagingPrefix) {
			continue
		}
		staging := filepath.Join(directory, entry.Name())
		moving, _ := os.ReadFile(filepath.Join(staging, movingFile)) // absent unless it came that far
		for _, other := range entries {
			listed := slices.Contains(strings.Split(string(moving), "\n"), other.Name())
			if listed && !exists(filepath.Join(staging, other.Name())) && exists(filepath.Join(staging, "envs")) {
				names = append(names, other.Name())
			}
		}
		names = append(names, entry.Name())
	}
	return names
}

// CheckDirectory refuses a destination that is neither absent nor empty but for the leftovers of a killed build.
func CheckDirectory(operation, directory string) error {
	refuse := func(problem, action string) error {
		return fault.Invalid(operation, action,
			fault.Issue{Path: []any{"output_directory"}, Reason: "invalid_value",
				Message: fmt.Sprintf("%q %s", directory, problem)})
	}
	if directory == "" {
		return refuse("is not a directory name", "Name a new or empty directory for the bundle.")
	}
	info, err := os.Stat(directory)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Lstat(directory); err == nil {
			return refuse("is a link to nothing", "Remove the link, or name another directory.")
		}
		return nil
	case errors.Is(err, fs.ErrPermission):
		return fault.From(err)
	case err != nil:
		return refuse(fmt.Sprintf("cannot be a directory: %v", errors.Unwrap(err)),
			"Name a new or empty directory for the bundle.")
	case !info.IsDir():
		return refuse("is a file, and the bundle's directory belongs there",
			"Name a new or empty directory for the bundle, after the captures.")
	}
	entries, err := os.ReadDir(directory)
	if err != nil {
		return fault.From(err)
	}
	left := leftovers(directory, entries)
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return !slices.Contains(left, e.Name()) }); i >= 0 {
		return refuse(fmt.Sprintf("is not empty: it holds %q", entries[i].Name()),
			"Name a new or empty directory, or remove this one first.")
	}
	return nil
}

// Write puts files into a directory that has passed CheckDirectory. They reach their place only after all are
// on disk, so a failure leaves nothing, and a kill leaves a hidden folder whose name says that it is unfinished.
func Write(ctx context.Context, directory string, files []File) error {
	directory = filepath.Clean(directory)
	// An existing directory may be a mount point or someone's working directory, so it is filled, not replaced.
	beside, publish := directory, moveInto
	if !exists(directory) {
		beside, publish = filepath.Dir(directory), os.Rename
		if err := os.MkdirAll(beside, 0o777); err != nil {
			return writeFailure(directory, err)
		}
	}
	staging, err := os.MkdirTemp(beside, stagingPrefix)
	if err != nil {
		return writeFailure(directory, err)
	}
	if err = stage(ctx, staging, files); err == nil {
		err = publish(staging, directory)
	}
	if left := os.RemoveAll(staging); left != nil {
		return fault.New(fault.CleanupIncomplete, errors.Join(err, left).Error(), fmt.Sprintf("Remove %s.", staging))
	}
	if err != nil {
		return writeFailure(directory, err)
	}
	return nil
}

func stage(ctx context.Context, staging string, files []File) error {
	root, err := os.OpenRoot(staging) // which follows the folder if another build takes it for a leftover
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, file := range files {
		if !filepath.IsLocal(file.Path) {
			return fmt.Errorf("%q is outside the bundle", file.Path)
		}
		if err := errors.Join(ctx.Err(), root.MkdirAll(filepath.Dir(file.Path), 0o700)); err != nil {
			return err
		}
		out, err := root.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = out.Write(file.Data)
		if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// moveInto moves envs last: without it, nothing takes the directory for a bundle.
func moveInto(staging, directory string) error {
	entries, err := os.ReadDir(staging)
	if err != nil {
		return errors.Join(err, fs.ErrExist) // another build has finished first
	}
	if err := sweep(staging, directory); err != nil {
		return err
	}
	moving := strings.Join(seq.Map(entries, fs.DirEntry.Name), "\n")
	if err := os.WriteFile(filepath.Join(staging, movingFile), []byte(moving), 0o600); err != nil {
		return err
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "envs" }); i >= 0 {
		entries[i], entries[len(entries)-1] = entries[len(entries)-1], entries[i]
	}
	for i, entry := range entries {
		if err := os.Rename(filepath.Join(staging, entry.Name()), filepath.Join(directory, entry.Name())); err != nil {
			for _, moved := range entries[:i] {
				err = errors.Join(err, os.RemoveAll(filepath.Join(directory, moved.Name())))
			}
			return err
		}
	}
	return nil
}

// sweep moves the leftovers of other builds into this one's staging folder, with which they are removed. A build that
// is still running then fails whole. It moves nothing if the directory holds anything else.
func sweep(staging, directory string) error {
	present, err := os.ReadDir(directory)
	left := seq.Unique(leftovers(directory, present))
	if err != nil || len(left) < len(present) {
		return errors.Join(err, fs.ErrExist)
	}
	for _, name := range left {
		if name == filepath.Base(staging) {
			continue
		}
		if err := os.Rename(filepath.Join(directory, name), filepath.Join(staging, ".left-"+name)); err != nil {
			return errors.Join(err, fs.ErrExist)
		}
	}
	return nil
}

func writeFailure(directory string, err error) error {
	var cause syscall.Errno
	switch {
	case errors.As(err, &cause) && (cause == syscall.ENOSPC || cause == syscall.EDQUOT || cause == syscall.EFBIG):
		return fault.New(fault.ResourceConstraint,
			fmt.Sprintf("there is no room for the bundle at %q (%v); nothing was kept", directory, cause),
			"Free some space, or name a directory on another disk.")
	case errors.Is(err, fs.ErrExist):
		return fault.New(fault.InvalidRequest,
			fmt.Sprintf("something else wrote to %q during the export; nothing was kept", directory),
			"Name a new or empty directory.")
	}
	return fault.From(fmt.Errorf("writing the bundle at %q: %w", directory, err))
}

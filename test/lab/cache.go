package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// cacheDir returns a directory of the user's cache, which all checkouts share.
func cacheDir(name string) (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding a cache directory: %w; set XDG_CACHE_HOME", err)
	}
	dir := filepath.Join(base, "syncset", name)
	return dir, os.MkdirAll(dir, 0o750)
}

// cached returns the directory that holds key, and calls fill if there is none yet. The directory
// gets its name only once it is complete, so an interrupted build leaves nothing that looks usable.
func cached(ctx context.Context, key string, progress io.Writer, fill func(dir string) error) (string, error) {
	base, err := cacheDir(runtime.GOOS + "-" + runtime.GOARCH)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(base, key)
	if exists(dir) {
		return dir, nil
	}

	lock, err := tryLock(dir + ".lock")
	if errors.Is(err, errLocked) {
		fmt.Fprintf(progress, "Waiting for another process that is preparing %s.\n", key)
		lock, err = awaitLock(ctx, dir+".lock")
	}
	if err != nil {
		return "", fmt.Errorf("locking %s: %w", dir, err)
	}
	defer lock.Close()
	if exists(dir) {
		return dir, nil
	}

	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o750)); err != nil {
		return "", err
	}
	if err := fill(partial); err != nil {
		return "", errors.Join(err, os.RemoveAll(partial))
	}
	return dir, os.Rename(partial, dir)
}

var errLocked = errors.New("locked by another process")

// Lock waits until no other process has the lock at path, and takes it.
func Lock(ctx context.Context, path string) (unlock func() error, err error) {
	lock, err := awaitLock(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return lock.Close, nil
}

func awaitLock(ctx context.Context, path string) (lock *os.File, err error) {
	err = wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(context.Context) (_ bool, err error) {
		if lock, err = tryLock(path); errors.Is(err, errLocked) {
			return false, nil
		}
		return true, err
	})
	return lock, err
}

// tryLock takes a lock that lasts until the file is closed or the process ends.
func tryLock(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errLocked
		}
		return nil, err
	}
	return f, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

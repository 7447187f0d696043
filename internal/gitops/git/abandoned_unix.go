//go:build unix

package git

import (
	"os"
	"path/filepath"
	"syscall"
)

// occupy locks a directory until the returned file is closed, or the process ends in any way.
func occupy(dir string) (*os.File, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// removeAbandoned removes the clones of processes that were killed, lest a crash loop fill the disk.
// A clone gets its marker only once it is occupied.
func removeAbandoned() {
	markers, _ := filepath.Glob(filepath.Join(os.TempDir(), clonePrefix+"*", occupiedMarker))
	for _, marker := range markers {
		if lock, err := occupy(filepath.Dir(marker)); err == nil {
			_ = os.RemoveAll(lock.Name()) // the next clone tries again
			_ = lock.Close()
		}
	}
}

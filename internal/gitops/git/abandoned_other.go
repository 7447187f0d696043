//go:build !unix

package git

import (
	"errors"
	"os"
)

// Without flock an abandoned clone cannot be told from one in use, so it stays.

func occupy(string) (*os.File, error) { return nil, errors.ErrUnsupported }

func removeAbandoned() {}

package lab

import (
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
)

const loopback = "127.0.0.1"

// The range lies below the ephemeral ports of Linux and macOS, so the kernel gives none of it to an
// outgoing connection between our check and the server's bind.
const (
	firstPort = 20000
	portCount = 10000
)

// reserved keeps the lock files reachable; the garbage collector would close them.
var reserved struct {
	sync.Mutex
	locks []*os.File
}

// FreeAddress returns a loopback host:port that is free, and that no lab on this machine gives out
// again while this process lives.
func FreeAddress() (string, error) {
	ports, err := freePorts(1)
	if err != nil {
		return "", err
	}
	return net.JoinHostPort(loopback, ports[0]), nil
}

func freePorts(n int) ([]string, error) {
	dir, err := cacheDir("ports")
	if err != nil {
		return nil, err
	}
	reserved.Lock()
	defer reserved.Unlock()

	var ports []string
	for _, offset := range rand.Perm(portCount) {
		port := strconv.Itoa(firstPort + offset)
		lock, err := tryLock(filepath.Join(dir, port))
		if errors.Is(err, errLocked) {
			continue
		}
		if err != nil {
			return nil, err
		}
		listener, err := net.Listen("tcp", net.JoinHostPort(loopback, port))
		if err != nil {
			lock.Close()
			continue
		}
		listener.Close()
		reserved.locks = append(reserved.locks, lock)
		if ports = append(ports, port); len(ports) == n {
			return ports, nil
		}
	}
	return nil, errors.New("no loopback port is free")
}

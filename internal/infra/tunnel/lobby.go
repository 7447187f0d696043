package tunnel

import (
	"net"
	"slices"
	"sync"
	"time"
)

// maxStrangers is how many connections may have yet to prove who they are.
const maxStrangers = 512

// lobby is a listener that closes each connection which is not admitted in time. When it is full it
// closes the oldest, so that callers who never speak cannot keep agents out.
type lobby struct {
	net.Listener
	timeout time.Duration

	mu      sync.Mutex
	waiting []*stranger
}

type stranger struct {
	net.Conn
	lobby *lobby
	timer *time.Timer
}

func (l *lobby) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == maxStrangers {
		l.waiting[0].timer.Reset(0)
		l.waiting = l.waiting[1:]
	}
	s := &stranger{Conn: conn, lobby: l}
	s.timer = time.AfterFunc(l.timeout, func() { _ = s.Close() })
	l.waiting = append(l.waiting, s)
	return s, nil
}

// admit lets the connection stay.
func (s *stranger) admit() {
	s.lobby.mu.Lock()
	defer s.lobby.mu.Unlock()
	s.timer.Stop()
	s.lobby.waiting = slices.DeleteFunc(s.lobby.waiting, func(other *stranger) bool { return other == s })
}

func (s *stranger) Close() error {
	s.admit()
	return s.Conn.Close()
}

package lab

import (
	"context"
	"fmt"
	"sync"
)

// server is a process that can be started again with its data.
type server struct {
	start func() (*process, error)
	ready func(context.Context) error

	mu      sync.Mutex
	process *process
}

func (s *server) launch(ctx context.Context) (err error) {
	s.mu.Lock()
	s.process, err = s.start()
	p := s.process
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return p.await(ctx, s.ready)
}

func (s *server) kill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process != nil {
		s.process.kill()
	}
}

func (l *Lab) server(name string) *server {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.servers[name]
}

// Restart kills kcp, or the API server of a cluster, starts it again, and waits until it is ready. kcp's
// administrator gets a new token each time, while its [Users] keep theirs.
func (l *Lab) Restart(ctx context.Context, name string) error {
	if name != "kcp" {
		name += "-apiserver"
	}
	s := l.server(name)
	if s == nil {
		return fmt.Errorf("this process has started no %s", name)
	}
	s.kill()
	if name == "kcp" {
		return l.pastOpenAPIFault(ctx, s.launch)
	}
	return s.launch(ctx)
}

// PIDs returns those of the servers that this process has started: kcp, etcd and what each cluster runs.
func (l *Lab) PIDs() (pids []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.servers {
		s.mu.Lock()
		if s.process != nil && s.process.running() {
			pids = append(pids, s.process.cmd.Process.Pid)
		}
		s.mu.Unlock()
	}
	return pids
}

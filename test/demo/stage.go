package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"syncset.dev/syncset/test/lab"
)

// stage runs and shows commands. After its first error it does nothing, so a story needs no checks.
type stage struct {
	servers    *lab.Lab
	kubectl    map[string]lab.CLI
	syncset    lab.CLI
	controller *lab.Controller
	agent      *lab.Agent

	scenes int
	err    error
}

func newStage(servers *lab.Lab, hub lab.Endpoint) (_ *stage, err error) {
	s := &stage{servers: servers, kubectl: map[string]lab.CLI{}}
	for _, e := range append(servers.Endpoints(), hub) {
		if s.kubectl[e.Name], err = lab.NewKubectl(servers.Dir, e, servers.Binaries); err != nil {
			return nil, err
		}
	}
	if s.syncset, err = lab.NewSyncSet(servers.Dir, hub); err != nil {
		return nil, err
	}
	address, err := lab.FreeAddress()
	if err != nil {
		return nil, err
	}
	if s.controller, err = lab.NewController(servers.Dir, hub, "--agent-bind-address="+address, "--agent-url=https://"+address); err != nil {
		return nil, err
	}
	if s.agent, err = lab.NewAgent(servers.Dir, servers.Clusters["us"]); err != nil {
		return nil, err
	}
	return s, hub.WriteKubeconfig(servers.Kubeconfig(hub.Name))
}

func (s *stage) scene(title string) {
	if s.err == nil {
		s.scenes++
		fmt.Printf("\n%d. %s\n\n", s.scenes, title)
	}
}

// do shows a command as if it were typed where, and then the output of run.
func (s *stage) do(where, command string, run func() (string, error)) {
	if s.err != nil {
		return
	}
	fmt.Printf("   %s$ %s\n", where, command)
	var out string
	out, s.err = run()
	for line := range strings.Lines(out) {
		fmt.Println("   " + strings.TrimRight(line, "\n"))
	}
}

// show runs kubectl. The arguments are split at spaces, and the last ones are taken as they are.
func (s *stage) show(ctx context.Context, where, args string, last ...string) {
	all := append(strings.Fields(args), last...)
	s.do(where, "kubectl "+strings.Join(all, " "), func() (string, error) { return s.kubectl[where].Run(ctx, all...) })
}

// await runs kubectl until it prints want.
func (s *stage) await(ctx context.Context, what, where, args, want string) {
	if s.err != nil {
		return
	}
	fmt.Printf("   (waiting for %s)\n", what)
	var (
		got  string
		last error
	)
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
		got, last = s.kubectl[where].Run(ctx, strings.Fields(args)...)
		return last == nil && strings.Join(strings.Fields(got), " ") == want, nil
	})
	if err != nil {
		s.err = fmt.Errorf("waiting for %s: `kubectl %s` on %s printed %q, not %q: %w", what, args, where, got, want, errors.Join(err, last))
	}
}

package target

import (
	"slices"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"syncset.dev/syncset/internal/core/problem"
)

// ExecPolicy says which credential plugins a kubeconfig may run. A nil or empty one allows none.
type ExecPolicy struct {
	// Commands may be run, with any arguments.
	Commands []string
	// Env names the variables that a kubeconfig may set for them. No list of harmful ones could be
	// complete, since each interpreter has its own that load code.
	Env []string
}

func (p *ExecPolicy) check(exec *clientcmdapi.ExecConfig) error {
	if p == nil || !slices.Contains(p.Commands, exec.Command) {
		return problem.New(reasonInvalid, "exec runs the command %q", exec.Command).
			WithHint("use a token, or run syncset with --allow-exec=%s", exec.Command)
	}
	var unlisted []string
	for _, env := range exec.Env {
		if !slices.Contains(p.Env, env.Name) {
			unlisted = append(unlisted, env.Name)
		}
	}
	if len(unlisted) > 0 {
		return problem.New(reasonInvalid, "exec sets %s", strings.Join(unlisted, ",")).
			WithHint("remove that, or if it cannot change the code that runs, run syncset with --allow-exec-env=%s", strings.Join(unlisted, ","))
	}
	return nil
}

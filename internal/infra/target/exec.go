package target

import (
	"fmt"
	"slices"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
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
		return fmt.Errorf("exec runs the command %[1]q; use a token, or run syncset with --allow-exec=%[1]s", exec.Command)
	}
	var unlisted []string
	for _, env := range exec.Env {
		if !slices.Contains(p.Env, env.Name) {
			unlisted = append(unlisted, env.Name)
		}
	}
	if len(unlisted) > 0 {
		return fmt.Errorf("exec sets %[1]s; remove that, or if it cannot change the code that runs, run syncset with --allow-exec-env=%[1]s", strings.Join(unlisted, ","))
	}
	return nil
}

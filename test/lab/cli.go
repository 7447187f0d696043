package lab

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// CLI runs kubectl or syncset against one endpoint.
type CLI struct {
	// Path is the program.
	Path string
	// Kubeconfig is the file that leads to the endpoint.
	Kubeconfig string

	stdin string
}

// NewKubectl returns kubectl for an endpoint, and keeps its files in dir.
func NewKubectl(dir string, e Endpoint, b Binaries) (CLI, error) {
	return newCLI(dir, e, b.Kubectl())
}

// NewSyncSet returns the syncset command for a hub, and keeps its files in dir.
func NewSyncSet(dir string, hub Endpoint) (CLI, error) {
	path, err := FindSyncSet()
	if err != nil {
		return CLI{}, err
	}
	return newCLI(dir, hub, path)
}

func newCLI(dir string, e Endpoint, path string) (CLI, error) {
	dir, err := os.MkdirTemp(dir, e.Name+"-")
	if err != nil {
		return CLI{}, err
	}
	c := CLI{Path: path, Kubeconfig: filepath.Join(dir, "kubeconfig")}
	return c, e.WriteKubeconfig(c.Kubeconfig)
}

// WithStdin returns the same program with text as its standard input.
func (c CLI) WithStdin(text string) CLI {
	c.stdin = text
	return c
}

// Run returns the standard output of one command. An error quotes its standard error.
func (c CLI) Run(ctx context.Context, args ...string) (string, error) {
	return output(c.Command(ctx, args...))
}

// Command returns one command, not yet started.
func (c CLI) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Path, slices.Concat([]string{"--kubeconfig=" + c.Kubeconfig}, args)...)
	cmd.Env = append(environ(), "KUBECACHEDIR="+filepath.Join(filepath.Dir(c.Kubeconfig), "cache"), "KUBE_EDITOR=false") // an editor would wait forever
	cmd.Stdin = strings.NewReader(c.stdin)
	return cmd
}

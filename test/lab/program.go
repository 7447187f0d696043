package lab

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Program is a process of the project's own that runs until it is stopped.
type Program struct {
	// LogFile holds the output of all its runs.
	LogFile string

	process *process
}

// Build compiles a main package of the checkout, such as samples/handover, and returns its path under bin.
func Build(ctx context.Context, pkg string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", filepath.Base(pkg))
	cmd := exec.CommandContext(ctx, "go", "build", "-o", path, "./"+pkg)
	cmd.Dir = root
	_, err = output(cmd)
	return path, err
}

// StartProgram runs a program with a --kubeconfig for an endpoint, and keeps its files in dir.
func StartProgram(dir string, e Endpoint, path string, args ...string) (*Program, error) {
	cli, err := newCLI(dir, e, path)
	if err != nil {
		return nil, err
	}
	p := &Program{LogFile: filepath.Join(filepath.Dir(cli.Kubeconfig), filepath.Base(path)+".log")}
	p.process, err = startProcess(p.LogFile, nil, path, append([]string{"--kubeconfig=" + cli.Kubeconfig}, args...)...)
	return p, err
}

// Stop sends SIGTERM. It returns an error unless the program exits with status 0, and so also
// reports one that has crashed. It does nothing after an earlier Stop or Kill.
func (p *Program) Stop(ctx context.Context) error {
	if p.process == nil {
		return nil
	}
	defer func() { p.process = nil }()
	p.Resume()
	return p.process.stop(ctx)
}

// Kill ends the program with no chance to clean up.
func (p *Program) Kill() {
	if p.process != nil {
		p.process.kill()
		p.process = nil
	}
}

// Pause freezes the program with SIGSTOP.
func (p *Program) Pause() { p.signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (p *Program) Resume() { p.signal(syscall.SIGCONT) }

func (p *Program) signal(signal os.Signal) {
	if p.Running() {
		_ = p.process.cmd.Process.Signal(signal) // fails only if it has ended, which Stop reports
	}
}

// Running reports whether the process is alive.
func (p *Program) Running() bool { return p.process != nil && p.process.running() }

// PID returns the id of the process, or 0 if there is none.
func (p *Program) PID() int {
	if !p.Running() {
		return 0
	}
	return p.process.cmd.Process.Pid
}

// Log returns the output of all runs so far.
func (p *Program) Log() string {
	data, _ := os.ReadFile(p.LogFile) // there is no file before the first run
	return string(data)
}

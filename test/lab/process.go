package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// patience bounds every wait for a process. It is generous, since a busy machine is no fault.
const patience = 4 * time.Minute

// process is a running program whose output goes to a file.
type process struct {
	name string
	log  string
	cmd  *exec.Cmd
	done chan struct{}
	err  error // set before done is closed
}

func startProcess(log string, env []string, path string, args ...string) (*process, error) {
	out, err := os.OpenFile(log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer out.Close()

	cmd := exec.Command(path, args...)
	cmd.Dir = filepath.Dir(log)
	cmd.Env = append(environ(), env...)
	cmd.Stdout, cmd.Stderr = out, out
	// With a group of its own it does not get the terminal's interrupt, so we choose when it ends.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	dismiss, err := tether(cmd.Process.Pid)
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}

	p := &process{name: filepath.Base(path), log: log, cmd: cmd, done: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		dismiss()
		close(p.done)
	}()
	return p, nil
}

// tether kills pid when this process ends, however it ends: the kernel then closes the pipe that a
// shell is reading. Unlike a parent-death signal, this also works outside Linux.
func tether(pid int) (dismiss func(), err error) {
	sh := exec.Command("sh", "-c", `read -r _ || kill -KILL "$0"`, strconv.Itoa(pid))
	sh.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := sh.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := sh.Start(); err != nil {
		return nil, err
	}
	return func() {
		_, _ = pipe.Write([]byte("\n"))
		_ = sh.Wait()
	}, nil
}

// environ is the environment without anything that could lead a child to the user's own clusters.
func environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "KUBERNETES_") || strings.HasPrefix(v, "ETCD_")
	})
	return append(env, "KUBECONFIG="+os.DevNull, "KUBERC=off")
}

func (p *process) running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// await polls until ready succeeds, and gives up at once if the process exits.
func (p *process) await(ctx context.Context, ready func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		if !p.running() {
			return false, fmt.Errorf("it ended with %s", p.cmd.ProcessState)
		}
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		last = ready(ctx)
		return last == nil, nil
	})
	if err != nil {
		return p.failure("did not become ready", errors.Join(err, last))
	}
	return nil
}

// stop asks the process to end, and returns an error unless it exits with status 0.
func (p *process) stop(ctx context.Context) error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has ended, which p.err reports
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case <-p.done:
	case <-ctx.Done():
		p.kill()
		return p.failure("did not end on SIGTERM", ctx.Err())
	}
	if p.err != nil {
		return p.failure("did not end cleanly", p.err)
	}
	return nil
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // fails only if it has ended
	<-p.done
}

func (p *process) failure(what string, cause error) error {
	data, _ := os.ReadFile(p.log)
	return fmt.Errorf("%s %s: %w\nthe end of %s:\n%s", p.name, what, cause, p.log, Tail(string(data), 15))
}

// Tail returns the last n lines of text.
func Tail(text string, n int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// output runs a command and returns its standard output. An error quotes its standard error.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w\n%s",
			filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.String(), nil
}

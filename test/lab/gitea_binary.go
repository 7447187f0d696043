package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const condaGitea = "1.25.5"

func findGitea(ctx context.Context, progress io.Writer) (string, error) {
	if path := os.Getenv("GITEA_BIN"); path != "" {
		if strings.ContainsRune(path, filepath.Separator) {
			root, err := Root()
			if err != nil {
				return "", err
			}
			path = fromRoot(root, path)
		}
		found, err := exec.LookPath(path)
		if err != nil {
			return "", fmt.Errorf("GITEA_BIN: %w; unset it to use conda-forge's Gitea", err)
		}
		return filepath.EvalSymlinks(found)
	}
	dir, err := cached(ctx, "gitea-"+condaGitea, progress, func(dir string) error {
		if _, err := exec.LookPath("micromamba"); err != nil {
			return fmt.Errorf("there is no Gitea; set GITEA_BIN to a binary of release %s, or install micromamba", condaGitea)
		}
		fmt.Fprintf(progress, "Installing Gitea %s from conda-forge. This happens once, and takes under a minute.\n", condaGitea)
		_, err := output(exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", filepath.Join(dir, "env"),
			"--override-channels", "--channel", "conda-forge", "gitea="+condaGitea))
		return err
	})
	return filepath.Join(dir, "env", "bin", "gitea"), err
}

// giteaAccount is the user who runs Gitea. That is nobody in place of root, whom Gitea refuses.
type giteaAccount struct {
	name, home, binary string
	// credential is nil for our own user.
	credential *syscall.Credential
}

func newGiteaAccount(binary, home string) (giteaAccount, error) {
	if os.Geteuid() != 0 {
		self, err := user.Current()
		if err != nil {
			return giteaAccount{}, err
		}
		return giteaAccount{name: self.Username, home: home, binary: binary}, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return giteaAccount{}, fmt.Errorf("%w; Gitea refuses root, so run the tests as another user", err)
	}
	uid, badUID := strconv.Atoi(nobody.Uid)
	gid, badGID := strconv.Atoi(nobody.Gid)
	if err := errors.Join(badUID, badGID); err != nil {
		return giteaAccount{}, err
	}
	// The binary may lie in a directory that only root can enter.
	a := giteaAccount{name: nobody.Username, home: home, binary: filepath.Join(home, "gitea"), credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
	if _, err := output(exec.Command("install", "-m", "755", binary, a.binary)); err != nil {
		return giteaAccount{}, err
	}
	return a, os.Chown(home, uid, gid)
}

func (a giteaAccount) write(name string, data []byte) error {
	path := filepath.Join(a.home, name)
	if err := os.WriteFile(path, data, 0o600); err != nil || a.credential == nil {
		return err
	}
	return os.Chown(path, int(a.credential.Uid), int(a.credential.Gid))
}

func (a giteaAccount) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, a.binary, append([]string{"--config", filepath.Join(a.home, "app.ini"), "--work-path", a.home}, args...)...)
	cmd.Dir = a.home
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + a.home, "USER=" + a.name, "TMPDIR=" + a.home}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: a.credential}
	return cmd
}

// start is startProcess for this account.
func (a giteaAccount) start(log string, args ...string) (*process, error) {
	out, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd := a.command(context.Background(), args...)
	cmd.Stdout, cmd.Stderr = out, out
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	dismiss, err := tether(cmd.Process.Pid)
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	p := &process{name: "gitea", log: log, cmd: cmd, done: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		dismiss()
		close(p.done)
	}()
	return p, nil
}

package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
	"k8s.io/apimachinery/pkg/util/version"
)

const (
	condaKubernetes = "1.34.3"
	condaEtcd       = "3.4.16"
	// kcpKubernetes is the Kubernetes release that the pinned kcp forks.
	kcpKubernetes = "v1.31.0"
)

// kubernetesTools maps the programs that a cluster needs to their packages.
var kubernetesTools = map[string]string{
	"etcd":                    "go.etcd.io/etcd/server/v3",
	"kube-apiserver":          "k8s.io/kubernetes/cmd/kube-apiserver",
	"kube-controller-manager": "k8s.io/kubernetes/cmd/kube-controller-manager",
	"kubectl":                 "k8s.io/kubernetes/cmd/kubectl",
}

// Binaries locates the servers and kubectl.
type Binaries struct {
	// KCP is the kcp binary.
	KCP string
	// Kubernetes is the directory of etcd, kube-apiserver, kube-controller-manager and kubectl.
	Kubernetes string
}

// Kubectl returns the path of kubectl.
func (b Binaries) Kubectl() string { return filepath.Join(b.Kubernetes, "kubectl") }

// FindBinaries locates the programs, and builds or installs those that are missing. It tells
// progress about anything that takes long.
func FindBinaries(ctx context.Context, progress io.Writer) (Binaries, error) {
	root, err := Root()
	if err != nil {
		return Binaries{}, err
	}
	var b Binaries
	if b.KCP, err = findKCP(ctx, root, progress); err != nil {
		return Binaries{}, err
	}
	if b.Kubernetes, err = findKubernetes(ctx, root, progress); err != nil {
		return Binaries{}, err
	}
	return b, nil
}

// Root returns the top directory of the checkout that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(dir, "test", "tools", "kcp", "go.mod")) {
		if dir == filepath.Dir(dir) {
			return "", errors.New("the working directory is outside a SyncSet checkout; change into one")
		}
		dir = filepath.Dir(dir)
	}
	return dir, nil
}

// FindSyncSet returns the path of the syncset binary.
func FindSyncSet() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	path, err := exec.LookPath(fromRoot(root, cmp.Or(os.Getenv("SYNCSET_BIN"), "bin/syncset")))
	if err != nil {
		return "", fmt.Errorf("%w; run `make build`, or set SYNCSET_BIN", err)
	}
	return path, nil
}

// fromRoot resolves a relative path against the top of the checkout. That is where the user typed
// it, while go test runs in the package's directory.
func fromRoot(root, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root, path)
}

func findKCP(ctx context.Context, root string, progress io.Writer) (string, error) {
	if path := os.Getenv("KCP_BIN"); path != "" {
		if strings.ContainsRune(path, filepath.Separator) {
			path = fromRoot(root, path)
		}
		found, err := exec.LookPath(path)
		if err != nil {
			return "", fmt.Errorf("KCP_BIN: %w; unset it to use the pinned kcp", err)
		}
		return found, nil
	}

	module := filepath.Join(root, "test", "tools", "kcp")
	release, err := pinned(module, "github.com/kcp-dev/kcp")
	if err != nil {
		return "", err
	}
	dir, err := cached(ctx, "kcp-"+release, progress, func(dir string) error {
		fmt.Fprintf(progress, "Building kcp %s. This happens once, and takes about 6 minutes on two cores.\n", release)
		return build(ctx, module, "github.com/kcp-dev/kcp/cmd/kcp", kcpKubernetes+"+kcp-"+release, filepath.Join(dir, "kcp"))
	})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "kcp")
	return path, link(path, filepath.Join(root, "bin", "kcp"))
}

func findKubernetes(ctx context.Context, root string, progress io.Writer) (string, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		dir = fromRoot(root, dir)
		missing := missingTools(dir)
		if len(missing) == 0 {
			return dir, nil
		}
		fmt.Fprintf(progress, "Not using KUBEBUILDER_ASSETS, which lacks %s.\n", strings.Join(missing, ", "))
	}
	if _, err := exec.LookPath("micromamba"); err == nil {
		dir, err := installKubernetes(ctx, progress)
		if err == nil || ctx.Err() != nil {
			return dir, err
		}
		// conda-forge does not have the servers for every platform.
		fmt.Fprintf(progress, "Not using conda-forge: %v\n", err)
	}
	return buildKubernetes(ctx, filepath.Join(root, "test", "tools", "kubernetes"), progress)
}

func missingTools(dir string) []string {
	var missing []string
	for name := range kubernetesTools {
		if _, err := exec.LookPath(filepath.Join(dir, name)); err != nil {
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	return missing
}

func installKubernetes(ctx context.Context, progress io.Writer) (string, error) {
	return cached(ctx, "kubernetes-"+condaKubernetes+"-etcd-"+condaEtcd, progress, func(dir string) error {
		fmt.Fprintf(progress, "Installing Kubernetes %s and etcd from conda-forge. This happens once, and takes under a minute.\n", condaKubernetes)
		env := filepath.Join(dir, "env")
		_, err := output(exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", env,
			"--override-channels", "--channel", "conda-forge",
			"kubernetes-server="+condaKubernetes, "kubernetes-client="+condaKubernetes, "etcd="+condaEtcd))
		if err != nil {
			return err
		}
		for name := range kubernetesTools {
			if err := os.Symlink(filepath.Join("env", "bin", name), filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		if missing := missingTools(dir); len(missing) > 0 {
			return fmt.Errorf("its packages lack %s", strings.Join(missing, ", "))
		}
		return nil
	})
}

func buildKubernetes(ctx context.Context, module string, progress io.Writer) (string, error) {
	release, err := pinned(module, "k8s.io/kubernetes")
	if err != nil {
		return "", err
	}
	return cached(ctx, "kubernetes-"+release, progress, func(dir string) error {
		fmt.Fprintf(progress, "Building Kubernetes %s and etcd. This happens once, and takes about 7 minutes on two cores.\n", release)
		for name, pkg := range kubernetesTools {
			fmt.Fprintf(progress, "  %s\n", name)
			if err := build(ctx, module, pkg, release, filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		return nil
	})
}

// pinned returns the version of a dependency of the module in dir.
func pinned(dir, dependency string) (string, error) {
	path := filepath.Join(dir, "go.mod")
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	mod, err := modfile.ParseLax(path, data, nil)
	if err != nil {
		return "", err
	}
	for _, r := range mod.Require {
		if r.Mod.Path == dependency {
			return r.Mod.Version, nil
		}
	}
	return "", fmt.Errorf("%s does not require %s", path, dependency)
}

// build links a Kubernetes version into the program, since the servers refuse to start without one.
func build(ctx context.Context, module, pkg, kubernetesVersion, out string) error {
	v, err := version.ParseSemantic(kubernetesVersion)
	if err != nil {
		return err
	}
	ldflags := fmt.Sprintf("-s -w -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=%[3]d -X %[1]s.gitMinor=%[4]d",
		"k8s.io/component-base/version", kubernetesVersion, v.Major(), v.Minor())
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags", ldflags, "-o", out, pkg)
	cmd.Dir = module
	cmd.Env = append(os.Environ(), "GOWORK=off")
	_, err = output(cmd)
	return err
}

// link points name at target in one step, so that concurrent callers do not collide.
func link(target, name string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
		return err
	}
	fresh := name + "." + strconv.Itoa(os.Getpid())
	if err := os.Symlink(target, fresh); err != nil {
		return err
	}
	return os.Rename(fresh, name)
}

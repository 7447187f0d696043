package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Options says which servers to start.
type Options struct {
	// Dir receives logs, kubeconfigs and data. By default it is a new temporary directory.
	Dir string
	// KCP starts kcp.
	KCP bool
	// Clusters names the clusters that run controllers and Pods.
	Clusters []string
	// BareClusters names the clusters that are an API server alone.
	BareClusters []string
	// APIServerFlags are added to those of each cluster.
	APIServerFlags []string
	// Progress is told what is being waited for. By default nobody is.
	Progress io.Writer
}

// SuiteOptions returns the servers that the end-to-end suite shares.
func SuiteOptions(progress io.Writer) Options {
	return Options{KCP: true, Clusters: []string{"eu", "us", "ap"}, BareClusters: []string{"bare"}, Progress: progress}
}

// Lab is a set of running servers. Its exported fields are all that another process needs to use
// them, and survive JSON.
type Lab struct {
	// Dir holds a log for each server, and <name>.kubeconfig for each endpoint.
	Dir string
	// Binaries are the programs in use.
	Binaries Binaries
	// KCP is kcp's root workspace.
	KCP Endpoint
	// Tokens has one for each of kcp's [Users].
	Tokens map[string]string
	// Clusters holds every cluster by name.
	Clusters map[string]Endpoint
	// Etcd is the URL of the clusters' etcd, where each has its name as a prefix.
	Etcd string

	mu             sync.Mutex
	stops          []func()
	servers        map[string]*server
	apiServerFlags []string
}

// Start runs the servers side by side and returns once all are ready. The context bounds only the
// start: the servers run until Stop.
func Start(ctx context.Context, opts Options) (*Lab, error) {
	if opts.Progress == nil {
		opts.Progress = io.Discard
	}
	binaries, err := FindBinaries(ctx, opts.Progress)
	if err != nil {
		return nil, err
	}
	l := &Lab{Binaries: binaries, Clusters: map[string]Endpoint{}, servers: map[string]*server{}, apiServerFlags: opts.APIServerFlags}
	if l.Dir, err = workDir(opts.Dir); err != nil {
		return nil, err
	}

	names := slices.Concat(opts.Clusters, opts.BareClusters)
	awaited := names
	if opts.KCP {
		awaited = slices.Concat([]string{"kcp"}, names)
	}
	fmt.Fprintf(opts.Progress, "Starting %s. This takes about half a minute. Logs are in %s.\n", strings.Join(awaited, ", "), l.Dir)

	group, ctx := errgroup.WithContext(ctx)
	if opts.KCP {
		group.Go(func() error { return l.pastOpenAPIFault(ctx, l.launchKCP) })
	}
	etcd := sync.OnceValue(func() error { return l.startEtcd(ctx) })
	for i, name := range names {
		group.Go(func() error {
			if err := etcd(); err != nil {
				return err
			}
			return l.startCluster(ctx, cluster{name: name, index: i, bare: i >= len(opts.Clusters)})
		})
	}
	if err := group.Wait(); err != nil {
		l.Stop()
		return nil, err
	}
	return l, nil
}

func workDir(dir string) (string, error) {
	if dir == "" {
		return os.MkdirTemp("", "syncset-lab-")
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// Stop kills the servers and removes their data. The logs stay. It does nothing to a lab that
// another process started.
func (l *Lab) Stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, stop := range slices.Backward(l.stops) {
		stop()
	}
	l.stops = nil
}

const savedLab = "SYNCSET_LAB"

// Borrowed reports whether [Open] gives a lab of another process, whose logs are not ours to remove.
func Borrowed() bool { return os.Getenv(savedLab) != "" }

// Save writes the file that SYNCSET_LAB names for [Open].
func (l *Lab) Save(path string) error {
	data, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return err
	}
	// Those who wait for the file must not see half of it.
	if err := os.WriteFile(path+".partial", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".partial", path)
}

// Open is Start, unless SYNCSET_LAB names a lab that another process has saved. It then returns that
// one, once it has seen that its servers answer.
func Open(ctx context.Context, opts Options) (*Lab, error) {
	path := os.Getenv(savedLab)
	if path == "" {
		return Start(ctx, opts)
	}
	root, err := Root()
	if err != nil {
		return nil, err
	}
	path = fromRoot(root, path)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	l := &Lab{}
	if err := json.Unmarshal(data, l); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, e := range l.Endpoints() {
		if _, err := e.Get(ctx, "/version"); err != nil {
			return nil, fmt.Errorf("%s of %s does not answer: %w", e.Name, path, err)
		}
	}
	return l, nil
}

// Endpoints returns kcp and the clusters, by name.
func (l *Lab) Endpoints() []Endpoint {
	var all []Endpoint
	if l.KCP.URL != "" {
		all = append(all, l.KCP)
	}
	for _, e := range l.Clusters {
		all = append(all, e)
	}
	slices.SortFunc(all, func(a, b Endpoint) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Kubeconfig returns the path of the kubeconfig of kcp or a cluster.
func (l *Lab) Kubeconfig(name string) string { return filepath.Join(l.Dir, name+".kubeconfig") }

func (l *Lab) onStop(stop func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stops = append(l.stops, stop)
}

// dataDir makes a directory that lasts as long as the servers do.
func (l *Lab) dataDir(name string) (string, error) {
	dir, err := os.MkdirTemp(l.Dir, name+"-data-")
	if err == nil {
		l.onStop(func() { _ = os.RemoveAll(dir) })
	}
	return dir, err
}

// run starts a server and waits until it is ready.
func (l *Lab) run(ctx context.Context, name string, ready func(context.Context) error, env []string, path string, args ...string) error {
	s := &server{ready: ready, start: func() (*process, error) { return startProcess(filepath.Join(l.Dir, name+".log"), env, path, args...) }}
	l.mu.Lock()
	l.servers[name] = s
	l.mu.Unlock()
	// Its data is thrown away, so a graceful end would only be slower.
	l.onStop(s.kill)
	return s.launch(ctx)
}

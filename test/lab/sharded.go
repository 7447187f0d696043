package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"
)

// The shards of a sharded kcp. Each has its name as the label name.
const (
	FirstShard  = "root"
	SecondShard = "second"
)

// Route is an entry of kcp-front-proxy's mapping file.
type Route struct {
	Path            string `json:"path"`
	Backend         string `json:"backend"`
	BackendServerCA string `json:"backend_server_ca"`
	ProxyClientCert string `json:"proxy_client_cert"`
	ProxyClientKey  string `json:"proxy_client_key"`
}

// Sharded is two shards of kcp and their cache server, behind kcp-front-proxy.
type Sharded struct {
	// ServingCert and ServingKey are the files that all its servers use, and that are valid for any on loopback.
	ServingCert, ServingKey string
	// ProxyCert is the front-proxy's client certificate, which is its own CA.
	ProxyCert string

	lab      *Lab
	dir      string
	programs string
	ca       []byte
	// tokens are those of kcp's own parts, by their groups.
	tokens map[string]string
	proxy  string
	// firstURL is that of FirstShard.
	firstURL string
}

const (
	groupMasters       = "system:masters"
	groupAdmin         = "system:kcp:admin"
	groupInternalAdmin = "system:kcp:logical-cluster-admin"
	groupExternalAdmin = "system:kcp:external-logical-cluster-admin"
)

// StartSharded gives a lab that has no kcp a sharded one, with the front-proxy as KCP. The front-proxy
// also has the given routes, for which it fills in the certificates.
func (l *Lab) StartSharded(ctx context.Context, progress io.Writer, routes ...Route) (*Sharded, error) {
	s := &Sharded{lab: l, tokens: map[string]string{}}
	var err error
	if s.programs, err = findShardingTools(ctx, l.Binaries.KCP, progress); err != nil {
		return nil, err
	}
	if s.dir, err = l.dataDir("sharded"); err != nil {
		return nil, err
	}
	if s.proxy, err = FreeAddress(); err != nil {
		return nil, err
	}
	fmt.Fprintln(progress, "Starting the cache server, two shards and kcp-front-proxy. This takes about a minute.")
	for _, step := range []func() error{
		s.writeCredentials,
		func() error { return s.startCache(ctx) },
		func() error { return s.addShard(ctx, FirstShard) },
		func() error { return s.startProxy(ctx, routes) },
		func() error { return s.addShard(ctx, SecondShard) },
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return s, l.KCP.WriteKubeconfig(l.Kubeconfig("kcp"))
}

var shardingTools = []string{"kcp-front-proxy", "cache-server"}

// findShardingTools returns the directory of those that are of the same release as kcp.
func findShardingTools(ctx context.Context, kcp string, progress io.Writer) (string, error) {
	if os.Getenv("KCP_BIN") == "" {
		return buildShardingTools(ctx, progress)
	}
	dir := filepath.Dir(kcp)
	for _, name := range shardingTools {
		if _, err := exec.LookPath(filepath.Join(dir, name)); err != nil {
			return "", fmt.Errorf("%w; put the %s of the same release beside KCP_BIN", err, name)
		}
	}
	return dir, nil
}

func buildShardingTools(ctx context.Context, progress io.Writer) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	module := filepath.Join(root, "test", "tools", "kcp")
	release, err := pinned(module, "github.com/kcp-dev/kcp")
	if err != nil {
		return "", err
	}
	return cached(ctx, "kcp-sharding-"+release, progress, func(dir string) error {
		fmt.Fprintf(progress, "Building kcp-front-proxy and cache-server %s. This happens once.\n", release)
		for _, name := range shardingTools {
			if err := build(ctx, module, "github.com/kcp-dev/kcp/cmd/"+name, kcpKubernetes+"+kcp-"+release, filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Sharded) file(name string) string { return filepath.Join(s.dir, name) }

func (s *Sharded) writeCredentials() (err error) {
	s.ServingCert, s.ServingKey, s.ProxyCert = s.file(certFile), s.file(keyFile), s.file("proxy.crt")
	if s.ca, err = writeCredentials(s.dir, rand.Text()); err != nil {
		return err
	}
	var lines []string
	for _, group := range []string{groupMasters, groupAdmin, groupInternalAdmin, groupExternalAdmin} {
		s.tokens[group] = rand.Text()
		user := strings.ReplaceAll(strings.TrimPrefix(group, "system:"), ":", "-")
		lines = append(lines, strings.Join([]string{s.tokens[group], user, user, group}, ","))
	}
	return errors.Join(s.lab.writeUsers(s.file(tokensFile), lines...), WriteClientCertificate("kcp-front-proxy", s.ProxyCert, s.file("proxy.key")))
}

func (s *Sharded) endpoint(url, group string) Endpoint {
	// A shard looks for a context of this name in the root shard's kubeconfig.
	return Endpoint{Name: "shard-base", URL: url, CA: s.ca, Token: s.tokens[group]}
}

func (s *Sharded) serving(port string) []string {
	return []string{"--bind-address=" + loopback, "--secure-port=" + port, "--tls-cert-file=" + s.ServingCert, "--tls-private-key-file=" + s.ServingKey}
}

// trustingProxy returns the flags with which a server takes the front-proxy's word for who a caller is, and nobody else's.
func (s *Sharded) trustingProxy() []string {
	return []string{
		"--requestheader-client-ca-file=" + s.ProxyCert,
		"--requestheader-allowed-names=kcp-front-proxy",
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
	}
}

// ifKnown returns the flags that this release of a program has.
func ifKnown(ctx context.Context, program string, flags ...string) ([]string, error) {
	help, err := output(exec.CommandContext(ctx, program, "--help"))
	return slices.DeleteFunc(flags, func(flag string) bool {
		name, _, _ := strings.Cut(flag, "=")
		return !strings.Contains(help, name+" ")
	}), err
}

func (s *Sharded) startCache(ctx context.Context) error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	cache := s.endpoint("https://"+net.JoinHostPort(loopback, ports[0]), "")
	if err := WriteClientCertificate("shard", s.file("shard.crt"), s.file("shard.key"), groupMasters); err != nil {
		return err
	}
	kubeconfig, err := cache.Kubeconfig(func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
		user.ClientCertificate, user.ClientKey = s.file("shard.crt"), s.file("shard.key")
	})
	if err != nil {
		return err
	}
	if err := os.WriteFile(s.file("cache.kubeconfig"), kubeconfig, 0o600); err != nil {
		return err
	}
	program := filepath.Join(s.programs, "cache-server")
	clients, err := ifKnown(ctx, program, "--client-ca-file="+s.file("shard.crt"))
	if err != nil {
		return err
	}
	return s.lab.run(ctx, "cache-server", cache.serves("/readyz"), noFsync, program, append(slices.Concat(s.serving(ports[0]), clients),
		"--root-directory="+s.file("cache"),
		"--embedded-etcd-directory="+s.file("cache-etcd"),
		"--embedded-etcd-client-port="+ports[1],
		"--embedded-etcd-peer-port="+ports[2],
	)...)
}

func (s *Sharded) addShard(ctx context.Context, name string) error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	url := "https://" + net.JoinHostPort(loopback, ports[0])
	if err := errors.Join(
		s.endpoint(url, groupMasters).WriteKubeconfig(s.file(name+".kubeconfig")),
		s.endpoint(url, groupInternalAdmin).WriteKubeconfig(s.file(name+"-internal.kubeconfig")),
		s.endpoint("https://"+s.proxy, groupExternalAdmin).WriteKubeconfig(s.file("external.kubeconfig")),
	); err != nil {
		return err
	}
	args := slices.Concat([]string{"start"}, s.serving(ports[0]), s.trustingProxy(), []string{
		"--shard-name=" + name,
		"--root-directory=" + s.file(name),
		"--embedded-etcd-client-port=" + ports[1],
		"--embedded-etcd-peer-port=" + ports[2],
		"--external-hostname=" + loopback,
		"--shard-base-url=" + url,
		"--shard-virtual-workspace-url=" + url,
		"--shard-external-url=https://" + s.proxy,
		"--cache-kubeconfig=" + s.file("cache.kubeconfig"),
		"--logical-cluster-admin-kubeconfig=" + s.file(name+"-internal.kubeconfig"),
		"--external-logical-cluster-admin-kubeconfig=" + s.file("external.kubeconfig"),
		"--token-auth-file=" + s.file(tokensFile),
		"--feature-gates=WorkspaceMounts=true",
	})
	if name == FirstShard {
		s.firstURL = url
	} else {
		args = append(args, "--root-shard-kubeconfig-file="+s.file(FirstShard+".kubeconfig"))
	}
	return s.lab.run(ctx, "kcp-"+name, s.endpoint(url, groupMasters).serves("/readyz"), noFsync, s.lab.Binaries.KCP, args...)
}

// Kill ends a shard, and keeps its data.
func (s *Sharded) Kill(name string) { s.lab.server("kcp-" + name).kill() }

// Revive starts a shard that does not run, and waits until it is ready.
func (s *Sharded) Revive(ctx context.Context, name string) error {
	return s.lab.server("kcp-" + name).launch(ctx)
}

func (s *Sharded) startProxy(ctx context.Context, routes []Route) error {
	routes = append([]Route{{Path: "/clusters/", Backend: s.firstURL}}, routes...)
	for i := range routes {
		routes[i].BackendServerCA, routes[i].ProxyClientCert, routes[i].ProxyClientKey = s.ServingCert, s.ProxyCert, s.file("proxy.key")
	}
	mapping, err := yaml.Marshal(routes)
	if err != nil {
		return err
	}
	if err := os.WriteFile(s.file("mapping.yaml"), mapping, 0o600); err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(s.proxy)
	s.lab.KCP = s.endpoint("https://"+s.proxy+"/clusters/root", groupAdmin)
	s.lab.KCP.Name = "kcp"
	ready := s.lab.KCP.serves("/apis/tenancy.kcp.io/v1alpha1/workspacetypes/universal")
	program := filepath.Join(s.programs, "kcp-front-proxy")
	itself, err := ifKnown(ctx, program, s.trustingProxy()...)
	if err != nil {
		return err
	}
	return s.lab.run(ctx, "kcp-front-proxy", ready, nil, program, append(slices.Concat(s.serving(port), itself),
		"--root-directory="+s.file("proxy"),
		"--mapping-file="+s.file("mapping.yaml"),
		"--root-kubeconfig="+s.file(FirstShard+".kubeconfig"),
		"--shards-kubeconfig="+s.file(FirstShard+".kubeconfig"),
		"--token-auth-file="+s.file(tokensFile),
	)...)
}

package enroll

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"syncset.dev/syncset/internal/infra/kube"
)

// Cluster is a cluster or a workspace, as the user's own kubeconfig reaches it.
type Cluster struct {
	endpoint *kube.Endpoint
	who      kube.Identity
	// pins are the ids that a SyncTarget may have for it. One with spec.namespaces is pinned by the UID of a namespace.
	pins sets.Set[string]
	// address has no reference to a local file.
	address *clientcmdapi.Cluster
}

// LoadKubeconfig reads a file, or without one the files that kubectl would.
func LoadKubeconfig(file string) (*clientcmdapi.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = file
	config, err := rules.Load()
	if err != nil && !errors.As(err, new(*fs.PathError)) {
		// The parser's message may quote the credentials.
		return nil, fmt.Errorf("%s cannot be read as a kubeconfig; `kubectl config view` on it shows why", cmp.Or(file, "the default kubeconfig"))
	}
	return config, err
}

// Connect asks the cluster of a context, by default the current one, who it is.
func Connect(ctx context.Context, file, contextName string) (*Cluster, error) {
	config, err := LoadKubeconfig(file)
	if err != nil {
		return nil, err
	}
	contextName = cmp.Or(contextName, config.CurrentContext)
	c := &Cluster{}
	if c.address, err = addressOf(config, contextName); err != nil {
		return nil, err
	}
	cfg, err := clientcmd.NewNonInteractiveClientConfig(*config, contextName, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err == nil {
		c.endpoint, err = kube.NewEndpoint(cfg)
	}
	if err == nil {
		c.who, err = c.endpoint.Identify(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("context %s does not work: %s; see that kubectl can use it", contextName, kube.Describe(err))
	}
	return c, c.readPins(ctx)
}

func (c *Cluster) readPins(ctx context.Context) error {
	if c.pins = sets.New(c.who.ID); c.who.Workspace {
		return nil
	}
	var namespaces corev1.NamespaceList
	err := c.endpoint.Client.List(ctx, &namespaces)
	for _, namespace := range namespaces.Items {
		c.pins.Insert(string(namespace.UID))
	}
	return asAdministrator(err)
}

func addressOf(config *clientcmdapi.Config, contextName string) (*clientcmdapi.Cluster, error) {
	chosen, ok := config.Contexts[contextName]
	if !ok {
		names := cmp.Or(strings.Join(slices.Sorted(maps.Keys(config.Contexts)), ", "), "none")
		return nil, fmt.Errorf("there is no context %q; pass another --target-kubeconfig, or as --target-context one that this has: %s", contextName, names)
	}
	cluster, ok := config.Clusters[chosen.Cluster]
	if !ok || cluster.Server == "" {
		return nil, fmt.Errorf("context %s has no cluster with a server; add one", contextName)
	}
	address := cluster.DeepCopy()
	address.Extensions = nil // they configure exec plugins
	if file := address.CertificateAuthority; file != "" {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("the certificate-authority of context %s: %w", contextName, err)
		}
		address.CertificateAuthority, address.CertificateAuthorityData = "", data
	}
	return address, nil
}

// Route is how the controller reaches a cluster, where that differs from how the user does.
type Route struct {
	Server, TLSServerName string
	CA                    []byte
	// Insecure has the server's certificate go unchecked. It must be asked for each time.
	Insecure bool
}

func (r Route) given() bool { return r.Server != "" || r.TLSServerName != "" || len(r.CA) > 0 }

func (r Route) applyTo(local *clientcmdapi.Cluster) (*clientcmdapi.Cluster, error) {
	address := local.DeepCopy()
	if r.Server != "" {
		address.Server, address.ProxyURL = r.Server, ""
	}
	address.TLSServerName = cmp.Or(r.TLSServerName, address.TLSServerName)
	if len(r.CA) > 0 {
		address.CertificateAuthorityData, address.InsecureSkipTLSVerify = r.CA, false
	}
	if r.Insecure {
		address.CertificateAuthorityData, address.InsecureSkipTLSVerify = nil, true
	}
	if u, err := url.Parse(address.Server); err != nil || u.Scheme != "https" || u.Host == "" || u.User != nil {
		return nil, errors.New("a token is sent only to an address such as https://eu.example.com:6443; pass one as --target-server")
	}
	if address.InsecureSkipTLSVerify && !r.Insecure {
		return nil, fmt.Errorf("the certificate of %s would not be verified, so whoever is on the way could read the hub's token and Secrets; "+
			"pass its CA as --target-certificate-authority, or accept that with --target-insecure-skip-tls-verify", address.Server)
	}
	return address, nil
}

// entry names the one cluster, user and context of a stored kubeconfig.
const entry = "target"

func kubeconfigFor(address *clientcmdapi.Cluster, token string) ([]byte, error) {
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{entry: address},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{entry: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{entry: {Cluster: entry, AuthInfo: entry}},
		CurrentContext: entry,
	})
}

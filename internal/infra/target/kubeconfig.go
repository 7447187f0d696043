// Package target knows how a cluster is reached.
package target

import (
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"syncset.dev/syncset/internal/core/problem"
)

// ParseKubeconfig reads a kubeconfig that someone other than the controller's operator wrote, so it
// refuses all that would act on the controller's own machine.
func ParseKubeconfig(data []byte, exec *ExecPolicy) (*rest.Config, error) {
	config, err := clientcmd.Load(data)
	if err != nil {
		// The parser's message may quote the credentials.
		return nil, problem.New(reasonInvalid, "it is not a kubeconfig").WithHint("store the output of `kubectl config view --minify --flatten`")
	}
	name := config.CurrentContext
	if name == "" && len(config.Contexts) == 1 {
		for name = range config.Contexts {
			break
		}
	}
	context, ok := config.Contexts[name]
	if !ok {
		return nil, problem.New(reasonInvalid, "current-context names none of its contexts").WithHint("set it to the one to use")
	}
	cluster, ok := config.Clusters[context.Cluster]
	if !ok || cluster.Server == "" {
		return nil, problem.New(reasonInvalid, "its current context has no cluster with a server").WithHint("add one")
	}
	user, ok := config.AuthInfos[context.AuthInfo]
	if !ok && context.AuthInfo != "" {
		return nil, problem.New(reasonInvalid, "its current context names a user that it lacks").WithHint("add that user")
	}
	if !ok {
		user = clientcmdapi.NewAuthInfo()
	}
	if err := refuseLocal(cluster, user, exec); err != nil {
		return nil, err
	}
	cfg, err := clientcmd.NewNonInteractiveClientConfig(*config, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, problem.New(reasonInvalid, "its current context is not valid").WithHint("`kubectl --kubeconfig FILE version` shows why")
	}
	return cfg, nil
}

func refuseLocal(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo, exec *ExecPolicy) error {
	for _, file := range []struct{ field, path, inline string }{
		{"certificate-authority", cluster.CertificateAuthority, "certificate-authority-data"},
		{"client-certificate", user.ClientCertificate, "client-certificate-data"},
		{"client-key", user.ClientKey, "client-key-data"},
		{"tokenFile", user.TokenFile, "token"},
	} {
		if file.path != "" {
			return problem.New(reasonInvalid, "%s reads a local file", file.field).WithHint("use %s instead", file.inline)
		}
	}
	if user.AuthProvider != nil {
		return problem.New(reasonInvalid, "auth-provider may run a command or read a local file").WithHint("use a token or a client certificate")
	}
	if user.Exec == nil {
		return nil
	}
	user.Exec.InteractiveMode = clientcmdapi.NeverExecInteractiveMode
	return exec.check(user.Exec)
}

const reasonInvalid = "InvalidKubeconfig"

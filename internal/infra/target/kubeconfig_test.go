package target

import (
	"fmt"
	"strings"
	"testing"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Parsing sends no request, and runs no command.
const (
	server = "https://127.0.0.1:6443"
	token  = "hunter2"
)

var allowed = &ExecPolicy{Commands: []string{"login"}, Env: []string{"REGION"}}

func kubeconfig(cluster, user string) string {
	return fmt.Sprintf(`
current-context: main
contexts: [{name: main, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: %q, %s}}]
users: [{name: u, user: {token: %s, %s}}]`, server, cluster, token, user)
}

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(kubeconfig("", "")) }

func withExec(command, env string) string {
	return kubeconfig("", fmt.Sprintf(`exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Always, command: %s, env: [{name: %s, value: x}]}`, command, env))
}

func TestAcceptedKubeconfigs(t *testing.T) {
	for name, tc := range map[string]struct{ data, token string }{
		"a token":                     {kubeconfig("", ""), token},
		"one context, and no current": {edited("current-context: main", ""), token},
		"no user":                     {edited(", user: u}", "}"), ""},
		"a file of an unused user":    {edited("users: [", "users: [{name: other, user: {tokenFile: absent}}, "), token},
		"an allowed command":          {withExec("login", "REGION"), token},
	} {
		t.Run(name, func(t *testing.T) {
			cfg, err := ParseKubeconfig([]byte(tc.data), allowed)
			if err != nil {
				t.Fatal(err)
			}
			if cfg.Host != server || cfg.BearerToken != tc.token || cfg.BearerTokenFile != "" {
				t.Errorf("got %v", cfg)
			}
			if exec := cfg.ExecProvider; exec != nil && exec.InteractiveMode != clientcmdapi.NeverExecInteractiveMode {
				t.Error("the command may wait for a terminal")
			}
		})
	}
}

func TestRefusedKubeconfigsNameTheFaultAndNoCredential(t *testing.T) {
	for _, tc := range []struct{ data, want string }{
		{token, "not a kubeconfig"},
		{edited("users: [", "users: [{name: u, user: {token: "+token+"}}, "), "not a kubeconfig"},
		{"", "current-context"},
		{edited("current-context: main", "current-context: other"), "current-context"},
		{edited("current-context: main", "", "contexts: [", "contexts: [{name: other, context: {cluster: c}}, "), "current-context"},
		{edited("cluster: c,", "cluster: other,"), "no cluster with a server"},
		{edited(server, ""), "no cluster with a server"},
		{edited("user: u}", "user: other}"), "a user that it lacks"},
		{kubeconfig("", "username: ann, password: "+token), "not valid"},
		{kubeconfig("certificate-authority: absent", ""), "use certificate-authority-data"},
		{kubeconfig("", "client-certificate: absent"), "use client-certificate-data"},
		{kubeconfig("", "client-key: absent"), "use client-key-data"},
		{kubeconfig("", "tokenFile: absent"), "tokenFile reads a local file"},
		{kubeconfig("", "auth-provider: {name: oidc}"), "auth-provider"},
		{withExec("other", "REGION"), "--allow-exec=other"},
		{withExec("./login", "REGION"), "--allow-exec=./login"},
		{withExec("login", "PATH"), "exec sets PATH"},
		{withExec("login", "LD_PRELOAD"), "exec sets LD_PRELOAD"},
		{withExec("login", "PYTHONPATH"), "--allow-exec-env=PYTHONPATH"},
		{withExec("login", "region"), "--allow-exec-env=region"},
		{withExec("login", "REGION=x"), "exec sets REGION=x"},
		{withExec("login", "NODE_OPTIONS, value: "+token+"}, {name: REGION}, {name: HOME"), "--allow-exec-env=NODE_OPTIONS,HOME"},
	} {
		_, err := ParseKubeconfig([]byte(tc.data), allowed)
		if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want %q, for %s", err, tc.want, tc.data)
		}
	}
}

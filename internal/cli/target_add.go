package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/cert"

	"syncset.dev/syncset/internal/cli/enroll"
)

func newTargetAdd(c connection) *cobra.Command {
	var (
		access                   = targetAccess{hub: c}
		o                        enroll.AddOptions
		join                     joinFlags
		caFile, image            string
		wait, agent, allowMounts bool
	)
	cmd := &cobra.Command{
		Use:   "add NAME (--target-context CONTEXT | --agent)",
		Short: "Register a cluster or a workspace",
		Long: "Use your own credentials once to create a ServiceAccount on the target, store its token on the hub,\n" +
			"and wait until the controller connects. With --agent, print the manifests of an agent that dials the hub instead.\n" +
			"Run it again to change or mend the registration; what you leave out stays.",
		Example: `  syncset target add eu-1 --target-context eu-1 --namespaces shop --label region=eu
  syncset target add eu-2 --target-kubeconfig eu-2.kubeconfig --cluster-role shop-deployer
  syncset target add dev --target-context kind-dev --target-server https://dev-control-plane:6443
  syncset target add edge --agent --image example.com/syncset:v1 | kubectl --context edge apply -f -
  syncset target add edge --agent --join-file join`,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkAddFlags(cmd, o, agent, access.given()); err != nil || !agent {
				return err
			}
			return join.prepare(cmd)
		},
	}
	access.addFlags(cmd)
	join.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringToStringVarP(&o.Labels, "label", "l", nil, "Labels for placements to select, as key=value")
	flags.StringSliceVar(&o.Namespaces, "namespaces", nil, "The only namespaces that the hub may use on the target")
	flags.BoolVar(&o.AllNamespaces, "all-namespaces", false, "Give the hub the whole cluster again, after --namespaces")
	cmd.MarkFlagsMutuallyExclusive("namespaces", "all-namespaces")
	flags.StringSliceVar(&o.ClusterRoles, "cluster-role", nil,
		"The target's ClusterRoles to bind; by default those of the last run, or else "+enroll.DefaultRole+", or with --namespaces "+enroll.DefaultNamespaceRole)
	flags.BoolVar(&agent, "agent", false, "Have an agent on the cluster dial the hub, and print its manifests")
	flags.StringVar(&image, "image", "", "The agent's image; by default that of the last run, or else that of config/agent")
	flags.BoolVar(&allowMounts, "allow-mounts", false, "Let the hub impersonate users through the agent, which mounts need")
	flags.StringVar(&o.Route.Server, "target-server", "", "The URL at which the controller reaches the target, if not the context's")
	flags.StringVar(&o.Route.TLSServerName, "target-tls-server-name", "", "The name in that server's certificate, if not the URL's")
	flags.StringVar(&caFile, "target-certificate-authority", "", "A file with the CA of that certificate, if not the context's")
	flags.BoolVar(&o.Route.Insecure, "target-insecure-skip-tls-verify", false, "Let the controller send its token and Secrets without checking that certificate")
	cmd.MarkFlagsMutuallyExclusive("target-certificate-authority", "target-insecure-skip-tls-verify")
	flags.BoolVar(&wait, "wait", true, "Wait until the target is Ready")
	return onTarget(c, cmd, 2*time.Minute, func(ctx context.Context, hub *enroll.Hub, name string) (err error) {
		if agent {
			options := enroll.AgentOptions{JoinOptions: join.JoinOptions, Image: image}
			if flags.Changed("allow-mounts") {
				options.AllowMounts = &allowMounts
			}
			return hub.AddAgent(ctx, name, o, options)
		}
		if o.Route.CA, err = readCA(caFile); err != nil {
			return usagef("--target-certificate-authority: %w", err)
		}
		cluster, err := access.connect(ctx)
		if err != nil {
			return err
		}
		if err := hub.Add(ctx, name, cluster, o); err != nil || !wait {
			return err
		}
		return hub.AwaitReady(ctx, name)
	})
}

func checkAddFlags(cmd *cobra.Command, o enroll.AddOptions, agent, reachable bool) error {
	if cmd.Flags().Changed("namespaces") && len(o.Namespaces) == 0 {
		return usagef("--namespaces needs at least one; for the whole cluster, pass --all-namespaces")
	}
	for _, namespace := range o.Namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return usagef("--namespaces: %q cannot be a namespace", namespace)
		}
		if namespace == enroll.Namespace || namespace == enroll.AgentNamespace {
			return usagef("--namespaces: %s holds the credentials of every hub; choose another", namespace)
		}
	}
	if slices.Contains(o.ClusterRoles, "") {
		return usagef("--cluster-role needs the names of ClusterRoles")
	}
	switch {
	case !agent && !reachable:
		return usagef("say how you reach the target, with --target-context or --target-kubeconfig, or have it dial the hub with --agent")
	case !agent:
		return refuseFlags(cmd, "needs --agent", "join-file", "join-ttl", "image", "allow-mounts")
	case cmd.Flags().Changed("join-file"):
		if err := refuseFlags(cmd, "is for the manifests, which --join-file does not print", "image", "allow-mounts", "cluster-role"); err != nil {
			return err
		}
	}
	return refuseFlags(cmd, "does not go with --agent, which neither reaches the target nor waits for it",
		"target-context", "target-kubeconfig", "target-server", "target-tls-server-name", "target-certificate-authority", "target-insecure-skip-tls-verify", "wait")
}

// readCA leaves out whatever else a file has, such as a private key.
func readCA(file string) ([]byte, error) {
	if file == "" {
		return nil, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	certificates, err := cert.ParseCertsPEM(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; pass a PEM file", file, err)
	}
	return cert.EncodeCertificates(certificates...)
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/manifest"
	"syncset.dev/syncset/internal/cli/preview"
	"syncset.dev/syncset/internal/cli/ship"
)

type applyOptions struct {
	revisionOptions
	files, kustomizations []string
	namespace, selector   string
	format                outputFormat
	dryRun                bool
	diff                  diffOptions

	// to is nil without --to.
	to *ship.Selector
}

func newApply(c connection) *cobra.Command {
	var o applyOptions
	cmd := &cobra.Command{
		Use:   "apply NAME (-f FILE... | -k DIRECTORY) [--to SELECTOR]",
		Short: "Store a release's manifests as a Bundle, and ship them to targets",
		Long: "Make the manifests the next revision of the Bundle NAME. Nothing in them acts on the hub. With --to, also\n" +
			"create the SyncSet NAME, or set the selector of the one that this command made. Then show each target's\n" +
			"progress until all are healthy. The same manifests again make no revision.\n\n" +
			"-n is for objects without a namespace. It defaults to that of the Bundle's last apply.\n\n" +
			"The exit code is 0 once all are healthy or if no SyncSet names the Bundle yet, 3 if the release has failed or\n" +
			"no target matches, 4 at the timeout, and 1 on an error.",
		Example: `  helm template cert-manager jetstack/cert-manager -n cert-manager --include-crds --set crds.enabled=true |
    syncset apply cert-manager -f - -n cert-manager --to env=prod
  syncset apply shop -k overlays/prod -m "raise the limits" --dry-run
  syncset apply metrics-server -f components.yaml --to all -o yaml > hub/metrics-server.yaml`,
		Args: cobra.MinimumNArgs(1),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return c.completeBundles(cmd, args, prefix)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			o.namespace = *c.Namespace // the context's namespace is one of the hub, and means nothing on a target
			if err := o.complete(cmd, args); err != nil {
				return err
			}
			return o.run(cmd, c)
		},
	}
	o.register(cmd)
	o.format.register(cmd, "yaml")
	o.diff.registerAccess(cmd)
	flags := cmd.Flags()
	flags.Lookup("output").Usage = "With yaml, print the hub's objects and store nothing"
	flags.StringArrayVarP(&o.files, "filename", "f", nil, "Files or directories; - is standard input")
	flags.StringArrayVarP(&o.kustomizations, "kustomize", "k", nil, "A directory with a kustomization")
	flags.StringVar(&o.selector, "to", "", "The targets, as a label selector such as env=prod, or "+ship.Everywhere)
	flags.BoolVar(&o.dryRun, "dry-run", false, "Show what would change on each target, and store nothing")
	cmd.MarkFlagsMutuallyExclusive("output", "dry-run")
	_ = cmd.MarkFlagDirname("kustomize")
	_ = cmd.RegisterFlagCompletionFunc("to", cobra.FixedCompletions([]string{ship.Everywhere}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (o *applyOptions) complete(cmd *cobra.Command, args []string) (err error) {
	if err := o.revisionOptions.complete(args[0]); err != nil {
		return err
	}
	switch {
	case slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(o.name)): // as from -f *.yaml with no name
		return usagef("%s looks like a file; put the Bundle's name first, as in `syncset apply NAME -f FILE...`", o.name)
	case len(o.files) == 0 && (len(o.kustomizations) == 0 || len(args) > 1):
		return usagef("name the manifests with -f or -k, or standard input with -f -")
	case cmd.Flags().Changed("namespace") && len(validation.IsDNS1123Label(o.namespace)) > 0:
		return usagef("-n: %q cannot be a namespace; use at most 63 lower-case letters, digits and hyphens", o.namespace)
	case cmd.Flags().Changed("to"):
		if o.to, err = ship.ParseSelector(o.selector); err != nil {
			return usagef("--to: %w; give a label selector such as env=prod, or %s for every target", err, ship.Everywhere)
		}
	}
	o.files = slices.Concat(o.files, args[1:]) // as in -f *.yaml
	for _, dir := range o.kustomizations {
		file := manifest.KustomizationIn(dir)
		if file == "" {
			return fmt.Errorf("%s is no directory with a kustomization.yaml; correct the path, or name plain manifests with -f", dir)
		}
		o.files = append(o.files, file)
	}
	return nil
}

func (o *applyOptions) run(cmd *cobra.Command, c connection) error {
	input, err := ship.Read(o.files, cmd.InOrStdin())
	if err != nil {
		return err
	}
	if len(input.LeftOut) > 0 {
		notify(cmd, "Helm's test, delete and rollback hooks are left out: %s", strings.Join(input.LeftOut, ", "))
	}
	if o.format.name != "" {
		return o.print(cmd, input)
	}
	endpoint, err := c.hub()
	if err != nil {
		return err
	}
	hub := ship.Hub{Client: endpoint.Client}
	live, err := hub.Bundle(cmd.Context(), o.name)
	if err != nil {
		return err
	}
	content, err := o.pack(cmd, input, ship.NamespaceOf(live))
	if err != nil {
		return err
	}
	var set *v1alpha1.SyncSet
	if o.to != nil {
		if set, err = hub.OwnSyncSet(cmd.Context(), o.name); err != nil {
			return err
		}
	}
	if o.dryRun {
		return o.preview(cmd, c, content, set)
	}
	outcome, err := hub.Ship(cmd.Context(), o.name, content, o.to)
	if err != nil {
		return err
	}
	if o.tell(cmd, content, outcome); outcome.Placed {
		teller(cmd)(fmt.Sprintf("SyncSet %s sends it to %s", o.name, o.to))
	}
	return o.await(cmd, c, content)
}

// pack takes the namespace of the last apply if there is no -n, so that forgetting that moves no release.
func (o *applyOptions) pack(cmd *cobra.Command, input *ship.Input, last string) (ship.Content, error) {
	content, filled, err := input.Pack(cmp.Or(o.namespace, last, metav1.NamespaceDefault))
	if content.Reason = o.reason; filled > 0 && o.namespace == "" {
		why := "-n chooses another"
		if last != "" {
			why = "the last apply used that"
		}
		notify(cmd, "objects without a namespace (%d) go to %s; %s", filled, content.Namespace, why)
	}
	return content, err
}

// syncSet returns nil without --to.
func (o *applyOptions) syncSet(live *v1alpha1.SyncSet) *v1alpha1.SyncSet {
	if o.to == nil {
		return nil
	}
	return o.to.SyncSet(o.name, live)
}

func (o *applyOptions) print(cmd *cobra.Command, input *ship.Input) error {
	content, err := o.pack(cmd, input, "")
	if err != nil {
		return err
	}
	objects, err := content.HubObjects(o.name, o.syncSet(nil))
	if err != nil {
		return err
	}
	if input.HasSecrets {
		printWarnings(cmd, []string{"the manifests have Secrets, and whoever reads this output can read their values; encrypt it before it goes into git"})
	}
	for _, obj := range objects {
		text, err := yaml.Marshal(obj)
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "---\n%s", text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *applyOptions) preview(cmd *cobra.Command, c connection, content ship.Content, live *v1alpha1.SyncSet) error {
	objects, err := content.HubObjects(o.name, o.syncSet(live))
	if err != nil {
		return err
	}
	files, err := preview.FilesOf("Bundle "+o.name, objects...)
	if err != nil {
		return err
	}
	o.diff.FieldManager = "syncset-apply" // it has applied nothing, and so drops nobody's fields
	switch report, err := o.diff.compare(cmd, c, files); {
	case err != nil:
		return err
	case report.Failed():
		return errors.New("some targets could not be compared, or would not take an object; the output says why")
	case len(report.Targets) == 0:
		teller(cmd)("No target would change.")
	}
	return nil
}

func notify(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), "Note:", harmless(fmt.Sprintf(format, args...)))
}

package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/internal/cli/manifest"
	"syncset.dev/syncset/internal/cli/preview"
	"syncset.dev/syncset/inventory"
)

// previewFlags say which files render and diff read.
type previewFlags struct {
	paths    []string
	validate bool
}

func (f *previewFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.paths, "filename", "f", nil, "Files, directories or kustomize directories; - is standard input")
	cmd.Flags().BoolVar(&f.validate, "validate", true, "Refuse unknown fields; turn it off for those of a newer Kubernetes")
}

// read takes the arguments as files too, as in -f *.yaml.
func (f *previewFlags) read(cmd *cobra.Command, args []string, namespace string) (preview.Files, error) {
	paths := slices.Concat(f.paths, args)
	if len(paths) == 0 {
		return preview.Files{}, usagef("there are no files; name some with -f, or standard input with -f -")
	}
	objects, err := manifest.Read(paths, cmd.InOrStdin())
	if err == nil && len(objects) == 0 {
		err = errors.New("the files have no objects; check what wrote them")
	}
	return preview.Files{Objects: objects, Namespace: namespace, Lenient: !f.validate}, err
}

func printWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning:", harmless(warning))
	}
}

type renderOptions struct {
	preview.RenderOptions
	files  previewFlags
	format outputFormat
	dir    string
}

func newRender(c connection) *cobra.Command {
	var o renderOptions
	cmd := &cobra.Command{
		Use:   "render -f FILE... --target NAME",
		Short: "Print a target's inventory from files alone",
		Long: "Print the files that the controller would commit for a target. The input holds the SyncSets, the\n" +
			"SyncTargets and the sources, or Bundles as `syncset apply -o yaml` prints them. No server is contacted,\n" +
			"and a Secret's values are left out.\n\n" +
			"It exits with 1 if the input is invalid, or if an entry cannot be rendered.",
		Example: `  syncset render -f samples/shop --target eu
  helm template shop ./chart | syncset render -n shop -f - -f fleet/ --target eu
  syncset render -f overlays/prod --target eu --output-dir rendered/eu
  syncset render -f syncset.yaml -f targets.yaml -f database.yaml --target eu --tenant 1x7k2m9q`,
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args, *c.Namespace) },
	}
	o.files.register(cmd)
	o.format.register(cmd, "yaml", "json", "name")
	flags := cmd.Flags()
	flags.StringVar(&o.Target, "target", "", "The SyncTarget; needed if the files have several")
	flags.StringVar(&o.dir, "output-dir", "", "Write the target's directory here, as git has it, instead of printing")
	flags.StringVar(&o.Tenant, "tenant", "", "Take the sources as those of the tenant with this logical cluster name")
	flags.StringVar(&o.WorkspaceName, "workspace-name", "", "The hub's logical cluster name, for expressions that read workspace.name")
	flags.StringVar(&o.WorkspacePath, "workspace-path", "", "The path of the sources' workspace, for expressions that read workspace.path")
	cmd.MarkFlagsMutuallyExclusive("output", "output-dir")
	cmd.MarkFlagsMutuallyExclusive("tenant", "workspace-name")
	_ = cmd.MarkFlagDirname("output-dir")
	return cmd
}

func (o *renderOptions) run(cmd *cobra.Command, args []string, namespace string) error {
	if o.Tenant != "" && len(validation.IsDNS1123Label(o.Tenant)) > 0 {
		return usagef("--tenant: %q is no logical cluster name; use the workspace's spec.cluster, not its path", o.Tenant)
	}
	files, err := o.files.read(cmd, args, namespace)
	if err != nil {
		return err
	}
	rendered, err := preview.Render(files, o.RenderOptions)
	if err != nil {
		return err
	}
	printWarnings(cmd, rendered.Warnings)
	switch {
	case len(rendered.Failures) > 0: // a part of an inventory would read as the removal of the rest
		return errors.New(strings.Join(rendered.Failures, "\n"))
	case o.dir != "":
		return writeInventory(o.dir, rendered)
	}
	return o.print(cmd.OutOrStdout(), rendered.Files)
}

func (o *renderOptions) print(out io.Writer, files []preview.File) (err error) {
	if o.format.name == "json" {
		items := make([]json.RawMessage, len(files))
		for i, file := range files {
			if items[i], err = yaml.YAMLToJSON(file.Data); err != nil {
				return err
			}
		}
		return o.format.print(map[string]any{"apiVersion": "v1", "kind": "List", "items": items}, out, nil)
	}
	var text []byte
	for _, file := range files {
		if o.format.name == "name" {
			text = fmt.Appendln(text, file.Path)
		} else {
			text = fmt.Appendf(text, "---\n%s", file.Data)
		}
	}
	_, err = out.Write(text)
	return err
}

// writeInventory replaces an earlier inventory of the same target, and touches no other file.
func writeInventory(dir string, rendered *preview.Inventory) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir) // a link in a checkout must not lead out of it
	if err != nil {
		return err
	}
	defer root.Close()
	earlier, _ := fs.Glob(root.FS(), "*/*/*.yaml") // the pattern is valid
	marker, err := root.ReadFile(inventory.MarkerPath)
	if target, _ := inventory.ParseMarker(marker); target != rendered.Target && (err == nil || len(earlier) > 0) {
		return fmt.Errorf("%s holds files that are not the inventory of %s; name an empty directory", dir, rendered.Target)
	}
	for _, name := range earlier {
		data, _ := root.ReadFile(name) // what cannot be read stays
		if _, err := inventory.ParseFile(name, data); err != nil {
			continue
		}
		if err := root.Remove(name); err != nil {
			return err
		}
	}
	for _, file := range slices.Insert(rendered.Files, 0, preview.File{Path: inventory.MarkerPath, Data: inventory.Marker(rendered.Target)}) {
		if err := root.MkdirAll(filepath.Dir(file.Path), 0o777); err != nil {
			return err
		}
		if err := root.WriteFile(file.Path, file.Data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

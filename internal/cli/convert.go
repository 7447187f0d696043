package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/internal/cli/convert"
	"syncset.dev/syncset/internal/cli/manifest"
)

type convertOptions struct {
	files           []string
	name, apiExport string
}

func newConvert() *cobra.Command {
	var o convertOptions
	cmd := &cobra.Command{
		Use:   "convert --api-export NAME [-f FILE...]",
		Short: "Turn api-syncagent's PublishedResources into a SyncSet",
		Long: "Print one SyncSet that adopts the agent's copies and serves the same tenants. Whatever does not\n" +
			"translate is listed on standard error: read that before you apply the SyncSet. No server is contacted.",
		Example: `  kubectl get publishedresources -o yaml | syncset convert --api-export databases.example.com
  syncset convert --api-export databases.example.com --name databases -f published/`,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.files = slices.Concat(o.files, args) // as in -f *.yaml
			return o.run(cmd)
		},
	}
	cmd.Flags().StringArrayVarP(&o.files, "filename", "f", nil, "Files or directories with PublishedResources; by default, or with -, standard input")
	cmd.Flags().StringVar(&o.apiExport, "api-export", "", "The APIExport that the agent serves")
	cmd.Flags().StringVar(&o.name, "name", "", "The SyncSet's name; by default, the APIExport's")
	_ = cmd.MarkFlagRequired("api-export")
	return cmd
}

func (o *convertOptions) run(cmd *cobra.Command) error {
	o.name = cmp.Or(o.name, o.apiExport)
	for _, flag := range [][2]string{{"--api-export", o.apiExport}, {"--name", o.name}} {
		if len(validation.IsDNS1123Subdomain(flag[1])) > 0 {
			return usagef("%s: %q cannot be a name; use lower-case letters, digits, hyphens and dots", flag[0], flag[1])
		}
	}
	if len(o.files) == 0 {
		o.files = []string{manifest.Stdin}
	}
	objects, err := manifest.Read(o.files, cmd.InOrStdin())
	if err != nil {
		return err
	}
	set, notes, err := convert.SyncSet(objects, o.name, o.apiExport)
	for _, note := range notes {
		fmt.Fprintln(cmd.ErrOrStderr(), printers.EscapeTerminal(note.String()))
	}
	if err != nil {
		return err
	}
	text, err := yaml.Marshal(set)
	if err == nil {
		_, err = cmd.OutOrStdout().Write(text)
	}
	return err
}

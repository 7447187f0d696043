package cli

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

var invocation = regexp.MustCompile(`(?m)(^\s*|\| )syncset `)

// invokeAs gives root its arguments. Under the names by which kubectl finds a plugin and its completion, it becomes those.
func invokeAs(root *cobra.Command, argv []string) {
	args := argv[1:]
	switch strings.TrimSuffix(filepath.Base(argv[0]), ".exe") {
	case "kubectl_complete-syncset":
		args = slices.Concat([]string{cobra.ShellCompRequestCmd}, args)
		fallthrough
	case "kubectl-syncset":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl syncset"}
		root.CompletionOptions.DisableDefaultCmd = true // kubectl's own script serves its plugins
		eachCommand(root, func(cmd *cobra.Command) {
			cmd.Example = invocation.ReplaceAllString(cmd.Example, "${1}kubectl syncset ")
		})
	}
	root.SetArgs(args)
}

package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
)

// completionTimeout keeps a hub that does not answer from freezing the shell.
const completionTimeout = 5 * time.Second

func (c connection) completeTargets(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return c.namesOf(cmd.Context(), "synctargets", args, prefix), cobra.ShellCompDirectiveNoFileComp
}

func (c connection) completeSyncSets(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return c.namesOf(cmd.Context(), "syncsets", args, prefix), cobra.ShellCompDirectiveNoFileComp
}

func (c connection) completeBundles(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return c.namesOf(cmd.Context(), "bundles", args, prefix), cobra.ShellCompDirectiveNoFileComp
}

// namesOf offers nothing on an error, for which a shell has no place.
func (c connection) namesOf(ctx context.Context, plural string, typed []string, prefix string) (names []string) {
	hub, err := c.hub()
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	list, err := hub.Objects(kube.Resource{GroupVersionKind: v1alpha1.GroupVersion.WithKind(""), Plural: plural}, "").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	for _, item := range list.Items {
		if name := item.GetName(); strings.HasPrefix(name, prefix) && !slices.Contains(typed, name) {
			names = append(names, name)
		}
	}
	return names
}

// completeSources completes KIND/ from the SyncSets' kinds, and then the names in the namespace.
func (c connection) completeSources(cmd *cobra.Command, args []string, prefix string) (words []string, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	reader, err := c.reader(ctx)
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	directive := cobra.ShellCompDirectiveNoFileComp
	if kind, _, ok := strings.Cut(prefix, "/"); ok {
		for _, name := range reader.Names(kind) {
			words = append(words, kind+"/"+harmless(name))
		}
	} else {
		for _, kind := range reader.Kinds() {
			words = append(words, strings.ToLower(kind)+"/")
		}
		directive |= cobra.ShellCompDirectiveNoSpace
	}
	slices.Sort(words)
	return slices.DeleteFunc(slices.Compact(words), func(word string) bool { return !strings.HasPrefix(word, prefix) }), directive
}

func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, prefix)
	}
}

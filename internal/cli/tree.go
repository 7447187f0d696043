package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/overview"
	"syncset.dev/syncset/inventory"
)

type treeOptions struct {
	format outputFormat
	tenant string
	shards knownShards
}

func newTree(c connection) *cobra.Command {
	var o treeOptions
	cmd := &cobra.Command{
		Use:   "tree KIND/NAME",
		Short: "Show a source's copies, and what travels with each",
		Long: "Show the SyncSets that select a source, its copy on each target, the objects that go there with it and\n" +
			"those that come back. It plans the source as the controller does, and reads only the hub.\n" +
			"A copy is Healthy only if it is known to have the present content.\n" +
			"For bundle/NAME, show the release's objects on each target, and for syncset/NAME, list its sources.\n\n" +
			"The exit code is 0 if a SyncSet selects the object, 3 if none does, and 1 on an error.",
		Example: `  syncset tree -n shop deployment/web
  syncset tree -n shop deploy web -o yaml
  syncset tree -n shop configmap/settings
  syncset tree bundle/cert-manager
  syncset tree syncset/shop
  syncset tree --tenant 2x8kq1v0hl3m7c5d database/orders`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: c.completeSources,
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd.Context(), c, strings.Join(args, "/"), cmd.OutOrStdout())
		},
	}
	o.format.register(cmd, "json", "yaml")
	cmd.Flags().StringVar(&o.tenant, "tenant", "", "The logical cluster of the tenant that has the source")
	o.shards.register(cmd)
	return cmd
}

func (o *treeOptions) run(ctx context.Context, c connection, arg string, out io.Writer) error {
	kind, name, err := parseSource(arg)
	if err != nil {
		return err
	}
	feed, err := c.followHub(ctx)
	if err != nil {
		return err
	}
	hub := feed.Hub()
	if _, ours := bundleNamed(arg); ours && o.tenant == "" {
		return o.runBundle(ctx, c, hub, name, out)
	}
	if namesSyncSets(kind) && o.tenant == "" {
		return o.runSyncSet(ctx, c, feed, name, out)
	}
	reader, err := c.reader(ctx)
	if err == nil && o.tenant != "" {
		trust := o.shards.trust(reader.Host())
		err = trust.explain(reader.Enter(o.tenant, hub.SyncSets, trust.allows))
	}
	if err != nil {
		return err
	}
	obj, _, err := reader.Named(kind, name)
	if err != nil {
		return err
	}
	tree, err := reader.Tree(obj, hub)
	if err == nil {
		err = o.format.print(tree, out, func(s *screen) { s.tree(tree) })
	}
	switch {
	case err != nil || len(tree.SyncSets) > 0:
		return err
	case len(tree.TravelsWith) > 0:
		return exitError{exitNotReady, fmt.Errorf("no valid SyncSet selects %s itself; it only travels with the sources above", tree.Source)}
	case obj.ReturnedFor() != inventory.Source{}:
		return exitError{exitNotReady, fmt.Errorf("it is no source, but came back from a target with %s; ask for the tree of that", obj.ReturnedFor().ID)}
	}
	return exitError{exitNotReady, fmt.Errorf("no valid SyncSet selects %s; if it only travels with a source, ask for the tree of that", tree.Source)}
}

// twig is a line of a tree, and those below it.
type twig struct {
	spans []span
	below []twig
}

func (s *screen) tree(tree overview.Tree) {
	var twigs []twig
	for _, branch := range tree.SyncSets {
		set := twig{spans: []span{plainSpan("SyncSet %s", branch.Name)}}
		if branch.Message != "" || len(branch.Copies) == 0 {
			set.spans = append(set.spans, span{"  " + cmp.Or(branch.Message, "it selects no target"), inks[v1alpha1.Held]})
		}
		for _, c := range branch.Copies {
			set.below = append(set.below, copyTwig(c, ""))
		}
		twigs = append(twigs, set)
	}
	for _, carrier := range tree.TravelsWith {
		with := twig{spans: []span{plainSpan("with %s", carrier.Source)}}
		for _, c := range carrier.Copies {
			with.below = append(with.below, copyTwig(c, ""))
		}
		twigs = append(twigs, with)
	}
	for _, c := range tree.Leaving {
		twigs = append(twigs, copyTwig(c, " (no longer placed here)"))
	}
	for _, name := range tree.Missing {
		twigs = append(twigs, twig{spans: []span{{text: name}, {"  is referred to, but is not on the hub", inks[v1alpha1.Held]}}})
	}
	root := []span{{tree.Source, inkBold}}
	if tree.Tenant != "" {
		root = append(root, plainSpan(" of tenant %s", tree.Tenant))
	}
	s.line(root...)
	s.twigs("", twigs)
}

func copyTwig(c overview.Copy, note string) twig {
	t := twig{spans: append([]span{{c.Target + ": ", inkBold}}, nodeSpans(c.Node, note)...)}
	for _, r := range c.Related {
		note := ""
		switch {
		case r.Origin == v1alpha1.OriginTarget && r.OnHub == r.Object:
			note = " (comes back)"
		case r.Origin == v1alpha1.OriginTarget:
			note = fmt.Sprintf(" (comes back as %s)", r.OnHub)
		case r.OnHub != r.Object:
			note = fmt.Sprintf(" (from %s)", r.OnHub)
		}
		t.below = append(t.below, twig{spans: nodeSpans(r.Node, note)})
	}
	return t
}

func nodeSpans(n overview.Node, note string) []span {
	spans := []span{{text: n.Object}, {note + "  ", inkFaint}, healthSpan(n.Health)}
	if n.Message != "" && n.Health != v1alpha1.Healthy {
		spans = append(spans, plainSpan(": %s", n.Message))
	}
	if n.Current && n.Health != v1alpha1.Healthy {
		spans = append(spans, span{" (it has the present content)", inkFaint})
	}
	return spans
}

func (s *screen) twigs(indent string, twigs []twig) {
	for i, t := range twigs {
		joint, next := "├── ", "│   "
		if i == len(twigs)-1 {
			joint, next = "└── ", "    "
		}
		s.line(append([]span{{indent + joint, inkFaint}}, t.spans...)...)
		s.twigs(indent+next, t.below)
	}
}

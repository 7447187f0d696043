package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/overview"
)

type waitOptions struct {
	timeout  time.Duration
	failFast bool
}

func (o *waitOptions) register(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&o.timeout, "timeout", 5*time.Minute, "How long to wait")
	cmd.Flags().BoolVar(&o.failFast, "fail-fast", false, "Also give up when a copy has failed or is in conflict")
}

// awaited says how far each thing has come, with details that are shown and decide nothing. It fails if one is gone.
type awaited func() (states, details []overview.Readiness, err error)

func newWait(c connection) *cobra.Command {
	var o waitOptions
	cmd := &cobra.Command{
		Use:   "wait [SYNCSET | bundle/NAME | KIND/NAME]...",
		Short: "Wait until SyncSets are ready, or Bundles or sources are healthy on their targets",
		Long: "Show the progress of the named SyncSets, by default of all, until they are ready. For KIND/NAME, wait\n" +
			"until the source's present generation is healthy on each of its targets, which suits a pipeline that\n" +
			"has just changed it. For bundle/NAME, wait until its present revision is. An invalid, suspended or\n" +
			"deleted SyncSet ends the wait at once, and so does a Bundle that goes to no target.\n\n" +
			"The exit code is 0 once all are ready, 3 if one has failed, 4 at the timeout, and 1 on an error.",
		Example: `  syncset wait
  syncset wait shop --timeout 10m
  syncset wait bundle/cert-manager
  kubectl apply -f app.yaml && syncset wait -n shop deployment/web`,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if name, ok := bundleNamed(prefix); ok {
				names, directive := c.completeBundles(cmd, nil, name)
				for i := range names {
					names[i] = strings.TrimSuffix(prefix, name) + names[i]
				}
				return names, directive
			}
			if strings.Contains(prefix, "/") {
				return c.completeSources(cmd, nil, prefix)
			}
			return c.completeSyncSets(cmd, args, prefix)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.timeout <= 0 {
				return usagef("--timeout must be positive; `syncset status` looks without waiting")
			}
			return o.follow(cmd, c, func(ctx context.Context, feed *overview.Feed) ([]awaited, error) { return c.await(ctx, feed, args) })
		},
	}
	o.register(cmd)
	return cmd
}

// follow shows the progress of what choose returns, until that is ready or the wait is over.
func (o *waitOptions) follow(cmd *cobra.Command, c connection, choose func(context.Context, *overview.Feed) ([]awaited, error)) error {
	ctx, cancel := context.WithTimeout(cmd.Context(), o.timeout)
	defer cancel()
	feed, err := c.followHub(ctx)
	if err != nil {
		return err
	}
	all, err := choose(ctx, feed)
	if err != nil {
		return err
	}
	return o.run(ctx, feed, all, cmd.OutOrStdout(), cmd.ErrOrStderr())
}

func (c connection) await(ctx context.Context, feed *overview.Feed, args []string) ([]awaited, error) {
	var all []awaited
	var scope overview.Scope
	for _, arg := range args {
		if !strings.Contains(arg, "/") {
			scope.SyncSets = append(scope.SyncSets, arg)
			continue
		}
		var next awaited
		var err error
		if name, ok := bundleNamed(arg); ok && name != "" {
			next, err = awaitBundle(feed, overview.Revision{Bundle: name})
		} else {
			next, err = c.awaitSource(ctx, feed, arg)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, next)
	}
	if len(args) == 0 && len(feed.Hub().SyncSets) == 0 {
		return nil, errors.New("there is no SyncSet to wait for; apply one first, or choose the hub's context")
	}
	if len(args) == 0 || len(scope.SyncSets) > 0 {
		all = append(all, func() (states, _ []overview.Readiness, err error) {
			hub := feed.Hub()
			for _, set := range overview.Of(hub, scope).SyncSets {
				if len(args) > 0 || set.Reason != "Deleting" {
					states = append(states, set.Readiness)
				}
			}
			return states, nil, scope.Check(hub)
		})
	}
	return all, scope.Check(feed.Hub())
}

// bundleNamed returns the NAME of bundle/NAME. A source of another project's kind Bundle is named with its group.
func bundleNamed(arg string) (name string, ok bool) {
	kind, name, ok := strings.Cut(arg, "/")
	kind = strings.TrimSuffix(strings.ToLower(kind), "."+v1alpha1.GroupVersion.Group)
	return name, ok && slices.Contains([]string{"bundle", "bundles", "sbundle"}, kind)
}

func awaitBundle(feed *overview.Feed, revision overview.Revision) (awaited, error) {
	next := func() (states, details []overview.Readiness, err error) {
		state, details, err := revision.Reached(feed.Hub())
		return []overview.Readiness{state}, details, err
	}
	_, _, err := next()
	return next, err
}

func (c connection) awaitSource(ctx context.Context, feed *overview.Feed, arg string) (awaited, error) {
	kind, name, err := parseSource(arg)
	if err != nil {
		return nil, err
	}
	reader, err := c.reader(ctx)
	if err != nil {
		return nil, err
	}
	obj, resource, err := reader.Named(kind, name)
	if err != nil {
		return nil, err
	}
	if !resource.HasStatus {
		return nil, fmt.Errorf("%s has no status, so the hub does not track it alone; wait for its SyncSet", obj.Source.ID)
	}
	views := feed.Sources(ctx, v1alpha1.LabelSourceUID+"="+string(obj.UID))
	return func() (states, _ []overview.Readiness, _ error) {
		var viewed *overview.Source
		if sources, _ := views.List(); len(sources) > 0 {
			viewed = sources[0]
		}
		state := viewed.Reached(obj.Source.ID.String(), obj.Generation)
		if err := views.Err(); err != nil {
			state = overview.Readiness{Name: state.Name, Reason: overview.Pending, Message: err.Error()}
		}
		return []overview.Readiness{state}, nil, nil
	}, nil
}

func (o *waitOptions) run(ctx context.Context, feed *overview.Feed, all []awaited, out, errOut io.Writer) error {
	shown, lastWarning := map[string]overview.Readiness{}, ""
	var unready []overview.Readiness
	for more := true; more; more = nextChange(ctx, feed) {
		warning := staleWarning(feed.Doubt())
		if warning != lastWarning {
			fmt.Fprint(errOut, warning)
		}
		if lastWarning = warning; warning != "" {
			continue
		}
		s := &screen{coloured: printers.AllowsColorOutput(out)}
		unready = nil
		for _, next := range all {
			states, details, err := next()
			if err != nil {
				return exitError{exitNotReady, err}
			}
			for _, state := range slices.Concat(details, states) {
				if shown[state.Name] != state {
					s.line(plainSpan("%s: ", state.Name), readinessSpan(state), plainSpan(": %s", state.Message))
				}
				shown[state.Name] = state
			}
			unready = append(unready, slices.DeleteFunc(states, func(r overview.Readiness) bool { return r.Ready })...)
		}
		if _, err := io.WriteString(out, s.String()); err != nil || len(unready) == 0 {
			return err
		}
		if i := slices.IndexFunc(unready, func(r overview.Readiness) bool { return r.Stuck() || o.failFast && r.Failing() }); i >= 0 {
			return exitError{exitNotReady, errors.New(whyNotReady(unready[i]))}
		}
	}
	if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errors.New("interrupted before all was ready")
	}
	reasons := []string{fmt.Sprintf("not ready after %s", o.timeout)}
	if err := feed.Doubt(); err != nil {
		reasons = append(reasons, err.Error())
	}
	for _, state := range unready {
		reasons = append(reasons, whyNotReady(state))
	}
	return exitError{exitTimedOut, errors.New(strings.Join(reasons, "\n"))}
}

func whyNotReady(r overview.Readiness) string {
	cause, hint := r.Hint()
	return harmless(fmt.Sprintf("%s: %s: %s", r.Name, r.Reason, cause)) + "\n  Mend: " + harmless(hint)
}

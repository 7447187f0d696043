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

// awaited says how far each thing has come. It fails if one is gone.
type awaited func() ([]overview.Readiness, error)

func newWait(c connection) *cobra.Command {
	var o waitOptions
	cmd := &cobra.Command{
		Use:   "wait [SYNCSET | KIND/NAME]...",
		Short: "Wait until SyncSets are ready, or sources are healthy on their targets",
		Long: "Show the progress of the named SyncSets, by default of all, until they are ready. For KIND/NAME, wait\n" +
			"until the source's present generation is healthy on each of its targets, which suits a pipeline that\n" +
			"has just changed it. An invalid, suspended or deleted SyncSet ends the wait at once.\n\n" +
			"The exit code is 0 once all are ready, 3 if one has failed, 4 at the timeout, and 1 on an error.",
		Example: `  syncset wait
  syncset wait shop --timeout 10m
  kubectl apply -f app.yaml && syncset wait -n shop deployment/web`,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if strings.Contains(prefix, "/") {
				return c.completeSources(cmd, nil, prefix)
			}
			return c.completeSyncSets(cmd, args, prefix)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.timeout <= 0 {
				return usagef("--timeout must be positive; `syncset status` looks without waiting")
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), o.timeout)
			defer cancel()
			feed, err := c.followHub(ctx)
			if err != nil {
				return err
			}
			all, err := c.await(ctx, feed, args)
			if err != nil {
				return err
			}
			return o.run(ctx, feed, all, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().DurationVar(&o.timeout, "timeout", 5*time.Minute, "How long to wait")
	cmd.Flags().BoolVar(&o.failFast, "fail-fast", false, "Also give up when a copy has failed or is in conflict")
	return cmd
}

func (c connection) await(ctx context.Context, feed *overview.Feed, args []string) ([]awaited, error) {
	var all []awaited
	var scope overview.Scope
	for _, arg := range args {
		if !strings.Contains(arg, "/") {
			scope.SyncSets = append(scope.SyncSets, arg)
			continue
		}
		source, err := c.awaitSource(ctx, feed, arg)
		if err != nil {
			return nil, err
		}
		all = append(all, source)
	}
	if len(args) == 0 && len(feed.Hub().SyncSets) == 0 {
		return nil, errors.New("there is no SyncSet to wait for; apply one first, or choose the hub's context")
	}
	if len(args) == 0 || len(scope.SyncSets) > 0 {
		all = append(all, func() (states []overview.Readiness, err error) {
			hub := feed.Hub()
			for _, set := range overview.Of(hub, scope).SyncSets {
				if len(args) > 0 || set.Reason != "Deleting" {
					states = append(states, set.Readiness)
				}
			}
			return states, scope.Check(hub)
		})
	}
	return all, scope.Check(feed.Hub())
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
	return func() ([]overview.Readiness, error) {
		var viewed *overview.Source
		if sources, _ := views.List(); len(sources) > 0 {
			viewed = sources[0]
		}
		state := viewed.Reached(obj.Source.ID.String(), obj.Generation)
		if err := views.Err(); err != nil {
			state = overview.Readiness{Name: state.Name, Reason: overview.Pending, Message: err.Error()}
		}
		return []overview.Readiness{state}, nil
	}, nil
}

func (o *waitOptions) run(ctx context.Context, feed *overview.Feed, all []awaited, out, errOut io.Writer) error {
	shown, lastWarning := map[string]overview.Readiness{}, ""
	var unready []overview.Readiness
	for more := true; more; more = nextChange(ctx, feed) {
		warning := staleWarning(feed.Err())
		if warning != lastWarning {
			fmt.Fprint(errOut, warning)
		}
		if lastWarning = warning; warning != "" {
			continue
		}
		s := &screen{coloured: printers.AllowsColorOutput(out)}
		unready = nil
		for _, next := range all {
			states, err := next()
			if err != nil {
				return exitError{exitNotReady, err}
			}
			for _, state := range states {
				if shown[state.Name] != state {
					s.line(plainSpan("%s: ", state.Name), readinessSpan(state), plainSpan(": %s", state.Message))
				}
				if shown[state.Name] = state; !state.Ready {
					unready = append(unready, state)
				}
			}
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
	if err := feed.Err(); err != nil {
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

package cli

import (
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/infra/parts"
)

// shortDigest is enough to see which revisions have the same content.
const shortDigest = 12

// listedRevision is a row of `history`. Its JSON is a promise.
type listedRevision struct {
	Revision int64       `json:"revision"`
	Time     metav1.Time `json:"time"`
	Digest   string      `json:"digest"`
	Objects  int32       `json:"objects"`
	Reason   string      `json:"reason,omitempty"`
	Current  bool        `json:"current"`
}

func newHistory(c connection) *cobra.Command {
	var format outputFormat
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "List the revisions that a Bundle keeps",
		Example: `  syncset history cert-manager
  syncset history cert-manager -o json | jq '.revisions[] | select(.current)'`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(c.completeBundles),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkBundleName(args[0]); err != nil {
				return err
			}
			hub, err := c.hub()
			if err != nil {
				return err
			}
			obj, err := parts.Store{Client: hub.Client}.Get(cmd.Context(), args[0])
			if err != nil {
				return err
			} else if obj == nil {
				return noBundle(args[0])
			}
			if !bundle.Recorded(obj.Spec) {
				notify(cmd, "the present content is no revision yet; if that lasts, see that `syncset run` serves this hub")
			}
			revisions := listRevisions(obj.Spec)
			return format.print(map[string]any{"revisions": revisions}, cmd.OutOrStdout(), func(s *screen) { s.revisions(revisions) })
		},
	}
	format.register(cmd, "json", "yaml", "wide")
	return cmd
}

func noBundle(name string) error {
	return fmt.Errorf("there is no Bundle %q; `kubectl get bundles.syncset.dev` lists them", name)
}

func listRevisions(spec v1alpha1.BundleSpec) []listedRevision {
	revisions := make([]listedRevision, len(spec.History))
	for i, r := range spec.History {
		current := i == len(spec.History)-1 && r.Digest == spec.Digest
		revisions[i] = listedRevision{r.Revision, r.Time, r.Digest, r.Objects, harmless(r.Reason), current} // JSON lets some controls through
	}
	return revisions
}

func (s *screen) revisions(revisions []listedRevision) {
	rows := [][]span{cellsIn(inkBold, "REVISION", "TIME", "OBJECTS", "DIGEST", "REASON")}
	for _, r := range revisions {
		number := strconv.FormatInt(r.Revision, 10)
		if r.Current {
			number += " (current)"
		}
		if !s.wide {
			r.Digest = fmt.Sprintf("%.*s", shortDigest, r.Digest)
		}
		rows = append(rows, cellsIn("", number, r.Time.UTC().Format(time.RFC3339), strconv.Itoa(int(r.Objects)), r.Digest, r.Reason))
	}
	s.table(rows)
}

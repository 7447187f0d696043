package cli

import (
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"syncset.dev/syncset/internal/cli/overview"
	"syncset.dev/syncset/internal/cli/ship"
)

const (
	// maxBundleName and maxReason are the CRD's, which would speak only after the parts are stored.
	maxBundleName = 63
	maxReason     = 1024

	// glanceTimeout is how long a command that does not wait may take to see whether the Bundle goes anywhere.
	glanceTimeout = 10 * time.Second
)

// revisionOptions are what apply and rollback share.
type revisionOptions struct {
	name, reason string
	waits        bool
	wait         waitOptions
}

func (o *revisionOptions) register(cmd *cobra.Command) {
	o.wait.register(cmd)
	cmd.Flags().BoolVar(&o.waits, "wait", true, "Show each target's progress until all are healthy")
	cmd.Flags().StringVarP(&o.reason, "message", "m", "", "The reason for this revision, for the history")
}

func (o *revisionOptions) complete(name string) error {
	o.name, o.reason = name, harmless(o.reason) // kubectl prints it too
	switch {
	case o.wait.timeout <= 0:
		return usagef("--timeout must be positive; --wait=false does not wait")
	case utf8.RuneCountInString(o.reason) > maxReason:
		return usagef("-m: a reason may have %d characters; shorten it", maxReason)
	}
	return checkBundleName(name)
}

func checkBundleName(name string) error {
	if len(name) > maxBundleName || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return usagef("%q cannot name a Bundle; use at most %d lower-case letters, digits, hyphens and dots", name, maxBundleName)
	}
	return nil
}

func (o *revisionOptions) tell(cmd *cobra.Command, content ship.Content, outcome ship.Outcome) {
	what := "is unchanged"
	if outcome.Made {
		what = "is stored"
	} else if outcome.Repaired {
		what = "is unchanged, and its parts are repaired"
	}
	teller(cmd)(fmt.Sprintf("Bundle %s: revision %d %s (objects: %d)", o.name, outcome.Revision, what, content.Objects))
}

// await follows content that has just been stored. Without --wait it only warns if that goes nowhere.
func (o *revisionOptions) await(cmd *cobra.Command, c connection, content ship.Content) error {
	revision := overview.Revision{Bundle: o.name, Digest: content.Digest}
	if o.waits {
		return o.wait.follow(cmd, c, func(_ context.Context, feed *overview.Feed) ([]awaited, error) {
			if state, _, _ := revision.Reached(feed.Hub()); state.Unused() { // its SyncSet may be the next thing to be applied
				printWarnings(cmd, []string{state.Name + ": " + state.Message})
				return nil, nil
			}
			next, err := awaitBundle(feed, revision)
			return []awaited{next}, err
		})
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), glanceTimeout)
	defer cancel()
	feed, err := c.followHub(ctx)
	if err != nil {
		printWarnings(cmd, []string{"it is not known whether it goes to any target: " + err.Error()})
	} else if state, _, _ := revision.Reached(feed.Hub()); state.Stuck() {
		printWarnings(cmd, []string{state.Name + ": " + state.Message})
	}
	return nil
}

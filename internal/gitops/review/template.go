package review

import (
	"cmp"
	"regexp"
	"strings"
)

// template is a SyncTarget's proposalBranch.
type template string

// noSyncSet stands in for the SyncSet of a file that was written by hand.
const noSyncSet = "_none"

func (t template) expand(target, syncSet string) string {
	return strings.NewReplacer("{target}", target, "{syncset}", cmp.Or(syncSet, noSyncSet)).Replace(string(t))
}

// pattern matches each branch that the template can give for a target.
func (t template) pattern(target string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ReplaceAll(string(t), "{target}", target))
	return regexp.MustCompile("^" + strings.ReplaceAll(quoted, `\{syncset\}`, `[^/]+`) + "$")
}

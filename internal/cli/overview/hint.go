package overview

import (
	"cmp"

	"syncset.dev/syncset/internal/core/problem"
)

const (
	anyHint = "correct what the message names"
	gitHint = "check spec.git, its Secret and the repository; the controller keeps trying"
)

// hints are for the messages that give none.
var hints = map[string]string{
	Pending:   "if this lasts, see that the controller, `syncset run`, is running",
	notListed: "mend those that are listed, and the next take their place",

	"Progressing": "none is needed unless this lasts; then look at the copy on the target",
	"Held":        "remove the cause that the message names, and the copy catches up",
	"Degraded":    "look at the copy and its events on the target",
	"Unreachable": "mend the network or the target's credentials, and it catches up",
	"Conflict":    "have the other owner give the object up, or stop selecting it",
	"Failed":      "correct the source or its transforms, or what makes it fail on the target",

	"InvalidSpec":     "correct that field; until then its copies are left as they are",
	"KindUnavailable": "install the kind or correct its name, and let the controller list and watch it",
	"NothingSelected": "check the SyncSet's selectors against the labels of its sources and targets",
	"Unschedulable":   "add or uncordon a target that fits the placement, or ask for fewer",
	"Misplaced":       "add or uncordon a target that fits the placement, or use `syncset move`",
	"NotMoved":        "add or uncordon a target that fits the placement, or use `syncset move`",
	"Deleting":        "none is needed unless this lasts; then mend what it waits for",
	"SchemasDiffer":   "give the kind the same schema on every target",

	"NotShown": "until then, the SyncSets that name a Bundle tell of its health",

	"SecretMissing":     "create the Secret or its key, or let the controller read it",
	"InvalidKubeconfig": "put a kubeconfig that holds its own credentials in the Secret",
}

// advise parts a stored message into its cause and its hint, of which there always is one.
func advise(reason, message, stored string) (cause, hint string) {
	return problem.Recall(reason, message, stored).Message, cmp.Or(stored, hints[reason], anyHint)
}
